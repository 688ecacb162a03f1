"""Judges a LowCmd by the bytes on the wire, and not with the monitor's own code."""

import numpy as np

from bfm_bridge.protocol import damping_command
from bfm_core import robot
from bfm_core.arrays import Array
from bfm_core.robot.limiter import MAX_KD, MAX_KP, TARGET_LOWER, TARGET_UPPER
from bfm_ros.control_path import ControlState
from bfm_safety.commands import MAX_TOTAL_TORQUE

_ROUNDING = 1.0001  # of float32
_DAMPING = damping_command(0)["motor_cmd"][: robot.NUM_JOINTS].tobytes()


def is_damping(motors: Array) -> bool:
    return motors.tobytes() == _DAMPING


def violation(motors: Array, state: ControlState | None) -> str:
    assert state
    q, kp, kd = motors["q"], motors["kp"], motors["kd"]
    torque = np.abs(motors["tau"] + kp * (q - state.q) + kd * (motors["dq"] - state.dq))
    within = {  # NaN fails every one
        "a target": (q >= TARGET_LOWER - 1e-5) & (q <= TARGET_UPPER + 1e-5),
        "a gain": (kp >= 0) & (kp <= MAX_KP) & (kd >= 0) & (kd <= MAX_KD),
        "a torque": torque <= robot.TORQUE_LIMIT * _ROUNDING,
        "the total torque": torque.sum() <= MAX_TOTAL_TORQUE * _ROUNDING,
    }
    return next((f"{name} out of limits" for name, holds in within.items() if not holds.all()), "")
