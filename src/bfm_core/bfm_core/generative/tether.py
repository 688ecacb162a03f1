"""Keeps generated motion on its spot.

A robot that loses a balance hops after it for as long as the pose is asked for, and a velocity
added to that pose topples it. So it leaves the pose, and walks back.
"""

import math

import numpy as np

from bfm_core.arrays import Array
from bfm_core.model import Model
from bfm_core.robot import CONTROL_RATE
from bfm_core.rotations import rotate_xy

STRAYED, BACK = 0.28, 0.12  # m from the spot
_LEAVING, _RESUMING = 0.3, 0.6  # s
_SPEED, _STEADYING = 0.3, 0.6  # m/s on the way back, and s of standing before that


class Tether:
    """The spot is the first place that it is given. Without odometry it changes nothing."""

    def __init__(self, model: Model) -> None:
        self.is_returning = False
        self._model = model
        self._spot: Array | None = None
        self._share = self._returning_for = 0.0

    def hold(self, z: Array, place: Array | None) -> Array:
        """Call once a period. `place` is x, y (m) and a heading (rad)."""
        home = np.zeros(2)
        if place is None or self._spot is None:
            self._spot = None if place is None else place[:2]
        else:
            home = rotate_xy(self._spot - place[:2], -place[2])
        distance = math.hypot(*home)
        self.is_returning = distance > (BACK if self.is_returning else STRAYED)
        self._returning_for = (self._returning_for + 1 / CONTROL_RATE) * self.is_returning
        change = 1 / _LEAVING if self.is_returning else -1 / _RESUMING
        self._share = min(max(self._share + change / CONTROL_RATE, 0.0), 1.0)
        if not self._share:
            return z
        speed = _SPEED * (self._returning_for > _STEADYING)
        return self._model.blend(
            z, self._model.velocity(*speed * home / (distance or 1)), self._share
        )
