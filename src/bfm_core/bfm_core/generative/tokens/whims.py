"""Fills in what a description leaves open, and changes its mind every few seconds.

The transformer remembers three seconds, so left alone it can keep to one move for good. A whim is
a frame that it was trained on: it gives the caption, and a posture to set out for.
It also heeds its past more than its text, so it is drawn steadily toward the frames that fit.
"""

from collections.abc import Mapping

import numpy as np

from bfm_core.arrays import Array
from bfm_core.generative.tokens.layout import FRAME_RATE

_SECONDS = (2.5, 5.0)  # that a whim lasts
_WHIMS_IN_A_BOUT = 3  # of one activity
_CANDIDATES = 4  # of which the likest to the present frame is chosen
_LEANING_FRAMES = 6
_PULL, _FARTHEST = 0.25, 1.5  # shares of the way from the mean frame to the mean one that fits


class Whims:
    """`known` has the `captions`, `codes` and `activity` of some frames of the training,
    and the `mean` and `precision` (inverse covariance) of those codes.

    Each caption has all the labels that were `asked` for. The first whim comes after `wait` frames.
    """

    def __init__(
        self, asked: Array, known: Mapping[str, Array], rng: np.random.Generator, wait: int
    ) -> None:
        self.caption, self._known, self._rng, self._left = asked, known, rng, wait
        self._fitting = self._bout = np.flatnonzero((known["captions"] >= asked).all(axis=1))
        self._count, self._leaning, self._lean = 0, 0, np.zeros(known["codes"].shape[1])
        self._way = self._gauge = self._lean
        if 0 < len(self._fitting) < len(known["codes"]):
            self._way = known["codes"][self._fitting].mean(axis=0) - known["mean"]
            discriminant = known["precision"] @ self._way
            self._gauge = discriminant / max(discriminant @ self._way, 1e-6)

    def advance(self, last: Array) -> Array:
        """Moves on a frame. Returns what to add to the codes that the transformer reads."""
        if self._left <= 0 and len(self._fitting):
            self._change(last)
        self._left, self._leaning = self._left - 1, self._leaning - 1
        short = np.clip(1 - self._gauge @ (last - self._known["mean"]), 0, _FARTHEST)
        return self._lean * (self._leaning >= 0) + _PULL * short * self._way

    def _change(self, last: Array) -> None:
        known, rng = self._known, self._rng
        if self._count % _WHIMS_IN_A_BOUT == 0:
            activities = known["activity"][self._fitting]
            self._bout = self._fitting[activities == rng.choice(activities)]
        candidates = rng.choice(self._bout, _CANDIDATES)
        apart = known["codes"][candidates] - last
        likest = np.square(apart).sum(axis=1).argmin()
        self.caption = known["captions"][candidates[likest]]
        self._lean, self._leaning = apart[likest] / _LEANING_FRAMES, _LEANING_FRAMES
        self._left, self._count = round(rng.uniform(*_SECONDS) * FRAME_RATE), self._count + 1
