"""Stands on both feet, gently, with the weight where the ankles stay cool."""

from collections.abc import Sequence

import mujoco
import numpy as np

from bfm_core import robot
from bfm_core.arrays import Array
from bfm_training.algorithms.student.balance.support import SOLE_BACK, SOLE_FRONT, Support, fade

_BALANCE_POINT = -0.008  # m ahead of the soles' middle
_CAPTURE_GAIN = 0.9
_LARGEST_MOVE = 0.45  # rad from any joint to its target
_ANKLES = robot.per_joint(0, ankle=1) > 0
_HIPS_AND_KNEES = robot.per_joint(0, hip=1, knee=1) > 0


def on_two_legs(
    models: Sequence[mujoco.MjModel], qpos: Array, qvel: Array, poses: Array
) -> tuple[Array, Array]:
    """Joint targets (N, 29) toward poses (N, 36), and the trust (N,) in each, from 0 to 1."""
    support = Support(models, qpos, qvel, shares=(0.5, 0.5))
    left = support.soles[:, 0] * [1, 1, 0]
    # Sideways the legs' own springs hold the pose, and pressing at the capture point damps them.
    wanted = support.capture.copy()
    wanted[:, 0] += _CAPTURE_GAIN * (wanted[:, 0] - _BALANCE_POINT)
    half_width = np.maximum(left[:, 1:2], 0.03)
    leftward = np.clip(wanted[:, 1:2] / half_width, -0.9, 0.9)
    within_sole = np.clip(wanted - leftward * left, SOLE_BACK, SOLE_FRONT)
    loads = (1 + leftward * [1, -1]) / 2
    offsets = support.offsets(support.soles + within_sole[:, None], loads)

    q = qpos[:, 7:]
    error = poses[:, 7:] - q
    posture = q + np.clip(error, -_LARGEST_MOVE, _LARGEST_MOVE) * ~_ANKLES

    leg_error = np.abs(error[:, _HIPS_AND_KNEES])
    trust = support.planted.prod(axis=1) * fade(np.abs(support.capture[:, 0]), 0.045, 0.075)
    trust *= fade(np.abs(leftward[:, 0]), 0.6, 0.9)
    trust *= fade(leg_error.mean(axis=1), 0.12, 0.18) * fade(leg_error.max(axis=1), 0.3, 0.45)
    return posture + offsets, trust
