"""Limits joint targets for the policy, the monitor and evaluation, by type 5's motors."""

import numpy as np

from bfm_core.arrays import Array
from bfm_core.robot.joints import LOWER, TORQUE_LIMIT, UPPER, per_joint

# With soft gains a policy makes torque by aiming past the joint's range: held to its range, an
# ankle roll could give only 7.5 N m. These are the margins it may use, in radians.
TARGET_MARGIN = per_joint(0.4, ankle_pitch=1.0, ankle_roll=0.5, waist_roll=0.6, waist_pitch=0.6)
TARGET_LOWER = LOWER - TARGET_MARGIN
TARGET_UPPER = UPPER + TARGET_MARGIN

# The gains that a command may have.
MAX_KP = 500.0  # N m/rad
MAX_KD = 20.0  # N m s/rad
MIN_LEG_KP = 5.0  # N m/rad; a command with less lets the robot drop


def limit_targets(targets: Array, q: Array, dq: Array, kp: Array, kd: Array) -> Array:
    """The nearest targets (..., 29) whose predicted torque and angle are both within limits.

    The predicted torque is kp (target - q) - kd dq. For a joint that moves too fast for both
    bounds to hold, the bound on the angle wins. A joint with no stiffness has only that bound.
    """
    stiffness = np.maximum(kp, 1e-9)
    damping_torque = kd * dq
    lowest = np.where(kp > 0, q + (damping_torque - TORQUE_LIMIT) / stiffness, -np.inf)
    highest = np.where(kp > 0, q + (damping_torque + TORQUE_LIMIT) / stiffness, np.inf)
    within_torque = np.minimum(np.maximum(targets, lowest), highest)
    return np.minimum(np.maximum(within_torque, TARGET_LOWER), TARGET_UPPER)
