"""Collects where replayed commands differ from the recorded ones."""

from dataclasses import dataclass, field

import numpy as np

from bfm_core import robot
from bfm_ros.control_path import Command

TOLERANCE = 1e-5  # rad of a target, and likewise of a gain
JOINING_TIME = 0.5  # s; differences that are closer than this count as one stretch


@dataclass
class Stretch:
    start: float  # s into the bag
    end: float
    commands: int
    largest: float  # rad; 0 if no target differs
    what: str  # of the worst one


@dataclass
class Comparison:
    compared: int = 0
    skipped: int = 0  # before a point to start from, or after a gap in the bag
    from_latents: int = 0  # of the compared, those for which the recorded latent was the input
    largest: float = 0.0  # rad
    stretches: list[Stretch] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def compare(self, time: float, recorded: Command | None, replayed: Command | None) -> bool:
        """Whether they differ."""
        if not (recorded or replayed):
            return False
        self.compared += 1
        size, what = _difference(recorded, replayed)
        self.largest = max(self.largest, size)
        if not what:
            return False
        if not self.stretches or time - self.stretches[-1].end > JOINING_TIME:
            self.stretches.append(Stretch(time, time, 0, size, what))
        stretch = self.stretches[-1]
        stretch.end, stretch.commands = time, stretch.commands + 1
        if size > stretch.largest:
            stretch.largest, stretch.what = size, what
        return True

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)


def _difference(recorded: Command | None, replayed: Command | None) -> tuple[float, str]:
    """The largest in a target, and what differs, if anything does."""
    if not (recorded and replayed):
        return 0.0, f"only the {'recording' if recorded else 'replay'} has a command"
    if recorded.damping != replayed.damping:
        return 0.0, f"only the {'recording' if recorded.damping else 'replay'} damps"
    errors = np.abs(replayed.q - recorded.q)
    if not np.isfinite(errors).all():
        return 0.0, "a target is not finite"
    if (size := float(errors.max())) > TOLERANCE:
        return size, f"{size:.2g} rad at {robot.JOINT_NAMES[errors.argmax()]}"
    gains = [recorded.kp, recorded.kd], [replayed.kp, replayed.kd]
    return size, "" if np.allclose(*gains, TOLERANCE, TOLERANCE) else "the gains differ"
