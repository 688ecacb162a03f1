"""Prompts that arrive on topics, and lapse when they stop coming. Times are the robot's, in s."""

from bfm_core.arrays import Array

EXPIRY = 0.5  # s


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

    def age(self, now: float) -> float:
        """Of the value in force; 0 if there is none."""
        return 0.0 if self.get(now) is None else now - self._heard

    def mute(self) -> None:
        """Ignore the stream until it lapses or is zero, so that a stop outlasts a held joystick."""
        self.muted = True
