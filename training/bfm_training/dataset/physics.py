"""The filter by physics: what the teacher cannot follow is no use for imitation."""

from functools import cache
from pathlib import Path

import numpy as np

from bfm_core import robot
from bfm_core.arrays import Array
from bfm_core.motion import Motion
from bfm_core.motion.following import Attempt, Controller, follow
from bfm_core.simulation import Sensors, SimulatedRobot
from bfm_training.teachers import AnyTeacher, open_teacher

# A fall begins well before it is detected.
_BEFORE_A_FALL = 1.5  # s
_AFTER_A_FALL = 0.5  # s
_SHORTEST_PART = 2.0  # s


@cache
def load_teacher(path: Path) -> AnyTeacher:
    """The teacher, loaded once in each process."""
    return open_teacher(path)


def teacher_controller(teacher: AnyTeacher, motion: Motion) -> Controller:
    """The teacher set to follow one motion from its start."""
    references = teacher.reference(motion.qpos, motion.qvel)
    action = np.zeros(robot.NUM_JOINTS)

    def control(frame: int, sensors: Sensors) -> Array:
        nonlocal action
        targets, action = teacher.step(references[frame], sensors, action)
        return targets

    return control


def followable_parts(
    teacher: AnyTeacher, motion: Motion
) -> tuple[Attempt, list[tuple[float, float]]]:
    """The attempt at the whole motion, and the stretches (s) that the teacher gets through."""
    simulated = SimulatedRobot()
    whole = attempt = follow(motion, teacher_controller(teacher, motion), simulated)
    parts, start = [], 0.0
    while attempt.fell_at is not None:
        if attempt.fell_at - _BEFORE_A_FALL >= _SHORTEST_PART:
            parts.append((start, start + attempt.fell_at - _BEFORE_A_FALL))
        start += attempt.fell_at + _AFTER_A_FALL
        if motion.duration - start < _SHORTEST_PART:
            return whole, parts
        rest = motion.trimmed(start)
        attempt = follow(rest, teacher_controller(teacher, rest), simulated)
    return whole, [*parts, (start, motion.duration)]
