"""Small memories that turn noisy readings into steady findings. Times are in seconds."""

from bfm_core.arrays import Array
from bfm_core.robot import JOINT_NAMES


class Spell:
    """How long a condition has held without a break."""

    def __init__(self) -> None:
        self._since: float | None = None

    def lasted(self, holds: object, now: float, seconds: float) -> bool:
        if not holds:
            self._since = None
            return False
        if self._since is None or self._since > now:
            self._since = now
        return now - self._since >= seconds - 1e-6  # times are sums of periods


class Counter:
    """Whether a running total has risen. One that falls has been restarted."""

    def __init__(self) -> None:
        self._total: int | None = None

    def rose(self, total: int) -> bool:
        before, self._total = self._total, total
        return before is not None and total > before


def worst_joint(scores: Array, values: Array, unit: str) -> str:
    """The name and the value of the joint with the highest score."""
    index = int(scores.argmax())
    return f"{JOINT_NAMES[index]} at {values[index]:.3g} {unit}"
