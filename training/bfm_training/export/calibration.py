"""Finds, for a grid of velocities, the latents at which the policy really walks that fast."""

from collections.abc import Callable
from itertools import product

import numpy as np
from scipy.spatial.distance import cdist

from bfm_core.arrays import Array
from bfm_core.model.features import state_features
from bfm_core.robot import RobotSpec
from bfm_training.export.rollouts import follow_latents, mean_velocities
from bfm_training.motion_lib.gaits import PHASES, GaitStyles, strides
from bfm_training.networks.actor import ActorNetwork
from bfm_training.networks.encoder import EncoderNetwork
from bfm_training.sim.tables import as_tensor

VELOCITY_LIMITS = np.array([[-0.8, 2.8], [-0.5, 0.5], [-1.5, 1.5]])  # m/s, m/s, rad/s
_GRID = (19, 9, 7)
_MEASURED_STEPS = range(90, 270, 2)
_MIRROR = np.array([1, -1, -1])
_KERNEL_WIDTHS = np.array([0.25, 0.2, 0.7])  # over which the policy's error changes
_SCATTER = 0.04  # of one run's error, as a share of the variance between velocities
_ROUNDS = 2
_MAX_CORRECTION = 0.45


def velocity_grid() -> Array:
    """Velocities (19, 9, 7, 3), evenly spaced over VELOCITY_LIMITS."""
    return np.array(list(product(*map(np.linspace, *VELOCITY_LIMITS.T, _GRID)))).reshape(*_GRID, 3)


def gait_latents(encode: Callable[[Array], Array], velocities: Array) -> Array:
    qpos, qvel = strides(GaitStyles.plain(velocities))
    features = state_features(qpos.reshape(-1, qpos.shape[-1]), qvel.reshape(-1, qvel.shape[-1]))
    return encode(features).reshape(len(velocities), PHASES, -1).mean(axis=1)


def calibrate(
    actor: ActorNetwork,
    encoder: EncoderNetwork,
    robot_spec: RobotSpec,
    runs: int,
    rng: np.random.Generator,
) -> Array:
    """Latents (19, 9, 7, D) on an even grid over VELOCITY_LIMITS.

    Each round aims at random velocities, with the corrections that the rounds before it found.
    """
    lowest, highest = VELOCITY_LIMITS.T
    asked, walked = np.zeros((2, 0, 3))
    for _ in range(_ROUNDS):
        shape = (runs // _ROUNDS + 1, 3)
        aims = rng.uniform(lowest, highest, shape) * np.minimum(rng.uniform(0.1, 1.8, shape), 1.05)
        aims[:, 1:] *= np.interp(aims[:, :1], [1.5, 2.2], [1.0, 0.3])  # a run goes straight
        tried = _what_to_ask(aims, asked, walked)
        latents = gait_latents(encoder.encode, tried)
        held, seed = as_tensor(latents[:, None], "cpu"), int(rng.integers(2**31))
        qpos, qvel = follow_latents(actor, robot_spec, held, _MEASURED_STEPS, seed)
        found = mean_velocities(qpos, qvel)
        upright = qpos[..., 2].min(axis=1) > 0.55
        asked = np.vstack([asked, tried[upright], tried[upright] * _MIRROR])
        walked = np.vstack([walked, found[upright], found[upright] * _MIRROR])

    requests = _what_to_ask(velocity_grid().reshape(-1, 3), asked, walked)
    return gait_latents(encoder.encode, requests).reshape(*_GRID, -1)


def _what_to_ask(aims: Array, asked: Array, walked: Array) -> Array:
    """Gaussian process regression of the policy's error, then the request that cancels it."""
    covariance = _kernel(asked, asked) + _SCATTER * np.eye(len(asked))
    weights = np.linalg.solve(covariance, walked - asked)
    correction = np.zeros_like(aims)
    for _ in range(12):
        wanted = -_kernel(aims + correction, asked) @ weights
        correction += 0.5 * (np.clip(wanted, -_MAX_CORRECTION, _MAX_CORRECTION) - correction)
    return aims + correction


def _kernel(first: Array, second: Array) -> Array:
    """A broad trend, and detail on top of it."""
    distance = cdist(first / _KERNEL_WIDTHS, second / _KERNEL_WIDTHS, "sqeuclidean")
    return np.exp(-distance / 18) + 0.3 * np.exp(-distance / 2)
