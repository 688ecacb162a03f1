"""More motions than were captured. The teacher can label anything near a real motion, and the
student only learns to follow the kinds of reference that it has met."""

import numpy as np
from scipy.interpolate import CubicSpline

from bfm_core import Motion, robot, rotations
from bfm_core.arrays import Array
from bfm_core.robot.colliders import collider_heights
from bfm_core.robot.kinematics import forward_kinematics

_EXCERPT_SECONDS = 6.0
_FLOOR_HEIGHT = 0.4  # m: a pelvis below this is not held up by the feet alone
_WANDER = robot.per_joint(0.45, hip=0.13, hip_yaw=0.2, knee=0.15, ankle=0.1, waist=0.18)  # rad
_DUCKING_SHARE = 0.4
_SQUAT = robot.per_joint(0.0, hip_pitch=-1.6, knee=1.8, ankle_pitch=-0.6)
_BOW = robot.per_joint(0.0, hip_pitch=-1.2, ankle_pitch=0.2)


def is_on_floor(qpos: Array) -> Array:
    return qpos[..., 2] < _FLOOR_HEIGHT


def _smooth_noise(frames: int, size: int, rng: np.random.Generator) -> Array:
    spacing = rng.uniform(0.3, 1.2) * robot.CONTROL_RATE
    knots = rng.normal(size=(int(frames / spacing) + 3, size))
    return CubicSpline(np.arange(len(knots)) * spacing, knots)(np.arange(frames))


def _clearance(qpos: Array) -> Array:
    return collider_heights(forward_kinematics(qpos)).min(axis=-1)


def _ducked(qpos: Array, rng: np.random.Generator) -> Array:
    """Standing poses that now and then bend the knees, bow, or both."""
    squat, bow = np.maximum(_smooth_noise(len(qpos), 2, rng), 0.0).T[..., None] * rng.random(
        (2, 1, 1)
    )
    standing = np.interp(qpos[:, 2:3], [0.5, 0.7], [0.0, 1.0])
    squat, bow = standing * np.minimum(0.6 * squat, 0.8), standing * np.minimum(0.6 * bow, 0.9)
    ducked = qpos.copy()
    ducked[:, 7:] += squat * _SQUAT + bow * _BOW
    pitch = rotations.from_rotvec((0.4 * squat + bow) * [0, 1, 0])
    ducked[:, 3:7] = rotations.multiply(qpos[:, 3:7], pitch)
    return ducked


def varied(motion: Motion, rng: np.random.Generator) -> Motion:
    """An excerpt at another speed, perhaps backwards or ducking, with joints and lean wandering."""
    on_floor = is_on_floor(motion.qpos).any()
    speed = rng.uniform(0.9, 1.9 if on_floor else 1.3)
    span = min(_EXCERPT_SECONDS * speed, motion.duration)
    times = rng.uniform(0, motion.duration - span) + np.arange(0, span, speed / robot.CONTROL_RATE)
    qpos = motion.at(times[::-1] if rng.random() < (0.4 if on_floor else 0.15) else times)
    clearance = _clearance(qpos)
    if rng.random() < _DUCKING_SHARE:
        qpos = _ducked(qpos, rng)

    freedom = np.interp(qpos[:, 2:3], [0.3, 0.6], [2.5, 1.0])  # lying, nothing has to balance
    noise = rng.uniform(0.2, 1.0) * _smooth_noise(len(qpos), 3 + robot.NUM_JOINTS, rng)
    wander = np.minimum(freedom * _WANDER, _WANDER.max())
    qpos[:, 7:] = np.clip(qpos[:, 7:] + wander * noise[:, 3:], robot.LOWER, robot.UPPER)
    lean = rotations.from_rotvec(0.05 * freedom**2 * noise[:, :3])
    qpos[:, 3:7] = rotations.multiply(qpos[:, 3:7], lean)
    qpos[:, 2] += clearance - _clearance(qpos)
    return Motion(qpos, robot.CONTROL_RATE)
