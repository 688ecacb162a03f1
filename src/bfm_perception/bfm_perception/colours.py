"""The colour check. A detector's score says little of colour, so the pixels decide that."""

import numpy as np
from PIL import Image

from bfm_core.arrays import Array

# Hue in degrees, then saturation and value from 0 to 1. Neighbours overlap a little, as words do.
_RANGES: dict[str, list[tuple[tuple[float, float], ...]]] = {
    "red": [((340, 13), (0.5, 1), (0.15, 1))],
    "orange": [((12, 41), (0.55, 1), (0.62, 1)), ((12, 41), (0.88, 1), (0.3, 1))],
    "yellow": [((41, 70), (0.35, 1), (0.35, 1))],
    "green": [((70, 172), (0.22, 1), (0.1, 1))],
    "cyan": [((165, 200), (0.25, 1), (0.25, 1))],
    "blue": [((188, 256), (0.28, 1), (0.12, 1))],
    "purple": [((255, 316), (0.25, 1), (0.12, 1))],
    "pink": [((305, 342), (0.15, 1), (0.45, 1)), ((342, 10), (0.15, 0.56), (0.5, 1))],
    "brown": [((13, 43), (0.3, 0.88), (0.1, 0.74)), ((20, 43), (0.25, 0.6), (0.1, 0.9))],
    "black": [((0, 360), (0, 0.45), (0, 0.22)), ((0, 360), (0, 1), (0, 0.1))],
    "grey": [((0, 360), (0, 0.2), (0.2, 0.72))],
    "white": [((0, 360), (0, 0.2), (0.55, 1))],
}
COLOURS = tuple(_RANGES)
_OTHER_WORDS = {
    **{"gray": "grey", "silver": "grey", "violet": "purple", "magenta": "pink", "gold": "yellow"},
    **{"golden": "yellow", "teal": "cyan", "turquoise": "cyan", "beige": "brown", "tan": "brown"},
    **{"navy": "blue", "maroon": "red", "crimson": "red", "lime": "green"},
}
_SHADES = ("light", "dark", "bright", "pale", "deep", "and")
LEAST_SHARE = 0.25  # of a thing's pixels
LEAST_OF_MAIN = 0.6  # of the share of its main colour


def colour_shares(pixels: Array) -> Array:
    """The share of RGB pixels (N, 3) that could be called each of COLOURS."""
    hsv = np.asarray(Image.fromarray(pixels[None]).convert("HSV"))[0].T / 255
    hue, shares = 360 * hsv[0], []
    for ranges in _RANGES.values():
        fits = np.zeros(len(pixels), bool)
        for (start, end), saturation, value in ranges:
            in_hue = (hue - start) % 360 <= (end - start) % 361
            fits |= in_hue & _between(hsv[1], *saturation) & _between(hsv[2], *value)
        shares.append(fits.mean())
    return np.array(shares)


def split_name(name: str) -> tuple[list[str], str]:
    """The colours and the kind: "dark red ball" gives ["red"] and "ball". An orange is a kind."""
    *before, last = name.lower().replace("-", " ").split() or [""]
    words = [_OTHER_WORDS.get(word, word) for word in before]
    colours = [word for word in words if word in COLOURS]
    rest = [word for word in words if word not in COLOURS and not (colours and word in _SHADES)]
    return colours, " ".join([*rest, last])


def has_colours(shares: Array, colours: list[str]) -> bool:
    main = np.delete(shares, COLOURS.index("black")).max()  # hollows and shadows are black too
    least = max(LEAST_SHARE, LEAST_OF_MAIN * main) / max(len(colours), 1) ** 2
    return all(shares[COLOURS.index(colour)] >= least for colour in colours)


def _between(values: Array, low: float, high: float) -> Array:
    return (values >= low) & (values <= high)
