"""The things that have been seen, tracked in `odom`. They are named only when someone asks."""

import itertools
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from bfm_core.arrays import Array
from bfm_core.surroundings import SURE, Thing
from bfm_perception.colours import COLOURS, colour_shares, has_colours, split_name
from bfm_perception.detector import Regions
from bfm_perception.naming import BACKGROUND, KINDS, Namer, confidence, plausibility
from bfm_perception.solids import solid_in
from bfm_perception.views import View
from bfm_perception.walls import walls_in

LEAST_SCORE, MOST_REGIONS = 0.025, 16  # of the regions that are taken from one image
# The detector's score that a thing needs: plain, with a colour that fits, and inside another.
SURE_SCORE, SURE_SCORE_WITH_COLOUR, SURE_SCORE_WITHIN = 0.09, 0.05, 0.2
LEAST_CONFIDENCE = 0.3  # of a thing that is reported
MOST_SIGHTINGS, MOST_TRACKS = 4, 200
DRIFT = 0.1  # m by which two sightings of one thing may differ
LARGE = 0.9  # m; a thing that is no smaller may be known without ever being seen whole
RAISED = 0.3  # m; what stands on a surface this high is a thing of its own
GONE = 0.6  # of a thing's points that depth passes through, once it has been taken away
_POINTS = 300  # that a sighting keeps


class Sighting(NamedTuple):
    features: Array
    scores: Array  # for each of KINDS
    colours: Array
    points: Array
    base: float | None
    is_whole: bool
    weight: float  # greater for a near and whole one


@dataclass(eq=False)
class Track:
    id: int
    sightings: list[Sighting] = field(default_factory=list)  # the best first
    centre: Array = field(default_factory=lambda: np.zeros(3))
    size: Array = field(default_factory=lambda: np.zeros(3))

    @property
    def weights(self) -> Array:
        weights = np.array([each.weight for each in self.sightings])
        return weights / weights.sum()

    @property
    def colours(self) -> Array:
        return self.weights @ np.array([each.colours for each in self.sightings])

    @property
    def scores(self) -> Array:
        return self.weights @ np.array([each.scores for each in self.sightings])

    @property
    def features(self) -> Array:
        return np.array([each.features for each in self.sightings])

    def add(self, sighting: Sighting) -> None:
        """Older sightings count for less, since the odometry has drifted meanwhile."""
        faded = [each._replace(weight=0.8 * each.weight) for each in self.sightings]
        self.sightings = sorted([sighting, *faded], key=lambda each: -each.weight)[:MOST_SIGHTINGS]
        used = [each for each in self.sightings if each.weight > 0.15 * self.sightings[0].weight]
        bases = [each.base for each in used if each.base is not None]
        self.centre, self.size = _bounds(np.vstack([each.points for each in used]), bases)

    def holds(self, other: "Track") -> bool:
        room = (self.size - other.size) / 2 + DRIFT - np.abs(self.centre - other.centre)
        return bool(room.min() > 0 and np.linalg.norm(self.size) > 1.3 * np.linalg.norm(other.size))

    def is_coloured_like(self, colours: Array, least: float) -> bool:
        return bool(np.minimum(self.colours, colours).sum() > least)


class Memory:
    def __init__(self) -> None:
        self._tracks: list[Track] = []
        self._ids = itertools.count(1)

    def add(self, sightings: list[Sighting]) -> None:
        """Those of one image, which are therefore of different things."""
        free = list(self._tracks)
        for sighting in sightings:
            centre, size = _bounds(sighting.points, [])
            fits = [_likeness(track, sighting, centre, size) for track in free]
            track = free.pop(int(np.argmax(fits))) if max(fits, default=0) > 0 else None
            if track:
                self._tracks.remove(track)
            self._tracks.append(track or Track(next(self._ids)))
            self._tracks[-1].add(sighting)
        del self._tracks[:-MOST_TRACKS]  # those that have not been seen for longest

    def forget_what_has_gone(self, view: View) -> None:
        if not self._tracks:
            return
        samples = [track.sightings[0].points[::8] for track in self._tracks]
        counts = np.array([len(each) for each in samples])
        passed = np.add.reduceat(view.sees_through(np.vstack(samples)), counts.cumsum() - counts)
        self._tracks = list(itertools.compress(self._tracks, passed < GONE * counts))

    def recall(self, name: str, namer: Namer) -> list[Thing]:
        """All that may be of this kind and have its colour, the likeliest first."""
        colours, noun = split_name(name)
        least = SURE_SCORE_WITH_COLOUR if colours else SURE_SCORE
        things = [
            Thing(track.id, name, track.centre, track.size, self._trust(track, noun, least, namer))
            for track in self._tracks
            if has_colours(track.colours, colours)
        ]
        things = [thing for thing in things if thing.confidence >= LEAST_CONFIDENCE]
        things = [part for part in things if not any(_covers(whole, part) for whole in things)]
        return sorted(things, key=lambda thing: -thing.confidence)

    def everything(self, namer: Namer) -> list[Thing]:
        """What is sure, under its main colour and the everyday name that suits it best."""
        things = []
        for track in self._tracks:
            noun = KINDS[track.scores.argmax()][0]
            trust = self._trust(track, noun, SURE_SCORE, namer)
            if noun not in BACKGROUND and trust >= SURE:
                name = f"{COLOURS[track.colours.argmax()]} {noun}"
                things.append(Thing(track.id, name, track.centre, track.size, trust))
        return things

    def _trust(self, track: Track, noun: str, least: float, namer: Namer) -> float:
        """A part of something else, and a thing that was never seen whole, easily mislead."""
        score = float(track.weights @ namer.scores(track.features, noun))
        score *= plausibility(noun, track.size.max())
        if confidence(noun, score, track.scores, least) < LEAST_CONFIDENCE:
            return 0.0
        is_on_top = any((each.base or 0.0) > RAISED for each in track.sightings)
        for other in () if is_on_top else self._tracks:
            if other.holds(track) and other.scores.max() > max(SURE_SCORE, track.scores.max() / 2):
                if other.is_coloured_like(track.colours, 0.6):  # as a sofa's arm is
                    return 0.0
                least = SURE_SCORE_WITHIN
        is_known = track.size.max() >= LARGE or any(each.is_whole for each in track.sightings)
        return min(confidence(noun, score, track.scores, least), 1.0 if is_known else 0.9 * SURE)


