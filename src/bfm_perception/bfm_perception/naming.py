"""Decides whether a region is what a name says.

The detector's scores are not calibrated: a sofa scores well as a chair. But it scores better as a
sofa, so a name must hold its own against those of everyday things.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np
from scipy.special import expit

from bfm_core.arrays import Array
from bfm_core.surroundings import SURE

# Words that are joined by a bar name one kind of thing.
_EVERYDAY = """
    ball|sphere, box|cube|block, cylinder, traffic cone|cone, chair, stool, table|desk, sofa|couch,
    bed, bench, bookshelf|bookcase|shelf, cabinet, refrigerator|fridge, lamp, plant|potted plant,
    trash can|bin|bucket, suitcase|luggage, backpack, teddy bear, duck|rubber duck, bottle, mug|cup,
    bowl, vase, laptop|computer, television|tv|monitor, phone, book, clock, pillow|cushion, shoe,
    umbrella, banana, ladder, bicycle|bike, guitar, person, dog, cat, door, window, picture,
    floor, wall
"""
KINDS = [[word.strip() for word in kind.split("|")] for kind in _EVERYDAY.split(",")]
# Words that may mean one of those, but that the detector gives to too much else.
_LOOSELY = {
    **dict.fromkeys(("football", "basketball", "globe", "orb"), "ball"),
    **dict.fromkeys(("crate", "carton", "parcel", "package", "brick"), "box"),
    **dict.fromkeys(("barrel", "pillar", "column", "pole"), "cylinder"),
    **dict.fromkeys(("dustbin", "wastebasket", "trashcan", "garbage can"), "trash can"),
    **{"armchair": "chair", "seat": "chair", "settee": "sofa", "shelves": "bookshelf"},
    **{"cupboard": "cabinet", "houseplant": "plant", "flowerpot": "plant", "pylon": "cone"},
    **{"teddy": "teddy bear", "bear": "teddy bear", "duckling": "duck", "flask": "bottle"},
}
_LARGEST = {"mug": 0.3, "phone": 0.3, "book": 0.5, "bottle": 0.6, "stool": 1.0, "chair": 1.25}  # m
BACKGROUND = ("floor", "wall")
_UNDERRATED = {"cylinder": 2.5}  # the detector seldom prefers a shape's name to a thing's
SURE_RATIO, SURE_RATIO_OF_NEW = 0.9, 0.7  # of the best rival's score; a new word may mean that


class Namer:
    """`describe` is the detector's. Scores are from 0 to 1."""

    def __init__(self, describe: Callable[[Sequence[str]], Array]) -> None:
        self._describe = describe
        self._words = describe([word for kind in KINDS for word in kind])
        self._starts = np.cumsum([0, *map(len, KINDS[:-1])])
        self._gains = np.array([_UNDERRATED.get(kind[0], 1.0) for kind in KINDS])

    def everyday_scores(self, features: Array) -> Array:
        """(N, KINDS), for regions (N, D)."""
        logits = np.maximum.reduceat(features @ self._words.T, self._starts, axis=1)
        return expit(logits + np.log(self._gains))

    def scores(self, features: Array, noun: str) -> Array:
        """(N,), for the noun as it is written."""
        return expit(features @ self._describe([noun])[0])


def confidence(noun: str, score: float, everyday: Array, least: float) -> float:
    """From a thing's scores for the noun and for KINDS. It is SURE where the score just reaches
    `least` and just holds its own."""
    kind, rivals, ratio = _kind_of(noun), everyday.copy(), SURE_RATIO_OF_NEW
    if kind is not None:
        score, rivals[kind], ratio = max(score, rivals[kind]), 0.0, SURE_RATIO
    odds = min(score / least, (score / (ratio * rivals.max() + 1e-9)) ** 2)
    return float(odds / (odds + 1 / SURE - 1))


def plausibility(noun: str, size: float) -> float:
    """What a score is worth for a thing that measures `size` m: a mug the size of a bin is rare."""
    kind = _kind_of(noun)
    return 0.5 if kind is not None and size > _LARGEST.get(KINDS[kind][0], size) else 1.0


@lru_cache(maxsize=1024)
def _kind_of(noun: str) -> int | None:
    """By the whole noun, or else by its last word: an "office chair" is a chair."""
    for word in (noun, noun.rpartition(" ")[2]):
        for index, kind in enumerate(KINDS):
            if _LOOSELY.get(word, word) in kind:
                return index
    return None
