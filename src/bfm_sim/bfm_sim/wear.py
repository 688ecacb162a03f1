"""Motor heat and battery charge. The constants are plausible, not measured on a robot."""

import numpy as np

from bfm_core import robot
from bfm_core.arrays import Array

AMBIENT = 35.0  # degrees C inside the covers
FULL_TORQUE_RISE = 250.0  # degrees that a winding would settle above that, at its torque limit
TIME_CONSTANT = 300.0  # s
CASING_SHARE = 0.55  # of the winding's rise


class Wear:
    """`minutes` is how long a full battery lasts; with 0 it keeps its charge."""

    def __init__(self, battery: float, minutes: float) -> None:
        self.battery = battery  # percent
        self.winding = np.full(robot.NUM_JOINTS, AMBIENT)
        self._drain = 100 / (60 * minutes) if minutes else 0.0

    @property
    def casing(self) -> Array:
        return AMBIENT + CASING_SHARE * (self.winding - AMBIENT)

    def advance(self, torque: Array, seconds: float) -> None:
        settled = AMBIENT + FULL_TORQUE_RISE * (torque / robot.TORQUE_LIMIT) ** 2
        self.winding += (settled - self.winding) * (seconds / TIME_CONSTANT)
        self.battery = max(self.battery - self._drain * seconds, 0.0)
