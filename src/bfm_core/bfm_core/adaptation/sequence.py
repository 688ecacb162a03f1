"""Search over a sequence of latents, to track a motion more closely.

Each round shifts the reference against the error of the last rollout, as in iterative learning
control, in a few random ways. The shifted references are encoded, and the best one is kept if it
also does better in more trials: two cannot tell a shift that falls now and then from a sound one.
"""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d

from bfm_core import robot
from bfm_core.adaptation.search import Adaptation, Figures, Search, compare
from bfm_core.arrays import Array
from bfm_core.errors import InputError
from bfm_core.model import Model
from bfm_core.motion import Motion
from bfm_core.motion.following import follow
from bfm_core.rollout import body_for, prompted, steps_in

SHORTEST, LONGEST = 0.5, 60.0  # s of motion
_CANDIDATES, _TRIALS, _CHECKS = 4, 2, 10
_LOST_ERROR = 0.5  # rad, the penalty for each step after a failure
_LARGEST_SHIFT = 0.8  # rad
_GROUPS = (robot.LEGS, robot.WAIST, robot.ARMS)


class _Attempt(NamedTuple):
    cost: float
    shift: Array  # of the reference's joints, (T, 29)
    errors: Array  # the reference less the robot, (T, 29); zero after a failure
    reached: int  # frames that every trial got through


def adapt_motion(model: Model, motion: Motion, search: Search | None = None) -> Adaptation:
    """Latents that follow a motion, from its first state, with less joint error than `track`'s."""
    if not SHORTEST <= motion.duration <= LONGEST:
        raise InputError(
            f"the motion lasts {motion.duration:.1f} s; adaptation takes {SHORTEST:g} to "
            f"{LONGEST:g} s. Trim it with `bfm motion convert`"
        )
    search = search or Search()
    reference = motion.resampled(robot.CONTROL_RATE)
    frames = len(reference)

    def encoded(shift: Array) -> Array:
        qpos = reference.qpos + np.pad(shift, [(0, 0), (7, 0)])
        return model.track(Motion(qpos, robot.CONTROL_RATE))

    def trial(latents: Array, seed: int) -> tuple[Figures, Array]:
        body = body_for(model, search.conditions, seed)
        run = follow(reference, prompted(model, latents).act, body)
        share = len(run.qpos) / frames
        figures = {
            "cost": share * run.joint_error + (1 - share) * _LOST_ERROR,
            "falls": run.fell_at is not None,
            "joint_error": run.joint_error,
            "foot_contacts": run.contact_agreement,
            "drift": run.drift,
        }
        return figures, reference.qpos[: len(run.qpos), 7:] - run.qpos[:, 7:]

    def attempt(shift: Array, seed: int, count: int) -> _Attempt:
        latents = encoded(shift)
        trials = [trial(latents, seed + index) for index in range(count)]
        padded = [np.pad(errors, [(0, frames - len(errors)), (0, 0)]) for _, errors in trials]
        cost = float(np.mean([figures["cost"] for figures, _ in trials]))
        reached = min(len(errors) for _, errors in trials)
        return _Attempt(cost, shift, np.mean(padded, axis=0), reached)

    rng = np.random.default_rng(search.seed)
    unshifted, kept = np.zeros((frames, robot.NUM_JOINTS)), None
    for seed in search.each_round():
        kept = kept or attempt(unshifted, seed + _TRIALS, _CHECKS)
        others = [attempt(_proposal(kept, rng), seed, _TRIALS) for _ in range(_CANDIDATES)]
        best = attempt(min(others, key=lambda one: one.cost).shift, seed + _TRIALS, _CHECKS)
        kept = min(kept, best, key=lambda one: one.cost)
        search.report(kept.cost)
    assert kept is not None
    return compare(
        lambda latents, seed: trial(latents, seed)[0], encoded(unshifted), encoded(kept.shift)
    )


def _proposal(current: _Attempt, rng: np.random.Generator) -> Array:
    """A new shift: feedback from the errors, or a random change ahead of a failure."""
    frames = np.arange(len(current.shift))
    if current.reached < len(frames) and rng.random() < 0.5:
        moment = current.reached - rng.uniform(0, steps_in(1.5))
        bump = np.exp(-(((frames - moment) / rng.uniform(10, 30)) ** 2))
        change = bump[:, None] * rng.normal(0, 0.1, robot.NUM_JOINTS)
    else:
        ahead = np.minimum(frames + rng.integers(0, 4), frames[-1])
        change = gaussian_filter1d(current.errors[ahead], np.exp(rng.uniform(0.3, 2.5)), axis=0)
        for group in _GROUPS:
            change[:, group] *= max(rng.uniform(-0.3, 0.8), 0.0)
    return np.clip(current.shift + change, -_LARGEST_SHIFT, _LARGEST_SHIFT)
