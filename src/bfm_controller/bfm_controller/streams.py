"""Prompts that arrive on topics, and lapse when they stop coming. Times are the robot's, in s."""

import numpy as np

from bfm_core.arrays import Array
from bfm_core.robot import CONTROL_RATE

EXPIRY = 0.5  # s
ACCELERATION = np.array([2.0, 1.5, 5.0])  # forward and left in m/s^2, yaw in rad/s^2


class Stream:
    def __init__(self) -> None:
        self._value: Array | None = None
        self._heard = float("-inf")
        self.muted = False

    def put(self, now: float, value: Array) -> None:
        self.muted = self.muted and now - self._heard <= EXPIRY and bool(value.any())
        self._value, self._heard = value, now

    def get(self, now: float) -> Array | None:
        return self._value if 0 <= now - self._heard <= EXPIRY and not self.muted else None

    def mute(self) -> None:
        """Ignore the stream until it lapses or is zero, so that a stop outlasts a held joystick."""
        self.muted = True


def accelerate(velocity: Array, wanted: Array) -> Array:
    """The velocity one control period later, on its way to `wanted`."""
    most = ACCELERATION / CONTROL_RATE
    return velocity + np.clip(wanted - velocity, -most, most)
