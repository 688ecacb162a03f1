"""Terms that end episodes. A fall is what the runtime and the evaluation call one."""

import math

from torch import Tensor

from bfm_core.model.features import FEATURES
from bfm_core.motion.following import MAX_HEIGHT_ERROR, MAX_TILT_ERROR
from bfm_core.rollout import FALLEN_HEIGHT, FALLEN_TILT
from bfm_training.bounds import Amount, Positive
from bfm_training.env.vec_env import VecEnv

NEVER_TOPPLED = {"height": 0.0, "tilt": math.pi}  # the settings that turn `toppled` off


def fallen(env: VecEnv) -> Tensor:
    """`bfm_core.rollout.has_fallen`, above the ground."""
    return _is_down(env, FALLEN_HEIGHT, FALLEN_TILT)


def toppled(env: VecEnv, *, height: Amount = 0.5, tilt: Positive = 0.8) -> Tensor:
    """The pelvis is below so many m, or tilted by so many rad, after an episode's first step."""
    return _is_down(env, height, tilt) & (env.episode_length > 1)


def _is_down(env: VecEnv, height: float, tilt: float) -> Tensor:
    state = env.state
    low = state.qpos[:, 2] - state.ground_level < height
    return low | (state.gravity[:, 2] > -math.cos(tilt))


def lost_reference(
    env: VecEnv, *, height: Positive = MAX_HEIGHT_ERROR, tilt: Positive = MAX_TILT_ERROR
) -> Tensor:
    """`bfm_core.motion.following.has_lost` (m and rad), with the command's allowance."""
    return is_lost(env.command.error, height, tilt, *env.command.allowance)


def is_lost(
    error: Tensor,
    height: float = MAX_HEIGHT_ERROR,
    tilt: float = MAX_TILT_ERROR,
    height_factor: Tensor | float = 1.0,
    tilt_factor: Tensor | float = 1.0,
) -> Tensor:
    """For the features less the reference's."""
    sunk = error[:, FEATURES["height"]][:, 0].abs() > height * height_factor
    chord = 2 * math.sin(min(tilt, math.pi) / 2)  # between the two ways down
    return sunk | (error[:, FEATURES["gravity"]].norm(dim=1) > chord * tilt_factor)


def time_out(env: VecEnv) -> Tensor:
    return env.command.steps_left <= 0


def random_time_out(env: VecEnv, *, steps: Amount) -> Tensor:
    """After so many steps, on average."""
    return env.rng.chance(1 / max(steps, 1), env.count)
