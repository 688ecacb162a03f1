"""A plan: steps in the robot's own frame, and the limits that every plan is held to."""

import math
from dataclasses import asdict, dataclass
from typing import Any

from bfm_core.errors import InputError

MAX_STEPS = 64
MAX_DISTANCE = 100.0  # m, over the whole plan
MAX_TURN = 1080.0  # degrees in one step
MAX_WAIT = 600.0  # s, over the whole plan


@dataclass(frozen=True)
class Walk:
    """Move by these metres, without changing the heading."""

    forward: float
    left: float

    def __str__(self) -> str:
        parts = [(self.forward, "forward", "backward"), (self.left, "left", "right")]
        moves = [f"{abs(m):.3g} m {plus if m > 0 else minus}" for m, plus, minus in parts if m]
        return f"walk {' and '.join(moves) or '0 m'}"


@dataclass(frozen=True)
class Turn:
    """Turn on the spot; left is positive."""

    degrees: float

    def __str__(self) -> str:
        return f"turn {abs(self.degrees):.4g} degrees {'right' if self.degrees < 0 else 'left'}"


@dataclass(frozen=True)
class Wait:
    seconds: float

    def __str__(self) -> str:
        return f"wait {self.seconds:g} s"


Step = Walk | Turn | Wait


def as_json(steps: list[Step]) -> dict[str, Any]:
    return {"steps": [{"do": type(step).__name__.lower(), **asdict(step)} for step in steps]}


def check_plan(steps: list[Step]) -> list[Step]:
    """The steps, unless they pass a limit."""
    distance = sum(math.hypot(s.forward, s.left) for s in steps if isinstance(s, Walk))
    turn = max((abs(s.degrees) for s in steps if isinstance(s, Turn)), default=0.0)
    wait = sum(s.seconds for s in steps if isinstance(s, Wait))
    for what, value, limit, unit in (
        ("has", len(steps), MAX_STEPS, "steps"),
        ("walks", distance, MAX_DISTANCE, "m"),
        ("has a turn of", turn, MAX_TURN, "degrees"),
        ("waits", wait, MAX_WAIT, "s"),
    ):
        if not value <= limit:
            raise InputError(f"the plan {what} {value:g} {unit}; the limit is {limit:g} {unit}")
    return steps