def sightings_in(
    regions: Regions, view: View, image: Array, namer: Namer, noun: str
) -> list[Sighting]:
    """The regions that look like an everyday thing or like `noun`, and hold something solid."""
    everyday = namer.everyday_scores(regions.features)
    scores = everyday.max(axis=1)
    if noun:
        scores = np.maximum(scores, namer.scores(regions.features, noun))
    sightings, walls = [], walls_in(view)
    for index in _distinct(regions.boxes, scores):
        if solid := solid_in(regions.boxes[index], view, image, walls):
            points = solid.points[:: len(solid.points) // _POINTS + 1]
            distance = float(np.linalg.norm(points.mean(axis=0) - view.frame[0]))
            weight = (1.0 if solid.is_whole else 0.2) / max(distance, 1.5) ** 2
            size, colours = np.ptp(points, axis=0).max(), colour_shares(solid.pixels)
            kinds = everyday[index] * [plausibility(kind[0], size) for kind in KINDS]
            features = regions.features[index].copy()
            sightings.append(
                Sighting(features, kinds, colours, points, solid.base, solid.is_whole, weight)
            )
    return sightings


def _covers(whole: Thing, part: Thing) -> bool:
    """Of two things of one name, as of a table and its top."""
    is_within = (np.abs(whole.centre - part.centre) < whole.size / 2).all()
    is_trusted = whole.confidence >= min(part.confidence, SURE)
    return bool(is_within and is_trusted and whole.size.sum() > part.size.sum())


def _distinct(boxes: Array, scores: Array) -> list[int]:
    """The best boxes, leaving out any that mostly coincides with a better one."""
    kept: list[int] = []
    for index in np.argsort(-scores):
        if scores[index] < LEAST_SCORE or len(kept) == MOST_REGIONS:
            break
        box, others = boxes[index], boxes[kept]
        shared = np.minimum(box[2:], others[:, 2:]) - np.maximum(box[:2], others[:, :2])
        shared = np.maximum(shared, 0).prod(axis=1)
        both = (box[2:] - box[:2]).prod() + (others[:, 2:] - others[:, :2]).prod(axis=1)
        if (shared <= 0.5 * (both - shared)).all():
            kept.append(int(index))
    return kept


def _bounds(points: Array, bases: list[float]) -> tuple[Array, Array]:
    """The middle of the smallest upright box around the points, and their extent along the axes."""
    angles = np.radians(np.arange(0, 180, 7.5))
    directions = np.array([np.cos(angles), np.sin(angles)])
    low, high = np.quantile(np.c_[points[:, :2] @ directions, points[:, 2]], [0.005, 0.995], axis=0)
    low[-1] = min([low[-1], *bases])
    quarter, extents, middles = len(angles) // 2, high - low, (high + low) / 2
    along = int((extents[:quarter] * extents[quarter:-1]).argmin())
    place = directions[:, [along, along + quarter]] @ middles[[along, along + quarter]]
    return np.r_[place, middles[-1]], extents[[0, quarter, -1]]


def _likeness(track: Track, sighting: Sighting, centre: Array, size: Array) -> float:
    """Above 0 if they may be one thing: they fill much the same space, or one is cut short."""
    sizes = np.array([track.size, size]) + 2 * DRIFT
    shared = np.clip(
        sizes.sum(axis=0) / 2 - np.abs(track.centre - centre), 0, sizes.min(axis=0)
    ).prod()
    volumes, best = sizes.prod(axis=1), track.sightings[0]
    overlap = shared / (volumes.sum() - shared)
    if not track.is_coloured_like(sighting.colours, 0.35):
        return 0.0
    smaller_is_cut = not (best if volumes[0] < volumes[1] else sighting).is_whole
    is_same_kind = track.scores.argmax() == sighting.scores.argmax()
    is_part = (smaller_is_cut or is_same_kind) and shared > 0.25 * volumes.min()
    return float(overlap) if overlap > 0.25 or is_part else 0.0
