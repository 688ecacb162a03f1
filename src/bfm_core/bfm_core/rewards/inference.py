"""From a reward to a latent: a reward-weighted mean of B(s) over the model's own states.

The bank's states come in runs, each a stretch of one steady behaviour. A state is weighted by the
mean reward of its run, so the latent asks for what pays over a whole stride, not for one instant.
A forward-backward model looks ahead by itself, so in its bank every state is a run of its own.
The latent is then judged by what its own rollout earns, and if that is poor, others are tried.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from bfm_core import robot
from bfm_core.arrays import Array, finite_array
from bfm_core.errors import InputError
from bfm_core.playback.trial import can_stand
from bfm_core.rewards.expression import parse_reward
from bfm_core.rewards.reward import Reward
from bfm_core.rewards.rollout import Earnings, earnings_of
from bfm_core.rewards.runs import BankedModel, Runs, runs_of

RewardFunction = Callable[[Array, Array], ArrayLike]

# A mean reward, as a share of the most that the reward can pay.
NO_MATCH = 0.05
POOR_MATCH = 0.4
# As shares of the best run's lead: what a rollout must earn, and what its travel must add.
_LEAST_SHARE, _PAID_TRAVEL = 1 / 3, 0.05
_GOOD_SHARE, _SINGLE_RUNS = 0.8, 3  # below that share, so many runs' own latents are tried
_IN_PLACE = 0.2  # m/s, below which a run does not travel
_ADVICE = "Ask for less, or for fewer things at once"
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
    """A reward's latent. `best` is the best run's mean reward; `note` says if it earns little."""

    z: Array
    best: float
    note: str


def infer(model: BankedModel, reward: str | RewardFunction) -> Inference:
    """The latent for a task name, an expression or a function f(qpos, qvel) -> (N,).

    Raises InputError when the bank holds nothing like the request, or when in simulation the
    latent falls, earns little, or travels although the reward does not pay for that.
    """
    search = BankSearch(model, reward)
    z, best, name = search.latent(), float(search.returns.max()), search.name
    unjudged = Inference(z, best, f"{name} cannot be judged: this model falls even in the stand")
    if not can_stand(model):
        return unjudged
    # What the robot would earn for nothing, and so the zero of the scale.
    standing = search.pay(robot.stand_qpos()[None], np.zeros((1, robot.QVEL_SIZE)))[0]
    least = min(float(standing), float(np.median(search.returns)))
    span = best - least or float(np.ptp(search.returns))

    def wandering(earnings: Earnings) -> str:
        if earnings.speed and earnings.earned - earnings.in_place < _PAID_TRAVEL * span:
            return f"travelled at {earnings.speed:.1f} m/s, which the reward does not ask for"
        return ""

    def share_of(earnings: Earnings) -> float:
        faulty = earnings.failure or wandering(earnings)
        return -np.inf if faulty else 1 - (best - earnings.earned) / span

    z = model.stand if standing >= best else z  # no run is as still as the stand
    earnings = earnings_of(model, z, search.pay)
    for other in search.alternatives(in_place=bool(wandering(earnings))):
        if share_of(earnings) >= _GOOD_SHARE:
            break
        if share_of(tried := earnings_of(model, other, search.pay)) > share_of(earnings):
            z, earnings = other, tried
    if earnings.failure and earnings_of(model, model.stand, search.pay).failure:
        return unjudged
    if fault := earnings.failure or wandering(earnings):
        raise InputError(f"{name} is refused: in simulation the robot {fault}. {_ADVICE}")
    if (share := share_of(earnings)) < _LEAST_SHARE:
        raise InputError(
            f"{name} is refused: in simulation the robot earned {max(share, 0):.0%} of what "
            f"the model's best behaviour for it would. {_ADVICE}"
        )
    return Inference(z, best, search.judge(earnings.earned, "in simulation the robot"))


class BankSearch:
    """A reward's mean over each run of the bank, and the latents that follow from that alone."""

    def __init__(self, model: BankedModel, reward: str | RewardFunction) -> None:
        model.require("reward")
        self.name = repr(reward) if isinstance(reward, str) else "the reward"
        self._function = function = parse_reward(reward) if isinstance(reward, str) else reward
        if not callable(function):
            raise InputError("a reward is a task name, an expression or a function f(qpos, qvel)")
        self._model, self._runs = model, (runs := runs_of(model))
        if isinstance(function, Reward):
            if function.highest == function.lowest:
                raise InputError(
                    f"{self.name} pays the same for every state: add a term such as move(vx=0.5)"
                )
            self.returns = runs.means(function.score(runs.measures))
        else:
            self.returns = runs.means(self.pay(runs.qpos.copy(), runs.qvel.copy()))
        if np.ptp(self.returns) < _NEGLIGIBLE:
            raise InputError(
                f"the model's bank holds nothing like {self.name}: every behaviour earns "
                f"{self.returns.max():.3g}. Ask for less, or let the reward fall off more gently"
            )
        self.judge(float(self.returns.max()), "its best behaviour")

    def pay(self, qpos: Array, qvel: Array) -> Array:
        return finite_array(self._function(qpos, qvel), (len(qpos),), "the reward's result")

    def latent(self) -> Array:
        return self._latent(self.returns)

    def alternatives(self, in_place: bool) -> list[Array]:
        """Other latents to try. If `in_place`, only from the runs that do not travel."""
        runs, returns, mixed = self._runs, self.returns, []
        if in_place:
            returns = np.where(runs.speeds < _IN_PLACE, returns, returns.min())
            if np.ptp(returns) < _NEGLIGIBLE:
                return []
            mixed = [self._latent(returns)]
        if self._model.forward_backward:  # whose runs are single states
            return mixed
        return [*mixed, *runs.latents[np.argsort(-_merits(runs, returns)[0])[:_SINGLE_RUNS]]]

    def judge(self, mean: float, earner: str) -> str:
        """Refuses a mean reward that is next to nothing, and remarks on a poor one."""
        reward, name = self._function, self.name
        if not isinstance(reward, Reward):  # its ceiling is unknown, so only about zero tells
            is_poor = self.returns.min() >= 0 and mean < NO_MATCH
            finding = f"{earner} earns {mean:.2g}"
            return f"the model's bank may hold little like {name}: {finding}" if is_poor else ""
        match = (mean - reward.lowest) / (reward.highest - reward.lowest)
        finding = f"{earner} earns {match:.0%} of the full reward"
        if match < NO_MATCH:
            raise InputError(f"the model's bank holds nothing like {name}: {finding}. {_ADVICE}")
        return f"the model's bank holds little like {name}: {finding}" if match < POOR_MATCH else ""

    def _latent(self, returns: Array) -> Array:
        if self._model.forward_backward:
            return self._model.check_latent(successor_weights(returns) @ self._runs.latents)
        chosen, weights = _best_mix(self._runs, returns, self.pay)
        return weights @ self._runs.latents[chosen]


def successor_weights(rewards: Array) -> Array:
    """BFM-Zero's weight for each state, r softmax(10 r), up to a factor. It needs r from 0 to 1."""
    if rewards.min() < 0 or rewards.max() > 1:
        rewards = (rewards - rewards.min()) / np.ptp(rewards)
    weights = rewards * np.exp(_SHARPNESS * (rewards - rewards.max()))
    return weights / weights.sum()


def _merits(runs: Runs, returns: Array) -> tuple[Array, float]:
    """Each run's, and the return that is their unit."""
    scale = float(returns.max() - np.median(returns) or np.ptp(returns))
    return returns / scale - _CALM * runs.unrest(runs.latents), scale


def _best_mix(
    runs: Runs, returns: Array, pay: Callable[[Array, Array], Array]
) -> tuple[Array, Array]:
    """The best runs and their weights. What the reward leaves open favours the stand."""
    merit, scale = _merits(runs, returns)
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
