"""Finds, for a grid of velocities, the latents at which the policy really walks that fast."""

from itertools import product

import numpy as np

from bfm_core.arrays import Array
from bfm_core.model.features import state_features
from bfm_training.export.rollouts import hold_latents
from bfm_training.networks.actor import VELOCITY_FEATURES, Actor
from bfm_training.networks.encoder import Encoder
from bfm_training.references.gaits import PHASES, GaitStyles, strides

VELOCITY_LIMITS = np.array([[-0.8, 1.6], [-0.5, 0.5], [-1.5, 1.5]])  # m/s, m/s, rad/s
_GRID = (13, 5, 7)
_MEASURED_STEPS = range(75, 275, 2)
_MIRROR = np.array([1, -1, -1])
_KERNEL_WIDTHS = np.array([0.45, 0.35, 1.2])  # over which the policy's error changes
_MAX_CORRECTION = 0.3


def gait_latents(encoder: Encoder, velocities: Array) -> Array:
    qpos, qvel = strides(GaitStyles.plain(velocities))
    features = state_features(qpos.reshape(-1, qpos.shape[-1]), qvel.reshape(-1, qvel.shape[-1]))
    return encoder.encode(features).reshape(len(velocities), PHASES, -1).mean(axis=1)


def calibrate(
    actor: Actor, encoder: Encoder, stand: Array, runs: int, rng: np.random.Generator
) -> Array:
    """Latents (13, 5, 7, D) on an even grid over VELOCITY_LIMITS."""
    lowest, highest = VELOCITY_LIMITS.T
    asked = rng.uniform(1.1 * lowest, 1.1 * highest, (runs, 3)) * rng.uniform(0.3, 1.3, (runs, 3))
    asked = np.clip(asked, 1.15 * lowest, 1.15 * highest)
    qpos, qvel = hold_latents(actor, stand, gait_latents(encoder, asked), _MEASURED_STEPS, rng)
    walked = np.array(
        [
            state_features(*run)[:, VELOCITY_FEATURES].mean(axis=0)
            for run in zip(qpos, qvel, strict=True)
        ]
    )
    upright = qpos[..., 2].min(axis=1) > 0.55
    asked, walked = (np.concatenate([x[upright], x[upright] * _MIRROR]) for x in (asked, walked))

    grid = np.array(list(product(*map(np.linspace, lowest, highest, _GRID))))
    weights = np.linalg.solve(_kernel(walked, walked) + 0.1 * np.eye(len(walked)), asked - walked)
    correction = np.clip(_kernel(grid, walked) @ weights, -_MAX_CORRECTION, _MAX_CORRECTION)
    return gait_latents(encoder, grid + correction).reshape(*_GRID, -1)


def _kernel(first: Array, second: Array) -> Array:
    gaps = (first[:, None] - second[None]) / _KERNEL_WIDTHS
    return np.exp(-0.5 * (gaps**2).sum(axis=-1))
