"""Runs a trained policy on given latents, undisturbed, to see what it really does."""

from collections.abc import Callable
from contextlib import closing
from typing import Protocol

import numpy as np
import torch
from torch import Tensor

from bfm_core.arrays import Array
from bfm_core.model.features import state_features
from bfm_core.robot import RobotSpec
from bfm_training.env.randomisation import NOMINAL, Randomisation
from bfm_training.env.task import TaskCfg, TermCfg
from bfm_training.env.vec_env import CommandTerm, VecEnv
from bfm_training.mdp import actions
from bfm_training.mirror import VELOCITY_FEATURES
from bfm_training.sim.tables import as_array

Encode = Callable[[Array], Array]  # from features to latents


class BundledPolicy(Protocol):
    """A policy as a bundle holds it: from an observation and a latent to targets and a cadence."""

    history_lags: tuple[int, ...]
    is_clocked: bool  # if not, its clock must stay at zero, as it did in training

    def __call__(self, observation: Tensor, z: Tensor) -> tuple[Tensor, Tensor]: ...


@torch.no_grad()
def follow_latents(
    actor: BundledPolicy,
    robot_spec: RobotSpec,
    latents: Tensor,
    recorded: range,
    seed: int,
    randomisation: Randomisation = NOMINAL,
) -> tuple[Array, Array]:
    """Each robot starts standing, in MuJoCo, and follows its row of (robots, steps, latent).

    The last latent is held. Returns qpos (robots, len(recorded), 36) and qvel after those steps.
    """
    task = TaskCfg(
        "latents",
        TermCfg(CommandTerm),
        TermCfg(actions.latents),
        randomisation=randomisation,
        robot=robot_spec,
        history_lags=actor.history_lags,
    )
    states = []
    with closing(VecEnv(task, len(latents), policy=actor, device=latents.device, seed=seed)) as env:
        env.history.phase = env.rng.uniform(0, 1, env.count) * actor.is_clocked
        for step in range(recorded.stop):
            env.step(latents[:, min(step, latents.shape[1] - 1), None])
            if step in recorded:
                states.append((as_array(env.state.qpos), as_array(env.state.qvel)))
    qpos, qvel = (np.stack(part, axis=1) for part in zip(*states, strict=True))
    return qpos, qvel


def mean_velocities(qpos: Array, qvel: Array) -> Array:
    """Each run's mean vx, vy and yaw rate."""
    runs = zip(qpos, qvel, strict=True)
    return np.array([state_features(*run)[:, VELOCITY_FEATURES].mean(axis=0) for run in runs])
