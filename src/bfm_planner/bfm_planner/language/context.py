"""What the clauses so far have asked for, which a later one may lean on."""

import math
from dataclasses import dataclass, field
from typing import TypeVar

from bfm_planner.language.clauses import Clause
from bfm_planner.plan import Arc, Seeing, Step, Turn, Walk

Kind = TypeVar("Kind")


@dataclass
class Context:
    steps: list[Step] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    before: Clause = field(default_factory=Clause)

    @property
    def latest(self) -> Step | None:
        return self.steps[-1] if self.steps else None

    def last(self, kind: type[Kind]) -> Kind | None:
        return next((step for step in reversed(self.steps) if isinstance(step, kind)), None)

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def start(self) -> tuple[float, float, float] | None:
        """The plan's start as the robot will see it: m forward and left, and degrees.

        None after a step whose path is not known beforehand.
        """
        x = y = heading = 0.0
        for step in self.steps:
            if isinstance(step, Seeing):
                return None
            forward, left = (step.forward, step.left) if isinstance(step, Walk) else (0.0, 0.0)
            angle = math.radians(step.degrees) if isinstance(step, Turn | Arc) else 0.0
            if not math.isfinite(angle + forward + left):
                return None
            if isinstance(step, Arc):
                radius = math.copysign(step.radius, angle)
                forward, left = radius * math.sin(angle), radius * (1 - math.cos(angle))
            cos, sin = math.cos(heading), math.sin(heading)
            x, y = x + cos * forward - sin * left, y + sin * forward + cos * left
            heading += angle
        cos, sin = math.cos(heading), math.sin(heading)
        back = (-cos * x - sin * y, sin * x - cos * y, math.remainder(-math.degrees(heading), 360))
        return tidy(back[0]), tidy(back[1]), tidy(back[2])


def tidy(value: float) -> float:
    """Without rounding dust, or a negative zero."""
    return round(value, 6) + 0.0
