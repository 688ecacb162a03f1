"""References on the floor, which capture nearly lacks: resting poses and falls."""

import numpy as np
from scipy.spatial import ConvexHull

from bfm_core import Motion, robot, rotations
from bfm_core.arrays import Array
from bfm_core.robot.colliders import RADII, collider_ends, grounded
from bfm_core.robot.kinematics import FEET, forward_kinematics
from bfm_core.robot.mass import centre_of_mass
from bfm_core.simulation import SimulatedRobot

_LEFT_LEG_RANGE = ((-2.5, -0.1, -0.5, 0.3, -0.87, -0.2), (0.1, 0.8, 0.8, 2.87, 0.5, 0.2))
_LEFT_ARM_RANGE = ((-1.8, 0.15, -0.8, 0.0, -0.8, -0.4, -0.4), (1.2, 0.9, 0.8, 1.5, 0.8, 0.4, 0.4))
_WAIST_RANGE = ((-0.5, -0.3, -0.1), (0.5, 0.3, 0.5))


def resting_poses(count: int, rng: np.random.Generator) -> Array:
    """Random folded bodies, each on a side that it would stay on: sitting, kneeling, on all fours.

    A body rests on any face of its convex hull that has its centre of mass above it.
    """
    qpos = np.tile(robot.stand_qpos(), (count, 1))
    joints = qpos[:, 7:]
    for limb, bounds in ((robot.LEFT_LEG, _LEFT_LEG_RANGE), (robot.LEFT_ARM, _LEFT_ARM_RANGE)):
        lowest, highest = np.array(bounds)
        left, right = rng.uniform(lowest, highest, (2, count, len(lowest)))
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
    return qpos[(qpos[:, 2] < 0.27) | planted.any(axis=1) & (qpos[:, 2] < 0.47)]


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
