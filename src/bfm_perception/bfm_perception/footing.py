"""The height of the ground under the feet, from one step to the next."""

import numpy as np

from bfm_core.arrays import Array

BEARING, STILL, SETTLING = 120.0, 0.2, 0.05  # N, and m/s up or down, for so many s
# m. A smaller change is the error of the legs, or of the IMU in a leap, and would add up.
LEAST_STEP, LEAST_LEAP = 0.03, 0.1
LEAP = 0.2  # s with no foot planted


class Foothold:
    """`ground` is under the `support`, which is 0 for the left foot, or None if neither is planted.

    It changes by whole steps only, so it does not drift on a level floor.
    """

    def __init__(self) -> None:
        self.ground = 0.0  # m
        self.support: int | None = None
        self._planted, self._unsupported = np.zeros(2), 0.0  # s

    def update(self, step: float, soles: Array, rising: Array, loads: Array) -> None:
        """For each foot: its height as far as it is known (m), its speed upward, and its load."""
        is_still = np.abs(rising) < STILL
        if self.support is not None and loads[self.support] > BEARING / 2:
            is_still[self.support] |= abs(rising[self.support]) < 2 * STILL
            loads = np.where(np.arange(2) == self.support, np.inf, loads)
        self._planted = (self._planted + step) * (is_still & (loads > BEARING))
        if self.support is not None and self._planted[self.support]:
            return
        foot = int(self._planted.argmax())
        self.support = foot if self._planted[foot] > SETTLING else None
        if self.support is None:
            self._unsupported += step
            return
        change = float(soles[foot]) - self.ground
        if abs(change) > (LEAST_LEAP if self._unsupported > LEAP else LEAST_STEP):
            self.ground += change
        self._unsupported = 0.0

    def rest(self) -> None:
        """The robot is not on its feet."""
        self.support, self._planted = None, np.zeros(2)
