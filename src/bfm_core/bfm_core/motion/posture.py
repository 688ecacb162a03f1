"""Poses: those that sit, lie or bend over, telling them from upright ones, and placing them."""

import numpy as np
from numpy.typing import ArrayLike

from bfm_core import robot, rotations
from bfm_core.arrays import Array, finite_array
from bfm_core.errors import InputError
from bfm_core.robot.colliders import grounded
from bfm_core.robot.kinematics import FEET, forward_kinematics

UPRIGHT_HEIGHT, UPRIGHT_TILT = 0.4, 0.8  # m and rad, of the pelvis


def checked_poses(poses: ArrayLike, name: str = "qpos") -> Array:
    """A copy of a caller's poses (N, 36), with exact unit quaternions."""
    qpos = finite_array(poses, (None, robot.QPOS_SIZE), name).copy()
    if np.any(np.abs(np.linalg.norm(qpos[:, 3:7], axis=1) - 1) > 0.1):
        raise InputError(f"{name}[3:7] must be a unit quaternion, in w, x, y, z order")
    qpos[:, 3:7] = rotations.normalize(qpos[:, 3:7])
    return qpos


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


def on_the_spot(poses: Array) -> Array:
    """Poses (T, 36), each moved so that the middle of its ankles is at the origin."""
    placed = poses.copy()
    placed[:, :2] -= forward_kinematics(poses).positions[:, FEET, :2].mean(axis=1)
    return placed


def moved_to(poses: Array, position: Array, heading: float) -> Array:
    """Poses (T, 36) moved over the floor, so that the first has this place and heading."""
    turn = rotations.from_yaw(heading - rotations.twist(poses[0, 3:7]))
    placed = poses.astype(float)
    placed[:, :3] = rotations.rotate(turn, poses[:, :3] - poses[0, :3] * (1, 1, 0))
    placed[:, :2] += position[:2]
    placed[:, 3:7] = rotations.multiply(turn, poses[:, 3:7])
    return placed
