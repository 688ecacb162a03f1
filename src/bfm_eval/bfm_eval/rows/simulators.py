"""The model in Isaac Lab beside MuJoCo: the same bodies, starts, prompts, noise and delays."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass

import numpy as np
import torch

from bfm_core import Model, Motion, robot
from bfm_core.arrays import Array
from bfm_core.elevation import HEIGHT_SCAN
from bfm_core.motion.following import has_lost, joint_error
from bfm_core.motion.motion import interpolate_poses
from bfm_core.robot.colliders import grounded
from bfm_core.rollout import FALLEN_TILT, steps_in
from bfm_core.world import WORLDS
from bfm_eval import metrics
from bfm_eval.bench import Bench
from bfm_eval.clips import held_out_clips
from bfm_eval.results import Check, Record, Result, SkippedError, grouped, means
from bfm_training.env.randomisation import Randomisation
from bfm_training.env.robots import Robots
from bfm_training.motion_lib.variety import random_stances
from bfm_training.sim import SIMULATORS
from bfm_training.sim.simulator import opener
from bfm_training.sim.tables import as_tensor

_SETTLE = steps_in(1)  # before a walk's speed counts
_COMMAND_RANGE = (-0.5, -0.3, -0.8), (1.0, 0.3, 0.8)  # m/s forward and left, rad/s
_TOLERANCE = 0.15
_CLIMBING_TIME = 9.0  # s
_ERRORS = {
    "joint_error": "joint error",
    "speed_error": "speed error",
    "yaw_rate_error": "yaw rate error",
}


@dataclass(frozen=True)
class PairedTrial:
    """The poses that are asked for and their latents, a row a step; a walk has a command too."""

    task: str
    name: str
    poses: Array
    latents: Array
    start_velocity: Array
    command: Array | None = None


def isaac_lab(bench: Bench) -> Result:
    if not np.allclose([bench.model.kp, bench.model.kd], [robot.KP, robot.KD], rtol=1e-4):
        raise SkippedError("the training simulators have the default gains, and this model others")
    opener("isaaclab")  # refuses at once if it is not installed
    trials = list(_trials(bench, bench.size(16, 3), steps_in(bench.size(8, 3))))
    episodes = [
        _measure(sim, trial, poses)
        for sim in SIMULATORS
        for trial, poses in zip(
            trials, drive(bench.model, trials, sim, bench.settings.seed), strict=True
        )
    ]
    summary = [
        {
            "task": task,
            "simulator": sim,
            "robots": len(group),
            "lost": sum(episode["lost"] for episode in group),
            **means(group, *_ERRORS),
        }
        for task, of_task in grouped(episodes, "task").items()
        for sim, group in grouped(of_task, "simulator").items()
    ]
    checks = []
    for mujoco, isaac in zip(summary[::2], summary[1::2], strict=True):
        checks.append(Check(f"{isaac['task']}: lost", isaac["lost"], "<=", mujoco["lost"]))
        for key, label in _ERRORS.items():
            if isaac[key] is not None and mujoco[key]:
                name = f"{isaac['task']}: {label}, relative gap to MuJoCo's"
                checks.append(Check(name, abs(isaac[key] / mujoco[key] - 1), "<=", _TOLERANCE))
    if HEIGHT_SCAN in bench.model.manifest.inputs:
        crossed = climb(bench.model, "isaaclab", bench.size(20, 4), bench.settings.seed)
        checks.append(Check("share that cross stairs in Isaac Lab", crossed.mean(), ">=", 0.75))
    return Result(checks, summary, episodes)


def climb(model: Model, sim: str, count: int, seed: int) -> Array:
    """Which of so many random bodies get over the world `stairs`, given its true scan."""
    world, policies = WORLDS["stairs"], [model.policy() for _ in range(count)]
    with closing(Robots(count, sim, "cpu", Randomisation(), seed, world)) as robots:
        qpos = robots.state.qpos.clone()
        qpos[:, 0] = torch.linspace(0.7, 1.0, count)
        robots.reset(robots.all_env_ids, qpos, robots.state.qvel)
        upright = torch.ones(count, dtype=torch.bool)
        for _ in range(steps_in(_CLIMBING_TIME)):
            state, targets = robots.state, []
            upright &= state.gravity[:, 2] < -np.cos(FALLEN_TILT)
            turns = (-1.5 * state.heading - state.qpos[:, 1]).clamp(-0.5, 0.5).tolist()
            senses = zip(*robots.sense().on_host(), strict=True)
            for policy, sensed, scan, turn in zip(
                policies, senses, state.height_scan, turns, strict=True
            ):
                policy.set_input(HEIGHT_SCAN, scan.numpy())
                targets.append(policy.step(*sensed, model.velocity(0.55, 0.0, turn)))  # type: ignore[call-arg]
            robots.step(as_tensor(np.array(targets), "cpu"))
        return (upright & (robots.state.qpos[:, 0] > world.bounds[1, 0])).numpy()


def drive(model: Model, trials: list[PairedTrial], sim: str, seed: int) -> Array:
    """Poses (trials, steps, 36) under the controller's own policy, with random bodies."""
    policies = [model.policy() for _ in trials]
    starts = [trial.poses[0] for trial in trials], [trial.start_velocity for trial in trials]
    with closing(Robots(len(trials), sim, "cpu", Randomisation(), seed)) as robots:
        robots.reset(robots.all_env_ids, *(as_tensor(np.array(part), "cpu") for part in starts))
        poses = [robots.state.qpos]
        for step in range(len(trials[0].poses) - 1):
            senses = zip(*robots.sense().on_host(), strict=True)
            targets = [
                policy.step(quat, gyro, q, dq, trial.latents[step])
                for policy, (quat, gyro, q, dq), trial in zip(policies, senses, trials, strict=True)
            ]
            robots.step(as_tensor(np.array(targets), "cpu"))
            poses.append(robots.state.qpos)
    return torch.stack(poses, dim=1).double().numpy()


