"""Figures of one episode."""

import numpy as np

from bfm_core import robot, rotations
from bfm_core.arrays import Array
from bfm_core.robot.colliders import sole_heights
from bfm_core.robot.kinematics import forward_kinematics

CONTACT_HEIGHT = 0.02  # m below which a sole counts as planted


def joint_error(qpos: Array, reference: Array) -> float:
    """Mean absolute difference over joints and frames, in radians."""
    return float(np.abs(qpos[..., 7:] - reference[..., 7:]).mean())


def contact_agreement(qpos: Array, reference: Array) -> float:
    """The share of frames and feet in which both are planted, or both lifted."""
    actual, wanted = (sole_heights(forward_kinematics(poses)) for poses in (qpos, reference))
    return float(np.mean((actual < CONTACT_HEIGHT) == (wanted < CONTACT_HEIGHT)))


def jerk(qpos: Array) -> float | None:
    """RMS of the joint angles' third derivative, in rad/s^3."""
    third = np.diff(qpos[:, 7:], 3, axis=0) * robot.CONTROL_RATE**3
    return float(np.sqrt(np.mean(third**2))) if len(third) else None


def mean_velocity(qpos: Array) -> Array:
    """The pelvis's mean forward and leftward speed in its heading frame, and its mean yaw rate."""
    heading = np.unwrap(rotations.yaw(qpos[:, 3:7]))
    midway = rotations.from_yaw((heading[1:] + heading[:-1]) / 2)
    travel = rotations.rotate_inverse(midway, np.diff(qpos[:, :3], axis=0)).mean(axis=0)
    return np.array([travel[0], travel[1], np.diff(heading).mean()]) * robot.CONTROL_RATE
