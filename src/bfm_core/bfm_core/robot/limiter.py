"""Limits joint targets for the policy, the monitor and evaluation, by type 5's motors."""

import math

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

# The monitor takes over past these. Soft gains make a sound policy's targets lively: in a dance
# they step by 2 rad, and 0.6 rad RMS.
MAX_JUMP, MAX_RMS_JUMP = 3.0, 0.85  # rad in one control period
OVERSPEED_TIME = 0.06  # s above a motor's rated speed
_SLEW = 0.9  # of the largest jump
_MOST_CUTS, _FORGIVEN = 6.0, 0.1  # control periods; of one, in each period with no cut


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


def jump_size(step: Array) -> float:
    """Of one period's change in the targets (29,), as a share of the most that is allowed."""
    sizes = list(map(abs, step.tolist()))
    return max(max(sizes) / MAX_JUMP, math.hypot(*sizes) / (MAX_RMS_JUMP * len(sizes) ** 0.5))


class JumpLimiter:
    """Spreads a jump of the targets, such as a sudden change of latent causes, over a few periods.

    A policy that keeps jumping is unsound. Its targets then pass, so that the monitor takes over.
    """

    def __init__(self) -> None:
        self.gave_up = False  # on the newest targets
        self._cuts = 0.0

    def limit(self, targets: Array, last: Array | None) -> Array:
        size = 0.0 if last is None else jump_size(targets - last)
        self._cuts = min(max(self._cuts + (1 if size > _SLEW else -_FORGIVEN), 0), 2 * _MOST_CUTS)
        self.gave_up = size > 1 and self._cuts > _MOST_CUTS
        if last is None or self.gave_up or not size > _SLEW:
            return targets
        return last + (targets - last) * (_SLEW / size)
