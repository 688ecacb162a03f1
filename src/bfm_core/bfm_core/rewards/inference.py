"""From a reward to a latent: a reward-weighted mean of B(s) over the model's own states.

The bank's states come in runs, each a stretch of one steady behaviour. A state is weighted by the
mean reward of its run, so the latent asks for what pays over a whole stride, not for one instant.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from bfm_core import rotations
from bfm_core.arrays import Array, finite_array
from bfm_core.errors import InputError
from bfm_core.rewards.expression import parse_reward
from bfm_core.rewards.measures import measure
from bfm_core.rewards.reward import Reward

if TYPE_CHECKING:
    from bfm_core.model import Model

RewardFunction = Callable[[Array, Array], ArrayLike]

# The best run's mean reward, as a share of the most that the reward can pay.
NO_MATCH = 0.05
POOR_MATCH = 0.4
_NEGLIGIBLE = 1e-9
_TEMPERATURE = 0.05  # as a share of the spread of rewards over the runs
_CALM = 0.1  # the same share, lost by a run that lies as far from the stand as any
_CANDIDATES = 64


class PoorMatchWarning(UserWarning):
    """The model knows only behaviours that earn little of the reward."""


@dataclass(frozen=True)
class Inference:
    """A reward's latent. `best` is the best run's mean reward; `note` says so if that is poor."""

    z: Array
    best: float
    note: str


class Runs:
    """A model's bank, measured once. Every state is put at the origin, facing along x."""

    def __init__(self, model: "Model") -> None:
        bank = model.bank
        self.qpos, self.qvel = bank.qpos.copy(), bank.qvel.copy()
        unturn = rotations.from_yaw(-rotations.twist(bank.qpos[:, 3:7]))
        self.qpos[:, :2] = 0.0
        self.qpos[:, 3:7] = rotations.multiply(unturn, bank.qpos[:, 3:7])
        self.qvel[:, :3] = rotations.rotate(unturn, bank.qvel[:, :3])
        self.measures = measure(self.qpos, self.qvel)
        _, self._run, self._sizes = np.unique(bank.run, return_inverse=True, return_counts=True)
        self.latents = np.stack([self.means(column) for column in bank.z.T], axis=1)
        distance = np.linalg.norm(self.latents - model.stand, axis=1)
        self.unrest = distance / distance.max()

    def means(self, values: Array) -> Array:
        """Each run's mean of one value a state."""
        return np.bincount(self._run, values) / self._sizes


runs_of = lru_cache(maxsize=2)(Runs)


def infer(model: "Model", reward: str | RewardFunction) -> Inference:
    """The latent for a task name, an expression or a function f(qpos, qvel) -> (N,).

    Raises InputError when the bank holds nothing like the request.
    """
    name = repr(reward) if isinstance(reward, str) else "the reward"
    function = parse_reward(reward) if isinstance(reward, str) else reward
    if not callable(function):
        raise InputError("a reward is a task name, an expression or a function f(qpos, qvel)")
    runs = runs_of(model)
    if isinstance(function, Reward):
        returns = runs.means(function.score(runs.measures))
        note = _judge_bounded(returns, function, name)
    else:
        values = function(runs.qpos.copy(), runs.qvel.copy())
        returns = runs.means(finite_array(values, (len(runs.qpos),), "the reward's result"))
        note = _judge_unbounded(returns)
    scores = (returns - returns.min()) / np.ptp(returns)
    return Inference(_mean_of_one_kind(runs, scores), float(returns.max()), note)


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


def _mean_of_one_kind(runs: Runs, scores: Array) -> Array:
    """The weighted mean of the best runs, narrowed until it is itself a good behaviour.

    Turning left and turning right may both pay, but their mean does not. What the reward leaves
    open is settled in favour of the stand.
    """
    merit = scores - _CALM * runs.unrest
    chosen = np.argsort(-merit)[:_CANDIDATES]
    from_best = np.linalg.norm(runs.latents[chosen] - runs.latents[chosen[0]], axis=1)
    chosen = chosen[np.argsort(from_best)]
    while True:
        weights = np.exp((merit[chosen] - merit.max()) / _TEMPERATURE)
        z = weights @ runs.latents[chosen] / weights.sum()
        nearest = np.linalg.norm(runs.latents - z, axis=1).argmin()
        if len(chosen) == 1 or merit[nearest] > merit.max() - 4 * _TEMPERATURE:
            return z
        chosen = chosen[: len(chosen) // 2]
