"""Poses that sit, lie or bend over, and telling them from those on the feet."""

import numpy as np

from bfm_core import robot, rotations
from bfm_core.arrays import Array
from bfm_core.robot.colliders import grounded

UPRIGHT_HEIGHT, UPRIGHT_TILT = 0.4, 0.8  # m and rad, of the pelvis


def is_upright(qpos: Array) -> Array:
    """For poses (..., 36)."""
    return (qpos[..., 2] > UPRIGHT_HEIGHT) & (rotations.tilt(qpos[..., 3:7]) < UPRIGHT_TILT)


def floor_pose(lean: float, **joints: float) -> Array:
    """A symmetric pose on the floor, with the pelvis pitched forward by `lean` (rad)."""
    angles = robot.per_joint(np.nan, **joints)
    angles = np.where(np.isnan(angles), robot.STAND_POSE, angles)
    for limb in (robot.RIGHT_LEG, robot.RIGHT_ARM):
        angles[limb] = robot.mirror_joints(angles)[limb]
    quat = rotations.from_rotvec(np.array([0.0, lean, 0.0]))
    return grounded(np.concatenate([np.zeros(3), quat, angles]))
