"""Validates a skill in simulation: over a range of worlds, and stopped at moments all along."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from bfm_core import Model
from bfm_core.arrays import Array
from bfm_core.playback.player import LatentSequence
from bfm_core.playback.trial import run_trial
from bfm_core.robot import CONTROL_RATE
from bfm_core.robot.colliders import sole_heights
from bfm_core.robot.kinematics import forward_kinematics
from bfm_core.simulation import Conditions

FRICTIONS, DELAYS, PAYLOADS = (0.6, 1.0), (0.005, 0.015), (0.0, 1.0)  # ranges: no unit, s and kg
_LIKELIEST = Conditions(noise=1.0, delay=0.01)
_WHOLE_TRIALS = 2  # in each round
_STOP_SPACING, _MOST_STOPS = 0.75, 8  # s between the stops of one round; a long skill's are sparser
_LARGEST_ERROR, _LARGEST_DRIFT = 0.3, 0.8  # rad and m
_RAISED, _DOWN, _LEAST_UP = 0.05, 0.005, 0.6  # m, m, and a share of the time


@dataclass(frozen=True)
class Validation:
    """`failure` is empty if every trial passed. `qpos` is one performance, between its blends."""

    failure: str
    qpos: Array


def validate(model: Model, sequence: LatentSequence, rounds: int = 1) -> Validation:
    shown = run_trial(model, sequence, _LIKELIEST)
    failure = shown.describe() or next(filter(None, _failures(model, sequence, rounds)), "")
    return Validation(
        failure, shown.qpos[min(shown.played.start, len(shown.qpos) - 1) : shown.played.stop + 1]
    )


def _failures(model: Model, sequence: LatentSequence, rounds: int) -> Iterator[str]:
    rng, length = np.random.default_rng(0), sequence.blend_in + sequence.duration
    count = min(int(np.ceil(length / _STOP_SPACING)), _MOST_STOPS)
    for _ in range(rounds):
        stops = np.r_[[np.inf] * _WHOLE_TRIALS, length * _stratified(rng, count)]
        shares = np.array([_stratified(rng, len(stops)) for _ in range(3)]).T
        lowest, highest = np.array([FRICTIONS, DELAYS, PAYLOADS]).T
        for stop, world in zip(stops, lowest + shares * (highest - lowest), strict=True):
            friction, delay, payload = world.tolist()
            conditions = Conditions(1.0, delay, friction, payload)
            trial = run_trial(model, sequence, conditions, int(rng.integers(2**31)), stop_at=stop)
            stopped = (
                f", when stopped at {stop:.1f} s" if stop < len(trial.qpos) / CONTROL_RATE else ""
            )
            yield trial.failure and f"{trial.describe()}{stopped}, at a friction of {friction:.2f}"


def _stratified(rng: np.random.Generator, count: int) -> Array:
    """One number from each of `count` equal parts of 0 to 1, in random order."""
    return (rng.permutation(count) + rng.random(count)) / count


def likeness(wanted: Array, performed: Array) -> tuple[str, float]:
    """Why poses (T, 36) are not the wanted ones, if they are not; and the mean joint error, rad.

    A robot can stay up by not doing what it was asked.
    """
    error = round(float(np.abs(wanted - performed)[:, 7:].mean()), 3)
    asked = (sole_heights(forward_kinematics(wanted)) > _RAISED).sum(axis=0)
    lifted = (sole_heights(forward_kinematics(performed)) > _DOWN).sum(axis=0)
    travel = [
        np.linalg.norm(qpos[:, :2] - qpos[0, :2], axis=1).max() for qpos in (wanted, performed)
    ]
    if error > _LARGEST_ERROR:
        return f"its joints were {error:.2f} rad off", error
    share = np.min(lifted / np.maximum(asked, 1), where=asked >= 10, initial=1)
    if share < (_LEAST_UP if asked.max() >= CONTROL_RATE else _LEAST_UP / 2):  # a hop may be low
        return f"a raised foot was off the floor for only {share:.0%} of its time", error
    if travel[1] - travel[0] > _LARGEST_DRIFT:
        return f"the robot strayed {travel[1] - travel[0]:.1f} m", error
    return "", error
