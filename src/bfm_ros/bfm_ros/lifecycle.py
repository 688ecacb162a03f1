"""What the logic of a node knows of an action's goal. Needs no ROS."""

from enum import IntEnum
from typing import Any, Protocol


class Outcome(IntEnum):
    """The `error_code` of both actions."""

    NONE = 0
    INVALID = 1
    NOT_READY = 2
    CANCELLED = 3
    PREEMPTED = 4
    STOPPED = 5
    FAILED = 6


class Goal(Protocol):
    """An accepted goal. Its server finishes it exactly once."""

    id: bytes
    request: Any

    @property
    def cancel_requested(self) -> bool: ...

    def report(self, now: float, **feedback: Any) -> None: ...

    def finish(self, error_code: int, message: str = "", **fields: Any) -> None: ...


def interruption(fault: str, reason: str, next_step: str) -> tuple[Outcome, str]:
    """How a goal ends when the safety monitor takes the robot away."""
    fell = fault in ("fall", "getting_up")
    return Outcome.FAILED if fell else Outcome.STOPPED, f"{reason}. Next: {next_step}"