def _trials(bench: Bench, each: int, steps: int) -> Iterator[PairedTrial]:
    model, at_rest = bench.model, np.zeros(robot.QVEL_SIZE)
    stand = np.tile(robot.stand_qpos(), (steps + 1, 1))
    for _ in range(each):
        yield PairedTrial("stand", "stand", stand, np.tile(model.stand, (steps, 1)), at_rest)
    for command in bench.rng().uniform(*_COMMAND_RANGE, (each, 3)):
        latents = _held(np.atleast_2d(model.velocity(*command)), steps)
        yield PairedTrial("walk", str(command.round(2).tolist()), stand, latents, at_rest, command)
    settings = bench.settings
    clips = held_out_clips(settings) if settings.dataset else _exercises(bench, 2 * each)
    names = [name for name, clip in clips.items() if len(clip) > steps // 2] or list(clips)
    for index in range(2 * each):
        name = names[index * len(names) // (2 * each)]
        clip = Motion(_held(clips[name].qpos, steps + 1), robot.CONTROL_RATE)
        yield PairedTrial("track", name, clip.qpos, model.track(clip), clip.qvel[0])


def _exercises(bench: Bench, count: int) -> dict[str, Motion]:
    """In place of a data set: from the stand to a random stance and back, every 3 s."""
    share = (1 - np.cos(np.linspace(0, 6 * np.pi, steps_in(9)))) / 2
    stand, clips = np.tile(robot.stand_qpos(), (len(share), 1)), {}
    for index, stance in enumerate(random_stances(count, bench.rng())):
        poses = interpolate_poses(stand, np.tile(stance, (len(share), 1)), share)
        clips[f"exercise {index}"] = Motion(grounded(poses), robot.CONTROL_RATE)
    return clips


def _held(rows: Array, count: int) -> Array:
    """The first `count` rows; the last one stands for any that are missing."""
    return rows[np.minimum(np.arange(count), len(rows) - 1)]


def _measure(sim: str, trial: PairedTrial, poses: Array) -> Record:
    """The errors count until the robot loses its reference, as in the tracking rows."""
    lost = has_lost(poses, trial.poses)
    end = int(lost.argmax()) if lost.any() else len(poses)
    record = {"task": trial.task, "name": trial.name, "simulator": sim, "lost": bool(lost.any())}
    record |= dict.fromkeys(_ERRORS)
    if trial.command is None:
        record["joint_error"] = joint_error(poses[:end], trial.poses[:end])
    elif end > 2 * _SETTLE:
        miss = metrics.mean_velocity(poses[_SETTLE:end]) - trial.command
        record |= {"speed_error": float(np.hypot(*miss[:2])), "yaw_rate_error": float(abs(miss[2]))}
    return record
