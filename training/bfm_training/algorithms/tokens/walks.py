"""Walks of the policy's own, under commands that wander. Motion capture has few steady turns."""

from contextlib import closing

import numpy as np
import torch

from bfm_core import Motion, robot
from bfm_core.generative.tokens.layout import FRAME_RATE, FRAME_STEPS
from bfm_training.algorithms.frozen import FrozenModel
from bfm_training.algorithms.tokens.frozen_policy_env import FrozenPolicyEnv
from bfm_training.dataset.clips import Clip
from bfm_training.env.randomisation import EXACT
from bfm_training.env.robots import Robots
from bfm_training.sim.tables import as_array, as_tensor

_KNOT_SECONDS = 2.0


def strolls(base: FrozenModel, count: int, seconds: float, seed: int) -> list[Clip]:
    """In MuJoCo. Most go forward in curves; every fourth also goes backward and sideways."""
    rng, times = np.random.default_rng(seed), np.arange(0, seconds, 1 / FRAME_RATE)
    knots = np.arange(0, seconds + _KNOT_SECONDS, _KNOT_SECONDS)
    commands = rng.uniform([0.0, -0.1, -1.3], [1.2, 0.1, 1.3], (count, len(knots), 3))
    commands[::4] = rng.uniform([-0.7, -0.5, -0.6], [0.2, 0.5, 0.6], commands[::4].shape)
    latents = np.array(
        [
            [base.model.velocity(*(np.interp(at, knots, axis) for axis in each.T)) for at in times]
            for each in commands
        ]
    )
    device = base.actor.feature_mean.device
    with closing(Robots(count, device=device, randomisation=EXACT, seed=seed)) as robots:
        env = FrozenPolicyEnv(robots, base.actor)
        frames = as_tensor(latents, device)[:, :, None].expand(-1, -1, FRAME_STEPS, -1)
        poses = torch.cat([env.perform(frame) for frame in frames.unbind(1)], dim=1)
    return [
        Clip(f"stroll{index}", "walk", Motion(qpos, robot.CONTROL_RATE))
        for index, qpos in enumerate(as_array(poses))
    ]
