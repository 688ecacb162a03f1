"""Figures of one episode."""

import numpy as np

from bfm_core import robot, rotations
from bfm_core.arrays import Array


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
