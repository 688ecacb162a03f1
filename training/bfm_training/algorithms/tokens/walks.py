"""Walks of the policy's own, under commands that wander. Motion capture has few steady turns."""

import numpy as np

from bfm_core import Motion, robot
from bfm_core.generative.tokens.layout import FRAME_RATE, FRAME_STEPS
from bfm_training.algorithms.frozen import FrozenModel
from bfm_training.dataset.clips import Clip
from bfm_training.env.randomisation import EXACT
from bfm_training.export.rollouts import follow_latents
from bfm_training.sim.tables import as_tensor

_KNOT_SECONDS = 2.0


def own_walks(base: FrozenModel, count: int, seconds: float, seed: int) -> list[Clip]:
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
    steps = as_tensor(latents, base.actor.feature_mean.device).repeat_interleave(FRAME_STEPS, dim=1)
    poses, _ = follow_latents(
        base.actor, base.model.robot_spec, steps, range(steps.shape[1]), seed, EXACT
    )
    return [
        Clip(f"walk{n}", "walk", Motion(qpos, robot.CONTROL_RATE)) for n, qpos in enumerate(poses)
    ]
