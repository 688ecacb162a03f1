"""Inverse kinematics for the legs of many poses at once."""

import numpy as np

from bfm_core import robot, rotations
from bfm_core.arrays import Array
from bfm_core.robot.kinematics import FEET, JOINT_AXES, forward_kinematics

ANKLE_HEIGHT = 0.035  # m, of the ankle-roll link above a flat sole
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
        normal = jacobian @ jacobian.swapaxes(-1, -2) + 2e-4 * np.eye(6)
        step = np.linalg.solve(normal, jacobian @ error[..., None]).reshape(-1, 12)
        angles = qpos[:, 7:19] + np.clip(step, -0.6, 0.6)
        qpos[:, 7:19] = np.clip(angles, lower, robot.UPPER[robot.LEGS])
    return qpos
