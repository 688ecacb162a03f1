"""Searches for many different ways up from the floor.

A path grows one move at a time, each to a random pose a little higher than the last. The teacher
tries every move in simulation, and only the paths that it could follow grow on.
"""

import numpy as np

from bfm_core import Motion, robot, rotations
from bfm_core.arrays import Array
from bfm_core.motion.motion import interpolate_poses
from bfm_core.robot.colliders import RADII, collider_ends, grounded
from bfm_core.robot.kinematics import forward_kinematics
from bfm_training.env.randomisation import NOMINAL
from bfm_training.env.robots import Robots
from bfm_training.sim.tables import as_array, as_tensor
from bfm_training.teachers import AnyTeacher

# The range of pelvis heights, in metres, at which each move ends.
_LOWEST = (0.0, 0.0, 0.14, 0.2, 0.27, 0.34, 0.45, 0.65)
_HIGHEST = (0.14, 0.18, 0.25, 0.32, 0.39, 0.48, 0.62, 1.0)
_MOVE_STEPS = 32
_OPTIONS = 60  # poses drawn for a move, of which the nearest is taken
_HEIGHT_ERROR, _TILT_ERROR = 0.09, 0.5  # m and rad that the teacher may end a move with


def ways_up(
    teacher: AnyTeacher, poses: Array, tries: int, rng: np.random.Generator
) -> list[Motion]:
    """Paths through some of the poses (N, 36). Those that came to a dead end are kept too."""
    levels = zip(_LOWEST, _HIGHEST, strict=True)
    pools = [poses[(low < poses[:, 2]) & (poses[:, 2] <= high)] for low, high in levels]
    paths = rng.choice(pools[0], tries)[:, None]
    robots = Robots(tries, randomisation=NOMINAL, seed=int(rng.integers(2**31)))
    robots.reset(robots.all_env_ids, as_tensor(paths[:, 0], "cpu"), robots.state.qvel)
    found = []
    for pool in filter(len, pools):
        moves = np.array([_move(path[-1], rng.choice(pool, _OPTIONS), rng) for path in paths])
        paths = np.concatenate([paths, moves], axis=1)
        followed = np.flatnonzero(_follow(teacher, robots, moves))
        if not len(followed):
            break
        found.append(paths[rng.permutation(followed)])
        parents = np.resize(followed, tries)
        paths = paths[parents]
        robots.reset(robots.all_env_ids, robots.state.qpos[parents], robots.state.qvel[parents])
    kept = [path for level in found[2:] for path in level[: tries // 8 + 1]]
    return [Motion(path, robot.CONTROL_RATE) for path in kept]


def _move(start: Array, options: Array, rng: np.random.Generator) -> Array:
    """Frames from a pose to the option that is most like it."""
    turn = rotations.twist(start[3:7]) - rotations.twist(options[:, 3:7]) + rng.normal(0, 0.3)
    options[:, 3:7] = rotations.multiply(rotations.from_yaw(turn), options[:, 3:7])
    tipping = rotations.gravity(options[:, 3:7]) - rotations.gravity(start[3:7])
    gaps = np.linalg.norm(tipping, axis=1) + 2 * np.abs(options - start)[:, 7:19].mean(axis=1)
    end = options[np.argmin(gaps + rng.exponential(0.5, len(gaps)))]

    even = np.linspace(0, 1, _MOVE_STEPS + 1)
    eased = even - 0.7 * np.sin(2 * np.pi * even) / (2 * np.pi)
    starts, ends = np.repeat([[start], [end]], len(even), axis=1)
    qpos = grounded(interpolate_poses(starts, ends, eased))

    # The pelvis travels so that the parts on the floor slide as little as they can.
    qpos[:, :2] = 0.0
    ends = collider_ends(forward_kinematics(qpos))
    load = np.exp(-(ends[1:, ..., 2:] - RADII[:, None, None]) / 0.03)
    slide = (np.diff(ends[..., :2], axis=0) * load).sum(axis=(1, 2)) / load.sum(axis=(1, 2))
    qpos[1:, :2] = start[:2] - np.cumsum(slide, axis=0)
    return qpos[1:]


def _follow(teacher: AnyTeacher, robots: Robots, moves: Array) -> Array:
    """Runs one move on each robot, and says which ended near their last frame."""
    cues = np.array([teacher.reference(move, Motion(move).qvel) for move in moves])
    action = np.zeros((len(moves), robot.NUM_JOINTS))
    for step in range(_MOVE_STEPS):
        targets, action = teacher.step(cues[:, step], robots.sense().on_host(), action)
        robots.step(as_tensor(targets, "cpu"))
    reached, wanted = as_array(robots.state.qpos), moves[:, -1]
    tipped = rotations.gravity(reached[:, 3:7]) - rotations.gravity(wanted[:, 3:7])
    sunk = reached[:, 2] - wanted[:, 2]
    return (np.linalg.norm(tipped, axis=1) < _TILT_ERROR) & (np.abs(sunk) < _HEIGHT_ERROR)
