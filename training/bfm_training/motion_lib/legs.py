"""Inverse kinematics for the legs of many poses at once."""

import numpy as np

from bfm_core import robot, rotations
from bfm_core.arrays import Array
from bfm_core.robot.colliders import grounded
from bfm_core.robot.ik import damped_step
from bfm_core.robot.kinematics import FEET, JOINT_AXES, forward_kinematics
from bfm_core.robot.mass import centre_of_mass

_BALANCE_POINT = 0.025  # m ahead of the ankles, where standing takes little ankle torque
_TURN_WEIGHT = 0.1  # m that one radian of foot orientation is worth
_STRAIGHTEST_KNEE = 0.15  # rad; nearer the singularity the joint speeds spike


def place_feet(qpos: Array, positions: Array, quats: Array, iterations: int = 5) -> Array:
    """Poses (N, 36) with the legs bent to put the ankles at (N, 2, 3) and (N, 2, 4)."""
    qpos = qpos.copy()
    lower = np.maximum(robot.LOWER, robot.per_joint(-np.inf, knee=_STRAIGHTEST_KNEE))[robot.LEGS]
    wanted = rotations.to_matrix(quats)
    for _ in range(iterations):
        poses = forward_kinematics(qpos)
        feet = poses.positions[:, FEET]
        columns = (poses.rotations[:, FEET].swapaxes(-1, -2), wanted.swapaxes(-1, -2))
        turn = 0.5 * np.cross(*columns).sum(axis=-2)
        error = np.concatenate([positions - feet, _TURN_WEIGHT * turn], axis=-1)

        axes = (poses.rotations[:, 1:13] @ JOINT_AXES[robot.LEGS, :, None]).reshape(-1, 2, 6, 3)
        levers = feet[:, :, None] - poses.positions[:, 1:13].reshape(-1, 2, 6, 3)
        jacobian = np.concatenate([np.cross(axes, levers), _TURN_WEIGHT * axes], axis=-1)
        normal, descent = jacobian @ jacobian.swapaxes(-1, -2), jacobian @ error[..., None]
        step = damped_step(normal, descent[..., 0], 2e-4).reshape(-1, 12)
        angles = qpos[:, 7:19] + np.clip(step, -0.6, 0.6)
        qpos[:, 7:19] = np.clip(angles, lower, robot.UPPER[robot.LEGS])
    return qpos


def balanced(qpos: Array, positions: Array, quats: Array) -> Array:
    """Likewise for feet on the floor around the origin, with the pelvis moved to stand on them."""
    for _ in range(4):
        qpos = place_feet(qpos, positions, quats, iterations=3)
        qpos[:, :2] += [_BALANCE_POINT, 0] - centre_of_mass(forward_kinematics(qpos))[:, :2]
    return grounded(place_feet(qpos, positions, quats, iterations=3))
