"""Picks reference frames, more often where the robot falls (as GMT does)."""

import numpy as np

from bfm_core.arrays import Array
from bfm_core.model.features import FEATURES
from bfm_training.env.regimen import Regimen
from bfm_training.references.library import Kind, Library

_SEGMENT = 100  # frames of a clip that share one record of falls
_MAX_BOOST = 4.0  # so that what cannot be done does not crowd out what can


class FrameSampler:
    def __init__(
        self, library: Library, rng: np.random.Generator, shares: tuple[float, ...] = Regimen.shares
    ) -> None:
        self._library, self._rng, self._shares = library, rng, np.array(shares)
        self._segment = library.first + (np.arange(len(library)) - library.first) // _SEGMENT
        self.difficulty = np.zeros(len(library), np.float32)  # recent falls, by segment

        features = library.features
        speed = np.linalg.norm(features[:, FEATURES["linear_velocity"]], axis=1)
        upright = features[:, FEATURES["gravity"]][:, 2] < -0.6
        on_feet = features[:, FEATURES["feet"]][:, [2, 5]].min(axis=1) < 0.03
        squatting_or_higher = features[:, 0] > np.where(library.kind == Kind.POSE, 0.3, 0.5)
        self.reachable = upright & on_feet & squatting_or_higher  # a blend leads to the stand
        self._enterable = self.reachable & ((library.kind != Kind.MOTION) | (speed < 1.0))
        self._enterable |= upright & (library.kind == Kind.POSE)  # it can sit down, too
        self._enterable &= library.kind != Kind.GET_UP
        self.refresh()

    def refresh(self) -> None:
        """Takes in the falls reported since the last call, and slowly forgets older ones."""
        self.difficulty *= 0.995
        boost = np.minimum(1 + self.difficulty[self._segment], _MAX_BOOST)
        weight = self._library.weight * boost
        kind = self._library.kind
        self._starts = self._cumulative(weight)
        self._entries = self._cumulative(weight * self._enterable)
        self._steady_entries = self._cumulative(weight * self._enterable * (kind != Kind.MOTION))
        self._gaits = self._cumulative(weight * (kind == Kind.GAIT))

    def report_falls(self, frames: Array) -> None:
        """The cause of a fall lies a little before it."""
        causes = np.maximum(frames - 40, self._library.first[frames])
        np.add.at(self.difficulty, self._segment[causes], 0.5)

    def starts(self, count: int) -> Array:
        """Frames to put a robot in."""
        return self._draw(self._starts, count)

    def entries(self, count: int) -> Array:
        """Frames that an upright robot can be switched to."""
        return self._draw(self._entries, count)

    def steady_entries(self, count: int) -> Array:
        """The entries that are gaits or poses."""
        return self._draw(self._steady_entries, count)

    def gaits(self, count: int) -> Array:
        return self._draw(self._gaits, count)

    def _cumulative(self, weight: Array) -> Array:
        totals = np.bincount(self._library.kind, weight, len(Kind))
        per_kind = self._shares / np.maximum(totals, 1e-12)
        return np.cumsum(weight * per_kind[self._library.kind])

    def _draw(self, cumulative: Array, count: int) -> Array:
        return np.searchsorted(cumulative, self._rng.random(count) * cumulative[-1], side="right")
