"""A reward with known bounds, its arithmetic, and the shapes that rewards are built from."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import ArrayLike

from bfm_core import robot
from bfm_core.arrays import Array, finite_array
from bfm_core.rewards.measures import Measures, measure


@dataclass(frozen=True)
class Reward:
    """Pays between `lowest` and `highest` for a state. Rewards add, subtract and multiply."""

    score: Callable[[Measures], Array]
    lowest: float = 0.0
    highest: float = 1.0

    def __call__(self, qpos: ArrayLike, qvel: ArrayLike) -> Array:
        """The rewards (N,) of states (N, 36) and (N, 35)."""
        qpos = finite_array(qpos, (None, robot.QPOS_SIZE), "qpos")
        return self.score(measure(qpos, finite_array(qvel, (len(qpos), robot.QVEL_SIZE), "qvel")))

    def __add__(self, other: "Reward") -> "Reward":
        return self._combined(np.add, other)

    def __sub__(self, other: "Reward") -> "Reward":
        return self._combined(np.subtract, other)

    def __mul__(self, other: "Reward") -> "Reward":
        return self._combined(np.multiply, other)

    def _combined(self, operation: np.ufunc, other: "Reward") -> "Reward":
        corners = product((self.lowest, self.highest), (other.lowest, other.highest))
        extremes = [float(operation(*corner)) for corner in corners]
        return Reward(
            lambda states: operation(self.score(states), other.score(states)),
            min(extremes),
            max(extremes),
        )


def constant(value: float) -> Reward:
    return Reward(lambda states: np.full(len(states.height), value), value, value)


def _excess(values: Array, low: float, high: float) -> Array:
    return np.maximum(np.maximum(low - values, values - high), 0.0)


def ramp(values: Array, low: float, high: float, margin: float, at_margin: float = 0.0) -> Array:
    """1 from `low` to `high`; outside, a straight line through `at_margin` down to 0."""
    return np.maximum(1 - (1 - at_margin) * _excess(values, low, high) / margin, 0.0)


def bell(values: Array, low: float, high: float, margin: float, at_margin: float) -> Array:
    """1 from `low` to `high`; outside, a Gaussian that is `at_margin` at a distance of `margin`."""
    return np.exp(np.log(at_margin) * (_excess(values, low, high) / margin) ** 2)
