"""Events. Those of a reset alter the start states, (K, ...) with the objects', in place."""

import math

import numpy as np
import torch
from torch import Tensor

from bfm_core import robot
from bfm_core.motion.following import FASTEST_START
from bfm_core.robot.kinematics import BODY_NAMES
from bfm_training.bounds import Amount, Count, Range, Share
from bfm_training.env.env_ids import EnvIds
from bfm_training.env.vec_env import VecEnv
from bfm_training.motion_lib.variety import upper_body_poses
from bfm_training.sim import quaternions
from bfm_training.sim.tables import LOWER, UPPER, Table

_DROP_HEIGHT = 0.5  # m, of the pelvis of a robot that starts on its side
_ARMS = Table(np.arange(robot.NUM_JOINTS) >= robot.ARMS.start)
_ARM_POSES = Table(upper_body_poses(256, np.random.default_rng(0))[0])
_ARM_STEP = 0.05  # rad in a control step
_X, _, _Z = map(Table, np.eye(3))


def push(env: VecEnv, *, interval: Amount, speed: Range, spin: Amount = 0.0) -> None:
    """Once in `interval` steps on average, by `speed` m/s and up to `spin` rad/s."""
    scale = env.command.push_scale
    if ids := EnvIds(env.rng.chance(1 / max(interval, 1), env.count) & (scale > 0)):
        env.robots.push(ids, env.rng.uniform(*speed, ids.count) * ids.take(scale), spin)


def blow(env: VecEnv, *, interval: Amount, force: Range, steps: Count = 4) -> None:
    """Once in `interval` steps on average, `force` N on a random link, in a level direction."""
    rng, count, memory = env.rng, env.count, env.memory
    scale, links = env.command.push_scale, torch.arange(len(BODY_NAMES), device=env.device)
    begins = rng.chance(1 / max(interval, 1), count) & (scale > 0)
    left = (memory.get("blow steps", env.episode_length * 0) - 1).masked_fill(begins, steps)
    size = (scale * rng.uniform(*force, count))[:, None] * _X.on(env.device)
    force_vector = quaternions.yawed(size, rng.uniform(0, 2 * math.pi, count))
    new = (links == rng.integers(0, len(links), count)[:, None])[..., None] * force_vector[:, None]
    forces = new.where(begins[:, None, None], memory.get("forces", 0.0))
    memory["blow steps"], memory["forces"] = left, forces * (left > 0)[:, None, None]


def take_arms(env: VecEnv, *, share: Share, interval: Amount = 200) -> None:
    """Someone else drives the arms of a `share` of the robots that walk or stand.

    About once in `interval` steps, and at a reset, they choose a pose to go to or let go.
    """
    rng, count, memory, poses = env.rng, env.count, env.memory, _ARM_POSES.on(env.device)
    due = rng.chance(1 / max(interval, 1), count) | (env.episode_length == 0)
    drawn = rng.integers(1, len(poses), count) * rng.chance(share, count)
    memory["arm pose"] = chosen = drawn.where(due, memory.get("arm pose", 0))
    taken = ((chosen > 0) & env.command.can_spare_arms)[:, None] & _ARMS.on(env.device)
    last = memory.get("overrides", 0 * env.state.q)
    last = last.where(last != 0, env.state.q)
    goals = poses[chosen] + 1e-6  # 0 would mean no override
    memory["overrides"] = (last + (goals - last).clamp(-_ARM_STEP, _ARM_STEP)) * taken


def perturb_joints(env: VecEnv, qpos: Tensor, qvel: Tensor, *, std: Amount) -> None:
    """By `std` rad, within their ranges. No glitch in a reference's speeds is kept."""
    angles = qpos[:, 7 : robot.QPOS_SIZE]
    angles += std * env.rng.normal(*angles.shape)
    angles.clamp_(LOWER.on(env.device), UPPER.on(env.device))
    qvel.clamp_(-FASTEST_START, FASTEST_START)


def drop_on_side(env: VecEnv, qpos: Tensor, qvel: Tensor, *, share: Share) -> None:
    dropped, left = env.rng.chance(share, len(qpos)), env.rng.chance(0.5, len(qpos))
    roll = (dropped * (left.float() - 0.5) * math.pi)[:, None] * _X.on(env.device)
    qpos[:, 2] = qpos[:, 2].masked_fill(dropped, _DROP_HEIGHT)
    qpos[:, 3:7] = quaternions.multiply(quaternions.from_rotvec(roll), qpos[:, 3:7])


def move_to_spawn(
    env: VecEnv, qpos: Tensor, qvel: Tensor, *, scatter: Amount = 0.0, askew: Amount = 0.0
) -> None:
    """To one of the world's spawns, within `scatter` m and `askew` rad of it."""
    chosen = env.rng.integers(0, len(env.robots.ground.spawns), len(qpos))
    place(env, qpos, qvel, chosen, scatter, askew)


def place(
    env: VecEnv, qpos: Tensor, qvel: Tensor, chosen: Tensor, scatter: float, askew: float
) -> None:
    """As `move_to_spawn`, given the index (K,) of each robot's."""
    ground, rng, count = env.robots.ground, env.rng, len(qpos)
    spawns = ground.spawns[chosen]
    turn = spawns[:, 2] + rng.uniform(-askew, askew, count) - quaternions.twist(qpos[:, 3:7])
    qpos[:, :2] = spawns[:, :2] + rng.uniform(-scatter, scatter, count, 2)
    qpos[:, 2] += ground.heights(qpos[:, 0], qpos[:, 1])
    yaw = quaternions.from_rotvec(turn[:, None] * _Z.on(env.device))
    qpos[:, 3:7] = quaternions.multiply(yaw, qpos[:, 3:7])
    qvel[:, :3] = quaternions.yawed(qvel[:, :3], turn)


def scatter_objects(env: VecEnv, qpos: Tensor, qvel: Tensor, *, distance: Amount) -> None:
    """Along the floor, by up to `distance` m on each axis."""
    places = qpos[:, robot.QPOS_SIZE :].unflatten(1, (-1, 7))[..., :2]
    places += env.rng.uniform(-distance, distance, *places.shape)
