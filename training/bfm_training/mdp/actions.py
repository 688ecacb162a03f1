"""Action terms: what the arguments of `VecEnv.step` mean."""

import torch
from torch import Tensor

from bfm_training.env.vec_env import VecEnv


def joint_targets(env: VecEnv, targets: Tensor, cadence: Tensor | float = 0.0) -> None:
    """Targets (N, 29) in radians, and each clock's rate (N,) in strides a second."""
    env.actuate(targets, cadence)


def latents(env: VecEnv, sequence: Tensor) -> None:
    """The frozen policy follows (N, steps, latent). Leaves `poses` (N, steps, 36) in memory."""
    assert env.policy
    poses = []
    for z in sequence.unbind(1):
        targets, cadence = env.policy(env.proprio, z)
        env.actuate(targets, cadence[:, 0])
        poses.append(env.state.qpos)
    env.memory |= {"poses": torch.stack(poses, dim=1), "z": z}


def shared_targets(env: VecEnv, targets: Tensor, cadence: Tensor | float = 0.0) -> None:
    """As `joint_targets`, but every other robot is told of any overrides, as by `Policy.follow`."""
    if (overrides := env.memory.get("overrides")) is not None:
        is_told = (env.robots.all_env_ids % 2 == 0)[:, None]
        targets = overrides.where(is_told & (overrides != 0), targets)
    env.actuate(targets, cadence)
