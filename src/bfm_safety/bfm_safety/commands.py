"""Judges the controller's commands, and bounds every command that goes to the motors."""

import math
from functools import lru_cache
from operator import le

import numpy as np

from bfm_core import robot
from bfm_core.arrays import Array
from bfm_core.robot.limiter import (
    MAX_KD,
    MAX_KP,
    MIN_LEG_KP,
    TARGET_LOWER,
    TARGET_UPPER,
    jump_size,
    limit_targets,
)
from bfm_ros.control_path import Command, ControlState, all_finite
from bfm_safety.conditions import worst_joint
from bfm_safety.faults import Fault, Findings

MAX_TOTAL_TORQUE = 900.0  # N m over all motors, so that the battery is not asked for everything
FROZEN_TIME, FROZEN_TRAVEL = 0.07, 0.002  # s of one target, and rad that a joint moved meanwhile
NOTABLE_CUT = 0.05  # rad
_TORQUE_LIMIT = robot.TORQUE_LIMIT.tolist()
_TARGET_LOWER, _TARGET_UPPER = TARGET_LOWER.tolist(), TARGET_UPPER.tolist()


def invalidity(command: Command) -> str:
    """What makes a received command unusable; empty if nothing does."""
    if not all_finite(command.time, command.q):
        return "it holds NaN or infinity"
    if command.damping:
        return "it asks for damping"
    return _gain_problem(command.kp.tobytes(), command.kd.tobytes())


@lru_cache(maxsize=1)  # they seldom change
def _gain_problem(kp_bytes: bytes, kd_bytes: bytes) -> str:
    kp, kd = (np.frombuffer(gains, np.float32).tolist() for gains in (kp_bytes, kd_bytes))
    if not math.isfinite(sum(kp + kd)):
        return "it holds NaN or infinity"
    if min(kp) < 0 or min(kd) < 0 or min(kp[robot.LEGS]) < MIN_LEG_KP:
        return f"a gain is negative, or a leg's kp is below {MIN_LEG_KP:g}"
    if max(kp) > MAX_KP or max(kd) > MAX_KD:
        return f"a gain is above kp {MAX_KP:g} or kd {MAX_KD:g}"
    return ""


def bounded(command: Command, state: ControlState) -> tuple[Command, str]:
    """The nearest command within the limits, and what had to be cut, if that is notable.

    After the shared limiter, the gains give way: on a joint that is too fast for any allowed target
    to keep its torque in bounds, and on all of them if the total is too high.
    """
    if _is_within_limits(command, state):
        return command, ""
    q, dq = state.q.astype(float), state.dq.astype(float)
    kp, kd = command.kp.astype(float), command.kd.astype(float)
    targets = limit_targets(command.q, q, dq, kp, kd)
    torque = np.abs(kp * (targets - q) - kd * dq)
    scale = robot.TORQUE_LIMIT / np.maximum(torque, robot.TORQUE_LIMIT)
    cut, note = np.abs(targets - command.q), ""
    if (total := float(torque @ scale)) > MAX_TOTAL_TORQUE:
        scale *= MAX_TOTAL_TORQUE / total
        note = f"{total:.0f} N m in all"
    elif cut.max() > NOTABLE_CUT:
        note = worst_joint(cut, cut, "rad too far")
    return Command(command.time, targets, kp * scale, kd * scale, False, command.floor_work), note


def _is_within_limits(command: Command, state: ControlState) -> bool:
    """As nearly every command is. This takes a third of the time of limiting it."""
    torques = (command.kp * (command.q - state.q) - command.kd * state.dq).tolist()
    sizes, targets = list(map(abs, torques)), command.q.tolist()
    return (
        all(map(le, sizes, _TORQUE_LIMIT))
        and sum(sizes) <= MAX_TOTAL_TORQUE
        and all(map(le, _TARGET_LOWER, targets))
        and all(map(le, targets, _TARGET_UPPER))
    )


class CommandWatch:
    """Finds the faults of valid commands, which only show from one to the next."""

    def __init__(self) -> None:
        self._targets, self._since = b"", 0.0
        self._pose: Array = np.zeros(robot.NUM_JOINTS)

    def find(self, command: Command, state: ControlState, written: Command | None) -> Findings:
        """`written` is the last command that went to the motors, whoever made it."""
        found: Findings = {}
        targets = command.q.tobytes()
        if targets != self._targets:
            self._targets, self._since, self._pose = targets, state.time, state.q
        repeated = state.time - self._since > FROZEN_TIME
        if repeated and np.abs(state.q - self._pose).max() > FROZEN_TRAVEL:
            found[Fault.FROZEN_COMMAND] = ""
        if written is not None:
            step = command.q - written.q
            if jump_size(step) > 1:
                found[Fault.TARGET_JUMP] = worst_joint(abs(step), step, "rad from the last target")
        return found
