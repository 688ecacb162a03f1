"""How unlike a real G1 motion a reading of a file is. A wrong order scores high."""

import numpy as np

from bfm_core import robot
from bfm_core.arrays import Array
from bfm_core.robot.colliders import collider_ends, collider_heights, sole_heights
from bfm_core.robot.kinematics import FEET, forward_kinematics
from bfm_motion.ik.contacts import self_overlaps

SOUND_JOINTS = 0.05  # the `joint_misfit` of a real motion is under this
_SAMPLES = 150
_PAIR_SECONDS = 0.1


def sample_frames(count: int, fps: float) -> Array:
    """Frame numbers (2, N) spread over a clip, each with one a moment later."""
    gap = min(max(round(_PAIR_SECONDS * fps), 1), count - 1)
    first = np.unique(np.linspace(0, count - 1 - gap, _SAMPLES).astype(int))
    return np.stack([first, first + gap])


def joint_misfit(qpos: Array) -> float:
    """For poses (N, 36): 0 when within the joint limits and no limb passes through another."""
    angles = qpos[:, 7:]
    past_limits = np.clip(np.maximum(robot.LOWER - angles, angles - robot.UPPER) - 0.02, 0, 0.3)
    depths = self_overlaps(collider_ends(forward_kinematics(qpos))).depths
    return float(past_limits.sum() + 2 * depths.sum()) / len(qpos)


def asymmetry(qpos: Array) -> float:
    """How far (rad) the mean of poses (N, 36) is from its mirror image, over all joints."""
    mean = qpos[:, 7:].mean(axis=0)
    return float(np.abs(mean - robot.mirror_joints(mean)).mean())


def stance_misfit(pairs: Array) -> float:
    """For poses (2, N, 36): 0 when the body rests on a level floor, on a flat, still foot."""
    poses = forward_kinematics(pairs)
    lowest = collider_heights(poses)[0].min(axis=1)
    level = np.median(lowest)
    off_floor = np.minimum(np.abs(lowest - level), 0.1).mean() + min(abs(level), 0.1) / 2
    sole_up = poses.rotations[0][:, FEET, 2, 2]
    standing = sole_heights(poses)[0].min(axis=1) < lowest + 0.03
    tilt = np.where(standing, np.minimum(np.arccos(np.clip(sole_up.max(axis=1), -1, 1)), 0.5), 0.5)
    steps = np.linalg.norm(np.diff(poses.positions[:, :, FEET, :2], axis=0)[0], axis=-1)
    slip = np.minimum(steps.min(axis=1), 0.3)
    upside_down = poses.rotations[0][:, 0, 2, 2] < -0.5
    return float(5 * off_floor + tilt.mean() + 3 * slip.mean() + upside_down.mean())


def body_misfit(qpos: Array, bodies: Array) -> float:
    """Mean distance (m) from each link of poses (N, 36) to the nearest stored body (N, B, 3)."""
    links = forward_kinematics(qpos).positions
    return float(np.linalg.norm(links[:, :, None] - bodies[:, None], axis=-1).min(axis=2).mean())
