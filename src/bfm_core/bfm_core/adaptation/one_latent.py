"""Search over one latent, for a pose or a reward, by an evolution strategy.

The search moves only in directions that mean something to the policy: those in which B changes
when the state's height, lean, velocity or joints do.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from bfm_core import robot, rotations
from bfm_core.adaptation.search import Adaptation, Figures, Search, compare
from bfm_core.arrays import Array, finite_array
from bfm_core.errors import InputError
from bfm_core.model import Model
from bfm_core.rewards import infer, parse_reward
from bfm_core.robot.colliders import grounded, sole_heights
from bfm_core.robot.kinematics import forward_kinematics
from bfm_core.rollout import Trace, prompted, roll_out, spells, steps_in
from bfm_core.simulation import SimulatedRobot

_POPULATION, _PARENTS = 20, 5
_SEARCH_STEPS, _TRIAL_STEPS = steps_in(5), steps_in(20)
_BLEND_STEPS = steps_in(0.5)  # as the controller eases into a saved prompt
_LIFTED = 0.02  # m of a goal's sole
_LOW_PELVIS = 0.4  # m: a prompt that asks for less is meant to go down to the floor
_JOINT_SPREAD = robot.per_joint(
    0.12, ankle_roll=0.06, shoulder=0.2, shoulder_yaw=0, elbow=0, wrist=0
)
_LEAN_SPREAD, _HEIGHT_SPREAD = 0.05, 0.015  # rad and m
_VELOCITY_SPREAD = np.array([0.08, 0.08, 0, 0, 0, 0.15])  # of the pelvis, m/s and rad/s

Payoff = Callable[[Trace], Array]  # from 0 to 1 for each step


def adapt_goal(model: Model, pose: ArrayLike, search: Search | None = None) -> Adaptation:
    """A latent that holds a pose (36,) better than `model.goal` does, on the right feet.

    Its figures include "balance_seconds": the longest time, out of 20 s, on just the pose's feet.
    """
    start = model.goal(pose)
    target = grounded(finite_array(pose, (robot.QPOS_SIZE,), "the pose"))
    soles = sole_heights(forward_kinematics(target))

    def on_its_feet(trace: Trace) -> Array:
        return (trace.contacts == (soles < _LIFTED)).all(axis=1)

    def payoff(trace: Trace) -> Array:
        # The sole heights lead the way to contacts that are not yet right.
        sole_error = np.abs(sole_heights(forward_kinematics(trace.qpos)) - soles).max(axis=1)
        feet = 0.1 + 0.3 * np.exp(-sole_error / 0.1) + 0.6 * on_its_feet(trace)
        shape = np.exp(-np.abs(trace.qpos[:, 7:] - target[7:]).mean(axis=1) / 0.15)
        calm = np.exp(-np.linalg.norm(trace.qvel[:, :3], axis=1) / 0.2)
        return feet * (0.4 + 0.3 * shape + 0.3 * calm)

    def figures(trace: Trace) -> Figures:
        return {
            "balance_seconds": spells(on_its_feet(trace)).max(initial=0) / robot.CONTROL_RATE,
            "joint_error": np.abs(trace.qpos[:, 7:] - target[7:]).mean(),
        }

    state = (target, np.zeros(robot.QVEL_SIZE))
    return _adapt(model, start, state, payoff, figures, search or Search())


def adapt_reward(model: Model, text: str, search: Search | None = None) -> Adaptation:
    """A latent that earns more of a task or an expression than `model.reward` does."""
    if not isinstance(text, str):
        raise InputError("adapt_reward takes a task name or an expression")
    start, reward = infer(model, text).z, parse_reward(text)
    nearest = np.linalg.norm(model.bank.z - start, axis=1).argmin()

    def payoff(trace: Trace) -> Array:
        return (reward(trace.qpos, trace.qvel) - reward.lowest) / (reward.highest - reward.lowest)

    def figures(trace: Trace) -> Figures:
        return {"mean_reward": reward(trace.qpos, trace.qvel).mean()}

    state = (model.bank.qpos[nearest], model.bank.qvel[nearest])
    return _adapt(model, start, state, payoff, figures, search or Search())


def _adapt(
    model: Model,
    start: Array,
    state: tuple[Array, Array],
    payoff: Payoff,
    figures: Callable[[Trace], Figures],
    search: Search,
) -> Adaptation:
    upright = bool(state[0][2] > _LOW_PELVIS)
    fractions = np.linspace(0, 1, _BLEND_STEPS)

    def run(z: Array, seed: int, steps: int) -> tuple[float, Trace]:
        blend = np.array([model.blend(model.stand, z, t**2 * (3 - 2 * t)) for t in fractions])
        body = SimulatedRobot(search.conditions, seed, model.kp, model.kd)
        trace = roll_out(body, prompted(model, blend), steps, until_fall=upright)
        return 1 - float(payoff(trace).sum()) / steps, trace

    def trial(z: Array, seed: int) -> Figures:
        cost, trace = run(z, seed, _TRIAL_STEPS)
        return {"cost": cost, "falls": upright and trace.fell, **figures(trace)}

    directions = _directions(model, *state)
    rng = np.random.default_rng(search.seed)
    centre, spread = np.zeros(len(directions)), np.ones(len(directions))
    weights = np.log(_PARENTS + 0.5) - np.log(np.arange(1, _PARENTS + 1))
    weights /= weights.sum()
    best, lowest = start, np.inf
    for seed in search.each_round():
        noise = spread * rng.standard_normal((_POPULATION // 2, len(centre)))
        offsets = np.vstack([noise, -noise])
        candidates = [model.check_latent(z) for z in start + (centre + offsets) @ directions]
        costs = [run(z, seed, _SEARCH_STEPS)[0] for z in candidates]
        parents = offsets[np.argsort(costs)[:_PARENTS]]
        centre += weights @ parents
        spread = 0.97 * np.sqrt(0.85 * spread**2 + 0.15 * weights @ parents**2)
        z = model.check_latent(start + centre @ directions)
        if (cost := trial(z, seed)["cost"]) < lowest:
            # One lucky trial must not win: it counts only as well as a second one.
            cost = max(cost, trial(z, seed + 1)["cost"])
            best, lowest = (z, cost) if cost < lowest else (best, lowest)
        search.report(lowest)
    return compare(trial, start, best)


def _directions(model: Model, qpos: Array, qvel: Array) -> Array:
    """The changes (K, D) of B for one typical step in each thing that may be varied."""
    spreads = np.r_[_HEIGHT_SPREAD, _LEAN_SPREAD, _LEAN_SPREAD, _JOINT_SPREAD, _VELOCITY_SPREAD]
    steps = np.diag(spreads)[spreads > 0]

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
