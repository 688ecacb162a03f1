"""What the searches share: the world to adapt to, the budget, and an honest final comparison."""

import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from bfm_core.arrays import Array
from bfm_core.errors import InputError
from bfm_core.simulation import REALISTIC, Conditions

_FINAL_TRIALS = 4
_FIRST_SEARCH_SEED = 1000  # lower seeds are kept for trials that the search has not seen

Figures = dict[str, float]


@dataclass(frozen=True)
class Search:
    """It ends after `rounds`, or once it has used `minutes` of CPU time."""

    conditions: Conditions = REALISTIC
    rounds: int = 60
    minutes: float = 4.0
    seed: int = 0
    on_round: Callable[[float], None] | None = None  # given the best cost so far

    def __post_init__(self) -> None:
        ranges = {
            "rounds": (self.rounds, 1, 10_000),
            "minutes": (self.minutes, 0.01, 600),
            "seed": (self.seed, 0, 2**32),
            "payload": (self.conditions.payload, 0, 20),
            "friction": (self.conditions.friction, 0.05, 2),
            "delay": (self.conditions.delay, 0, 0.02),
            "noise": (self.conditions.noise, 0, 5),
        }
        for name, (value, lowest, highest) in ranges.items():
            if not lowest <= value <= highest:
                raise InputError(f"the {name} must be from {lowest} to {highest}, not {value}")

    def each_round(self) -> Iterator[int]:
        """The seed of each round's simulations, for as long as the budget lasts."""
        deadline = time.process_time() + 60 * self.minutes
        seeds = np.random.default_rng(self.seed).integers(_FIRST_SEARCH_SEED, 2**31, self.rounds)
        for seed in seeds:
            yield int(seed)
            if time.process_time() > deadline:
                return

    def report(self, cost: float) -> None:
        if self.on_round:
            self.on_round(cost)


@dataclass(frozen=True)
class Adaptation:
    """The best `latents` (T, D) found, with mean figures of new trials before and after.

    Both have "cost", which the search lowers, and "falls", the share of trials that failed.
    If the search found nothing better, the latents are those that it started from.
    """

    latents: Array
    before: Figures
    after: Figures

    @property
    def improved(self) -> bool:
        return self.after["cost"] < self.before["cost"]


def compare(trial: Callable[[Array, int], Figures], start: Array, best: Array) -> Adaptation:
    """Runs `trial(latents, seed)` for both prompts, under noise that the search never met."""

    def means(latents: Array) -> Figures:
        trials = [trial(latents, seed) for seed in range(_FINAL_TRIALS)]
        return {name: float(np.mean([one[name] for one in trials])) for name in trials[0]}

    before, after = means(start), means(best)
    if after["cost"] >= before["cost"]:
        return Adaptation(np.atleast_2d(start), before, before)
    return Adaptation(np.atleast_2d(best), before, after)
