"""Simulates a reward's latent from the stand, and measures what the robot earns under it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from bfm_core import robot
from bfm_core.arrays import Array
from bfm_core.playback.playable import Playable
from bfm_core.playback.player import LatentSequence
from bfm_core.playback.trial import run_trial
from bfm_core.rewards.runs import facing_along_x
from bfm_core.rollout import steps_in
from bfm_core.simulation import REALISTIC

_SECONDS, _SCORED = 3.0, 1.5  # of the rollout, and of its end, where the behaviour is steady
# A robot that steps on the spot drifts, and more so if it spins.
_DRIFT, _DRIFT_PER_TURN = 0.2, 0.03  # m/s; and m/s for each rad/s


@dataclass(frozen=True)
class Earnings:
    """`earned` is the mean reward, and `in_place` what the same movements would earn on the spot.

    `speed` is over the floor in m/s, and 0 if it is mere drift. After a `failure`, none is known.
    """

    failure: str
    earned: float = 0.0
    in_place: float = 0.0
    speed: float = 0.0


def earnings_of(model: Playable, z: Array, reward: Callable[[Array, Array], Array]) -> Earnings:
    """With no blend, since a program may give the latent to the policy directly."""
    sequence = LatentSequence(z[None], _SECONDS, blend_in=1 / robot.CONTROL_RATE)
    trial = run_trial(model, sequence, REALISTIC, to_rest=False)
    if trial.failure:
        return Earnings(trial.failure)
    scored = slice(-steps_in(_SCORED), None)
    qpos, qvel = facing_along_x(trial.qpos[scored], trial.qvel[scored])
    on_the_spot = qvel.copy()
    on_the_spot[:, :2] -= qvel[:, :2].mean(axis=0)
    speed = float(np.linalg.norm(trial.qvel[scored, :2].mean(axis=0)))
    drift = _DRIFT + _DRIFT_PER_TURN * abs(qvel[:, 5].mean())
    earned, in_place = (float(reward(qpos.copy(), each).mean()) for each in (qvel, on_the_spot))
    return Earnings("", earned, in_place, speed if speed > drift else 0.0)
