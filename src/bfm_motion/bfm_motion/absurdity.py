"""Measures that no real motion exceeds for long. A misread file does, and cannot be repaired."""

import numpy as np
from scipy import ndimage

from bfm_core import robot
from bfm_core.arrays import Array
from bfm_core.robot.colliders import RADII, collider_ends
from bfm_core.robot.kinematics import BodyPoses
from bfm_core.robot.mass import centre_of_mass
from bfm_motion import signals

_SECONDS = 1.0  # for which each measure must last
_SUPPORT_HEIGHT = 0.1  # m over the body's lowest point, within which a part may bear weight
_DIRECTIONS = np.array([[np.cos(a), np.sin(a)] for a in np.arange(16) * np.pi / 8])
_HIP_YAWS = [7 + robot.JOINT_NAMES.index(f"{side}_hip_yaw_joint") for side in ("left", "right")]


def off_balance(poses: BodyPoses, fps: float) -> Array:
    """How far (T,), in m, the zero-moment point lies outside of what touches the floor."""
    ends = collider_ends(poses).reshape(len(poses.positions), -1, 3)
    heights = ends[..., 2] - np.repeat(RADII, 2)
    lowest = heights.min(axis=1)
    centre = signals.smoothed(centre_of_mass(poses), 0.05 * fps)
    acceleration = np.zeros_like(centre)
    acceleration[1:-1] = np.diff(centre, 2, axis=0) * fps**2
    zmp = (centre - (centre[:, 2] - lowest)[:, None] / robot.GRAVITY * acceleration)[:, :2]
    low = heights < lowest[:, None] + _SUPPORT_HEIGHT
    # A body that falls one way for a step must push back in the next, so each way is averaged.
    beyond = [zmp @ way - np.where(low, ends[..., :2] @ way, -np.inf).max(1) for way in _DIRECTIONS]
    return _lasting(np.column_stack(beyond), fps).max(axis=1)


def leg_twist(qpos: Array, fps: float) -> Array:
    """How far (T,), in rad, the more turned leg is from facing forward."""
    return _lasting(np.abs(qpos[:, _HIP_YAWS]), fps).max(axis=1)


def _lasting(values: Array, fps: float) -> Array:
    return ndimage.uniform_filter1d(values, int(_SECONDS * fps) | 1, axis=0, mode="reflect")
