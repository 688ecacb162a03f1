"""From a reward to a latent: a reward-weighted mean of B(s) over the model's own states.

The bank's states come in runs, each a stretch of one steady behaviour. A state is weighted by the
mean reward of its run, so the latent asks for what pays over a whole stride, not for one instant.
A forward-backward model looks ahead by itself, so in its bank every state is a run of its own.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from bfm_core.arrays import Array, finite_array
from bfm_core.errors import InputError
from bfm_core.rewards.expression import parse_reward
from bfm_core.rewards.reward import Reward
from bfm_core.rewards.runs import BankedModel, Runs, runs_of

RewardFunction = Callable[[Array, Array], ArrayLike]

# The best run's mean reward, as a share of the most that the reward can pay.
NO_MATCH = 0.05
POOR_MATCH = 0.4
_NEGLIGIBLE = 1e-9
_SHARPNESS = 10.0
_CANDIDATES = 48
# Merit is in units of the best run's lead over the median run.
_TEMPERATURE = 0.07
_CALM = 0.1  # lost by a latent as far from the stand as the median run
_CLASH = 0.1  # lost by mixing, beyond which two runs are of different kinds
_REFINEMENTS = (0.25, 0.2, 0.15, 0.1)  # the share of the weight that each may move


class PoorMatchWarning(UserWarning):
    """The model knows only behaviours that earn little of the reward."""


@dataclass(frozen=True)
class Inference:
    """A reward's latent. `best` is the best run's mean reward; `note` says so if that is poor."""

    z: Array
    best: float
    note: str


def infer(model: BankedModel, reward: str | RewardFunction) -> Inference:
    """The latent for a task name, an expression or a function f(qpos, qvel) -> (N,).

    Raises InputError when the bank holds nothing like the request.
    """
    model.require("reward")
    name = repr(reward) if isinstance(reward, str) else "the reward"
    function = parse_reward(reward) if isinstance(reward, str) else reward
    if not callable(function):
        raise InputError("a reward is a task name, an expression or a function f(qpos, qvel)")
    runs = runs_of(model)

    def pay(qpos: Array, qvel: Array) -> Array:
        return finite_array(function(qpos, qvel), (len(qpos),), "the reward's result")

    if isinstance(function, Reward):
        returns = runs.means(function.score(runs.measures))
        note = _judge_bounded(returns, function, name)
    else:
        returns = runs.means(pay(runs.qpos.copy(), runs.qvel.copy()))
        note = _judge_unbounded(returns)
    if model.forward_backward:
        z = model.check_latent(successor_weights(returns) @ runs.latents)
    else:
        chosen, weights = _best_mix(runs, returns, pay)
        z = weights @ runs.latents[chosen]
    return Inference(z, float(returns.max()), note)


def successor_weights(rewards: Array) -> Array:
    """BFM-Zero's weight for each state, r softmax(10 r), up to a factor. It needs r from 0 to 1."""
    if rewards.min() < 0 or rewards.max() > 1:
        rewards = (rewards - rewards.min()) / np.ptp(rewards)
    weights = rewards * np.exp(_SHARPNESS * (rewards - rewards.max()))
    return weights / weights.sum()


def _judge_bounded(returns: Array, reward: Reward, name: str) -> str:
    if reward.highest == reward.lowest:
        raise InputError(f"{name} pays the same for every state: add a term such as move(vx=0.5)")
    match = (returns.max() - reward.lowest) / (reward.highest - reward.lowest)
    finding = f"its best behaviour earns {match:.0%} of the full reward"
    if match < NO_MATCH or np.ptp(returns) < _NEGLIGIBLE:
        raise InputError(
            f"the model's bank holds nothing like {name}: {finding}. "
            "Ask for less, or for fewer things at once"
        )
    return f"the model's bank holds little like {name}: {finding}" if match < POOR_MATCH else ""


def _judge_unbounded(returns: Array) -> str:
    """A function's ceiling is unknown, so only a reward that is about zero throughout tells."""
    if np.ptp(returns) < _NEGLIGIBLE:
        raise InputError(
            "the model's bank holds nothing like the reward: every behaviour earns "
            f"{returns.max():.3g}. Ask for less, or let the reward fall off more gently"
        )
    if returns.min() >= 0 and returns.max() < NO_MATCH:
        return f"the model's bank may hold little like the reward: at best {returns.max():.2g}"
    return ""


def _best_mix(
    runs: Runs, returns: Array, pay: Callable[[Array, Array], Array]
) -> tuple[Array, Array]:
    """The best runs and their weights. What the reward leaves open favours the stand."""
    scale = returns.max() - np.median(returns) or np.ptp(returns)
    merit = returns / scale - _CALM * runs.unrest(runs.latents)
    chosen = np.argsort(-merit)[:_CANDIDATES]
    merit, alone = merit[chosen], np.eye(len(chosen))

    def merit_of(mixes: Array) -> Array:
        paid = pay(*runs.mixed_states(chosen, mixes)).reshape(len(mixes), -1).mean(axis=1)
        return paid / scale - _CALM * runs.unrest(mixes @ runs.latents[chosen])

    # Stepping left and stepping right may both pay, but their mean does not.
    alike = merit_of((alone + alone[0]) / 2) > (merit + merit[0]) / 2 - _CLASH
    # Nor is there any balance half-way between a squat and a seat.
    alike &= runs.seated[chosen] == runs.seated[chosen[0]]
    alike[0] = True
    weights = alike * np.exp((merit - merit[0]) / _TEMPERATURE)
    weights /= weights.sum()
    # The bank is sparse, so the best behaviour usually lies between its runs.
    for share in _REFINEMENTS:
        mixes = np.vstack([weights, (1 - share) * weights + share * alone[alike]])
        weights = mixes[merit_of(mixes).argmax()]
    return chosen, weights
