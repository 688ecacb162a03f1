"""Runs the trained policy on given latents, undisturbed, to see what it really does."""

from contextlib import closing

import numpy as np
import torch

from bfm_core.arrays import Array
from bfm_training.env.history import History
from bfm_training.env.randomisation import NOMINAL
from bfm_training.env.robots import Robots
from bfm_training.networks.actor import HISTORY_FADING, HISTORY_LAGS, Actor
from bfm_training.sim.tables import as_array, as_tensor


@torch.no_grad()
def hold_latents(
    actor: Actor, latents: Array, recorded: range, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Each robot starts standing, in MuJoCo, and gets its latent at once.

    Returns qpos (robots, len(recorded), 36) and qvel after the recorded control steps.
    """
    count, z = len(latents), as_tensor(latents, "cpu")
    history, poses, velocities = History(count, HISTORY_LAGS, HISTORY_FADING), [], []
    with closing(Robots(count, randomisation=NOMINAL, seed=int(rng.integers(2**31)))) as robots:
        history.phase = robots.random.uniform(0, 1, count)
        for step in range(recorded.stop):
            targets, cadence = actor(history.observe(*robots.sense()), z)
            robots.step(targets)
            history.advance(robots.targets, cadence[:, 0])
            if step in recorded:
                poses.append(as_array(robots.state.qpos))
                velocities.append(as_array(robots.state.qvel))
    return np.stack(poses, axis=1), np.stack(velocities, axis=1)
