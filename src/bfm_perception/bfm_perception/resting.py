"""How far the pelvis moves while the robot is not on its feet: what is lowest stays put."""

import numpy as np

from bfm_core.arrays import Array

LOWEST_SCALE = 0.03  # m: a point this much higher than the lowest counts e times less
STIR = 0.06  # m that some point must have moved; less is the sensors' noise


class RestingContact:
    def __init__(self) -> None:
        self._anchor: Array | None = None

    def leave(self) -> None:
        self._anchor = None

    def travel(self, points: Array) -> Array:
        """`points` (N, 3) are the body's, from the pelvis and along the axes of `odom`."""
        anchor = self._anchor
        if anchor is not None and np.abs(points - anchor).max() < STIR:
            return np.zeros(3)
        self._anchor = points
        if anchor is None:
            return np.zeros(3)
        heights = (anchor + points)[:, 2] / 2
        weights = np.exp((heights.min() - heights) / LOWEST_SCALE)
        return weights @ (anchor - points) / weights.sum() * (1, 1, 0)
