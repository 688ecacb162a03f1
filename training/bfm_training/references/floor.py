"""References on the floor, which capture nearly lacks: resting poses, ways up and down, falls."""

import numpy as np
from scipy.spatial import ConvexHull

from bfm_core import Motion, robot, rotations
from bfm_core.arrays import Array
from bfm_core.motion.motion import interpolate_poses
from bfm_core.robot.colliders import RADII, collider_ends, grounded
from bfm_core.robot.kinematics import FEET, forward_kinematics
from bfm_core.robot.mass import centre_of_mass
from bfm_core.simulation import SimulatedRobot

_LEFT_LEG_RANGE = ((-2.5, -0.1, -0.5, 0.3, -0.87, -0.2), (0.1, 0.8, 0.8, 2.87, 0.5, 0.2))
_LEFT_ARM_RANGE = ((-1.8, 0.15, -0.8, 0.0, -0.8, -0.4, -0.4), (1.2, 0.9, 0.8, 1.5, 0.8, 0.4, 0.4))
_WAIST_RANGE = ((-0.5, -0.3, -0.1), (0.5, 0.3, 0.5))
_LEVELS = (0.13, 0.19, 0.29, 0.37, 0.47, 0.65)  # m: pelvis heights between lying and standing


def resting_poses(count: int, rng: np.random.Generator) -> Array:
    """Random folded bodies, each on a side that it would stay on: sitting, kneeling, on all fours.

    A body rests on any face of its convex hull that has its centre of mass above it.
    """
    qpos = np.tile(robot.stand_qpos(), (count, 1))
    joints = qpos[:, 7:]
    for limb, bounds in ((robot.LEFT_LEG, _LEFT_LEG_RANGE), (robot.LEFT_ARM, _LEFT_ARM_RANGE)):
        left, right = rng.uniform(*bounds, (2, count, len(bounds[0])))
        joints[:, limb] = left + rng.random((count, 1)) * (right - left)
        joints[:] = robot.mirror_joints(joints)
        joints[:, limb] = left
    joints[:, robot.WAIST] = rng.uniform(*_WAIST_RANGE, (count, 3))

    bodies = forward_kinematics(qpos)
    ends = collider_ends(bodies) - centre_of_mass(bodies)[:, None, None]
    surface = ends * (1 + RADII[:, None, None] / np.linalg.norm(ends, axis=-1, keepdims=True))
    for pose, points in zip(qpos, surface.reshape(count, -1, 3), strict=True):
        planes = ConvexHull(points).equations
        beneath = -planes[:, :3] * planes[:, 3:]
        stable = (beneath @ planes[:, :3].T + planes[:, 3]).max(axis=1) < 1e-6
        downs = planes[stable, :3]
        down = downs[np.argmin(downs[:, 2] + 0.5 * rng.random(len(downs)))]  # head up, mostly
        pose[3:7] = rotations.normalize(np.array([1 - down[2], -down[1], down[0], 0.0]))
    return _within_reach_of_standing(grounded(qpos))


def _within_reach_of_standing(qpos: Array) -> Array:
    """Keeps the poses that are low, and the higher ones that have a sole down under the body."""
    bodies = forward_kinematics(qpos)
    feet = bodies.positions[:, FEET]
    near = np.linalg.norm(feet - centre_of_mass(bodies)[:, None], axis=-1) < 0.45
    planted = near & (feet[..., 2] < 0.09) & (bodies.rotations[:, FEET, 2, 2] > 0.6)
    return qpos[(qpos[:, 2] < 0.27) | planted.any(axis=1) & (qpos[:, 2] < _LEVELS[-2])]


def routine(poses: Array, rng: np.random.Generator) -> Motion:
    """Rises from lying to standing through some of the poses (N, 36), or sinks the other way."""
    levels = np.digitize(poses[:, 2], _LEVELS)
    key, frames = poses[rng.choice(np.flatnonzero(levels == levels.min()))], []
    for level in np.unique(levels):
        following, gap = _nearest(key, poses[rng.choice(np.flatnonzero(levels == level), 40)], rng)
        steps = round((0.3 + rng.uniform(0.25, 0.6) * gap) * robot.CONTROL_RATE)
        even = np.linspace(0, 1, steps, endpoint=False)
        eased = even - 0.7 * np.sin(2 * np.pi * even) / (2 * np.pi)
        frames.append(interpolate_poses(*np.repeat([[key], [following]], steps, axis=1), eased))
        key = following
    qpos = grounded(np.concatenate([*frames, np.tile(key, (30, 1))]))
    _keep_support_still(qpos)
    return Motion(qpos[::-1] if rng.random() < 0.25 else qpos, robot.CONTROL_RATE)


def _nearest(key: Array, options: Array, rng: np.random.Generator) -> tuple[Array, float]:
    """The option most like the key, turned to its heading, and how far off it is in radians."""
    turn = rotations.twist(key[3:7]) - rotations.twist(options[:, 3:7]) + rng.normal(0, 0.25)
    options[:, 3:7] = rotations.multiply(rotations.from_yaw(turn), options[:, 3:7])
    tipping = rotations.gravity(options[:, 3:7]) - rotations.gravity(key[3:7])
    gaps = np.linalg.norm(tipping, axis=1) + 2 * np.abs(options - key)[:, 7:19].mean(axis=1)
    return options[gaps.argmin()], float(gaps.min())


def _keep_support_still(qpos: Array) -> None:
    """Moves the pelvis along the floor so that the lowest parts slide as little as they can."""
    qpos[:, :2] = 0.0
    ends = collider_ends(forward_kinematics(qpos))
    load = np.exp(-(ends[1:, ..., 2:] - RADII[:, None, None]) / 0.03)
    slide = (np.diff(ends[..., :2], axis=0) * load).sum(axis=(1, 2)) / load.sum(axis=(1, 2))
    qpos[1:, :2] = -np.cumsum(slide, axis=0)


def fall(start: Array, end: Array, rng: np.random.Generator) -> Motion:
    """A simulated fall: shoved out of one pose, while the joints move to those of another."""
    simulated = SimulatedRobot()
    simulated.reset(start)
    simulated.push(rng.normal(0, 0.8, 2))
    frames = []
    for share in np.minimum(np.arange(110) / rng.uniform(25, 70), 1.0):
        simulated.step(start[7:] + share * (end[7:] - start[7:]))
        frames.append(simulated.qpos)
    return Motion(frames, robot.CONTROL_RATE)
