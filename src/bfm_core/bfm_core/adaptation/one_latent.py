"""Search over one latent, for a pose or a reward, by an evolution strategy.

The search moves only in directions that mean something to the policy: those in which B changes
when the state's height, lean, velocity or joints do.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from bfm_core import robot, rotations
from bfm_core.adaptation.search import Adaptation, Figures, Search, compare
from bfm_core.arrays import Array, finite_array
from bfm_core.errors import InputError
from bfm_core.model import Model
from bfm_core.motion.following import LIFTED, joint_error
from bfm_core.motion.posture import UPRIGHT_HEIGHT
from bfm_core.rewards import parse_reward
from bfm_core.rewards.inference import BankSearch
from bfm_core.robot.colliders import MID_SOLE, grounded, sole_heights
from bfm_core.robot.kinematics import FEET, BodyPoses, forward_kinematics
from bfm_core.robot.mass import centre_of_mass
from bfm_core.rollout import Trace, body_for, prompted, roll_out, spells, steps_in

_POPULATION, _PARENTS = 20, 5
_CHECKS = 3
_SETTLE_STEPS, _SEARCH_STEPS, _TRIAL_STEPS = steps_in(1.5), steps_in(6), steps_in(20)
_BLEND_STEPS = steps_in(0.5)  # as the controller eases into a saved prompt
_JOINT_STD = robot.per_joint(0.12, ankle_roll=0.06, shoulder=0.2, shoulder_yaw=0, elbow=0, wrist=0)
_LEAN_STD, _HEIGHT_STD = 0.05, 0.015  # rad and m
_VELOCITY_STD = np.array([0.08, 0.08, 0, 0, 0, 0.15])  # of the pelvis, m/s and rad/s


@dataclass(frozen=True)
class _Task:
    start: Array  # the latent to improve on
    qpos: Array  # a state that is typical of it
    qvel: Array
    payoff: Callable[[Trace], Array]  # from 0 to 1 for each step
    figures: Callable[[Trace], Figures]
    stop: Callable[[int, Array], bool] | None = None  # ends an episode of the search


def adapt_goal(model: Model, pose: ArrayLike, search: Search | None = None) -> Adaptation:
    """A latent that holds a pose (36,) better than `model.goal` does, on the right feet.

    Its figures include "balance_seconds": the longest time, out of 20 s, on just the pose's feet.
    """
    start = model.goal(pose)
    target = grounded(finite_array(pose, (robot.QPOS_SIZE,), "the pose"))
    soles = sole_heights(forward_kinematics(target))

    def on_its_feet(contacts: Array) -> Array:
        return (contacts == (soles < LIFTED)).all(axis=-1)

    def missteps(step: int, contacts: Array) -> bool:
        """Were the episode to go on, hopping would score nearly as well as balance."""
        return step >= _SETTLE_STEPS and not on_its_feet(contacts)

    def payoff(trace: Trace) -> Array:
        # Sole heights and balance lead the way to contacts that are not yet right.
        poses = forward_kinematics(trace.qpos)
        sole_error = np.abs(sole_heights(poses) - soles).max(axis=1)
        feet = 0.3 + 0.3 * np.exp(-sole_error / 0.1) + 0.4 * on_its_feet(trace.contacts)
        shape = np.exp(-np.abs(trace.qpos[:, 7:] - target[7:]).mean(axis=1) / 0.15)
        balance = np.exp(-_imbalance(poses, trace.qvel, soles < LIFTED) / 0.05)
        return feet * balance * (0.5 + 0.5 * shape)

    def figures(trace: Trace) -> Figures:
        seconds = spells(on_its_feet(trace.contacts)).max(initial=0) / robot.CONTROL_RATE
        return {"balance_seconds": seconds, "joint_error": joint_error(trace.qpos, target)}

    task = _Task(start, target, np.zeros(robot.QVEL_SIZE), payoff, figures, missteps)
    return _adapt(model, task, search or Search())


def adapt_reward(model: Model, text: str, search: Search | None = None) -> Adaptation:
    """A latent that earns more of a task or an expression than `model.reward` does."""
    if not isinstance(text, str):
        raise InputError("adapt_reward takes a task name or an expression")
    start, reward = BankSearch(model, text).latent(), parse_reward(text)
    nearest = np.linalg.norm(model.bank.z - start, axis=1).argmin()

    def payoff(trace: Trace) -> Array:
        return (reward(trace.qpos, trace.qvel) - reward.lowest) / (reward.highest - reward.lowest)

    def figures(trace: Trace) -> Figures:
        return {"mean_reward": reward(trace.qpos, trace.qvel).mean()}

    task = _Task(start, model.bank.qpos[nearest], model.bank.qvel[nearest], payoff, figures)
    return _adapt(model, task, search or Search())


def _adapt(model: Model, task: _Task, search: Search) -> Adaptation:
    upright = bool(task.qpos[2] > UPRIGHT_HEIGHT)  # else it is meant to go down to the floor
    fractions = np.linspace(0, 1, _BLEND_STEPS)

    def run(z: Array, seed: int, steps: int, to_the_end: bool = False) -> tuple[float, Trace]:
        blend = np.array([model.blend(model.stand, z, t**2 * (3 - 2 * t)) for t in fractions])
        body = body_for(model, search.conditions, seed)
        stop = None if to_the_end else task.stop
        trace = roll_out(body, prompted(model, blend), steps, upright, stop)
        return 1 - float(task.payoff(trace).sum()) / steps, trace

    def trial(z: Array, seed: int) -> Figures:
        cost, trace = run(z, seed, _TRIAL_STEPS, to_the_end=True)
        return {"cost": cost, "falls": upright and trace.fell, **task.figures(trace)}

    directions = _directions(model, task.qpos, task.qvel)
    strategy = _Strategy(len(directions), search.seed)
    best, lowest = task.start, np.inf
    for seed in search.each_round():
        offsets = strategy.offsets()
        candidates = task.start + (strategy.centre + offsets) @ directions
        strategy.learn(offsets, [run(z, seed, _SEARCH_STEPS)[0] for z in candidates])
        z = model.check_latent(task.start + strategy.centre @ directions)
        # It counts as the worst of several long runs, so that a lucky one cannot win.
        worst = -np.inf
        for check in range(_CHECKS):
            worst = max(worst, run(z, seed + 1 + check, _TRIAL_STEPS)[0])
            if worst >= lowest:
                break
        else:
            best, lowest = z, worst
        search.report(lowest)
    return compare(trial, task.start, best)


class _Strategy:
    """A Gaussian that moves toward the best of its samples, and slowly narrows."""

    def __init__(self, size: int, seed: int) -> None:
        self.centre, self._spread = np.zeros(size), np.full(size, 0.6)
        self._rng = np.random.default_rng(seed)
        weights = np.log(_PARENTS + 0.5) - np.log(np.arange(1, _PARENTS + 1))
        self._weights = weights / weights.sum()

    def offsets(self) -> Array:
        """Samples, as offsets from the centre in opposite pairs."""
        noise = self._spread * self._rng.standard_normal((_POPULATION // 2, len(self.centre)))
        return np.vstack([noise, -noise])

    def learn(self, offsets: Array, costs: list[float]) -> None:
        parents = offsets[np.argsort(costs)[:_PARENTS]]
        self.centre += self._weights @ parents
        self._spread = 0.98 * np.sqrt(0.85 * self._spread**2 + 0.15 * self._weights @ parents**2)


def _imbalance(poses: BodyPoses, qvel: Array, planted: Array) -> Array:
    """Metres from the middle of the planted feet to where the robot would have to step to stop."""
    if not planted.any():
        return np.zeros(len(qvel))
    centre = centre_of_mass(poses)
    capture_point = centre[:, :2] + qvel[:, :2] * np.sqrt(np.abs(centre[:, 2:]) / robot.GRAVITY)
    support = poses.points(FEET, MID_SOLE)[:, planted, :2].mean(axis=1)
    return np.linalg.norm(capture_point - support, axis=1)


def _directions(model: Model, qpos: Array, qvel: Array) -> Array:
    """The changes (K, D) of B for one typical step in each thing that may be varied."""
    stds = np.r_[_HEIGHT_STD, _LEAN_STD, _LEAN_STD, _JOINT_STD, _VELOCITY_STD]
    steps = np.diag(stds)[stds > 0]

    def encoded(changes: Array) -> Array:
        height, lean, joints, velocity = np.split(changes, [1, 3, 3 + robot.NUM_JOINTS], axis=1)
        poses, speeds = np.tile(qpos, (len(changes), 1)), np.tile(qvel, (len(changes), 1))
        tipped = rotations.from_rotvec(np.pad(lean, [(0, 0), (0, 1)]))
        poses[:, 3:7] = rotations.multiply(poses[:, 3:7], tipped)
        poses[:, 7:] += joints
        poses = grounded(poses)
        poses[:, 2:3] += height
        speeds[:, :6] += velocity
        return model.encode(poses, speeds)

    return (encoded(steps) - encoded(-steps)) / 2
