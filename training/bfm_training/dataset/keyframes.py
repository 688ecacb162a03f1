"""A motion through a few poses, which rests on the floor throughout and does not skate."""

import numpy as np
from scipy.interpolate import PchipInterpolator

from bfm_core import robot, rotations
from bfm_core.arrays import Array
from bfm_core.motion import Motion
from bfm_core.robot.colliders import RADII, collider_ends
from bfm_core.robot.kinematics import forward_kinematics
from bfm_motion import signals

# A keyframe: seconds since the last one, the pelvis's pitch and then its turn about the spine,
# and these joints on the left, which the right mirrors. All angles are in radians.
JOINTS = (
    *("hip_pitch", "hip_roll", "hip_yaw", "knee", "ankle_pitch", "waist_pitch"),
    *("shoulder_pitch", "shoulder_roll", "shoulder_yaw", "elbow"),
)
_LEFT = [next(i for i, name in enumerate(robot.JOINT_NAMES) if part in name) for part in JOINTS]
_BEARING_HEIGHT = 0.02  # m


def standing_keyframe(seconds: float) -> list[float]:
    """The quiet stand, reached or held in this time."""
    return [seconds, 0.0, 0.0, *robot.STAND_POSE[_LEFT]]


def motion_through(keyframes: Array) -> Motion:
    """A smooth motion at the control rate through keyframes (K, 13)."""
    times = np.cumsum(keyframes[:, 0])
    grid = np.arange(round(times[-1] * robot.CONTROL_RATE) + 1) / robot.CONTROL_RATE
    values = PchipInterpolator(times, keyframes[:, 1:])(np.minimum(grid, times[-1]))
    left = np.zeros((len(grid), robot.NUM_JOINTS))
    left[:, _LEFT] = values[:, 2:]
    angles = np.where(left == 0, robot.mirror_joints(left), left)
    pitch = rotations.from_rotvec(values[:, :1] * [0, 1, 0])
    quat = rotations.multiply(pitch, rotations.from_yaw(values[:, 1]))
    qpos = np.hstack([np.zeros((len(grid), 3)), quat, np.clip(angles, robot.LOWER, robot.UPPER)])
    qpos[:, :3] = _root_path(qpos)
    return Motion(qpos, robot.CONTROL_RATE)


def _root_path(qpos: Array) -> Array:
    """Where the pelvis must go for the lowest parts of the body to stay put on the floor."""
    ends = collider_ends(forward_kinematics(qpos))
    heights = ends[..., 2] - RADII[:, None]
    lowest = heights.min(axis=(1, 2))
    bearing = np.exp((lowest[:, None, None] - heights) / _BEARING_HEIGHT)
    bearing /= bearing.sum(axis=(1, 2), keepdims=True)
    steps = np.einsum(
        "tce,tcex->tx", bearing, np.diff(ends[..., :2], axis=0, prepend=ends[:1, ..., :2])
    )
    height = np.maximum(signals.smoothed(-lowest, 1.5), -lowest - 0.005)
    return np.column_stack([-np.cumsum(signals.blurred(steps, 2.0), axis=0), height])
