"""The one measure of tracking during training: clips from their start, on robots new to it."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from torch import Tensor

from bfm_core import robot
from bfm_core.arrays import Array
from bfm_core.model.features import FEATURES, SOLE_HEIGHTS
from bfm_core.motion.following import FASTEST_START, LIFTED
from bfm_training.env.randomisation import Randomisation
from bfm_training.env.state import lifted
from bfm_training.env.task import TaskCfg, TermCfg
from bfm_training.env.vec_env import CommandTerm, VecEnv
from bfm_training.mdp.terminations import is_lost
from bfm_training.motion_lib.library import MotionLibrary
from bfm_training.runner.algorithm import Metrics

_GROUP = 32  # clips of about one length, which are simulated together


class TrackingScore(NamedTuple):
    """The first two count every frame. The last three are means over those before any fall."""

    error: float  # the mean length of the vector of 29 joint errors, rad
    distance: float  # the same under the best reordering of the frames: earth mover's
    survival: float
    upright: float  # the share of the frames before a fall
    seconds: float
    joint_error: float  # rad, of a joint
    velocity_error: float  # m/s, of the pelvis
    contact_agreement: float

    @classmethod
    def of(cls, features: Array, wanted: Array) -> "TrackingScore":
        angles, errors = FEATURES["joint_angles"], features - wanted
        costs = cdist(features[:, angles], wanted[:, angles])
        lost = is_lost(torch.from_numpy(errors)).numpy()
        kept = int(lost.argmax()) + 1 if lost.any() else len(lost)
        agree = (features[:, SOLE_HEIGHTS] > LIFTED) == (wanted[:, SOLE_HEIGHTS] > LIFTED)
        return cls(
            costs.diagonal().mean(),
            costs[linear_sum_assignment(costs)].mean(),
            not lost.any(),
            float(np.mean(lost.cumsum() == 0)),
            kept / robot.CONTROL_RATE,
            np.abs(errors[:kept, angles]).mean(),
            np.linalg.norm(errors[:kept, FEATURES["linear_velocity"]], axis=1).mean(),
            agree[:kept].mean(),
        )


def summary(scores: list[TrackingScore], heading: str) -> Metrics:
    means = zip(TrackingScore._fields, np.mean(scores, axis=0).tolist(), strict=True)
    return {f"{heading}/{name}": mean for name, mean in means}


@torch.no_grad()
def evaluate_tracking(
    task: TaskCfg,
    act: Callable[[VecEnv, Tensor], tuple[Tensor, ...]],
    library: MotionLibrary,
    clips: Tensor,
    most_steps: int,
    randomisation: Randomisation,
    seed: int = 0,
) -> list[TrackingScore]:
    """`act(env, frames)` gives the task's action. It runs unpushed in MuJoCo, at 5 ms."""
    bare = TaskCfg(
        task.name, TermCfg(CommandTerm), task.action, task.observations, robot=task.robot
    )
    bare = replace(bare, randomisation=randomisation, history_lags=task.history_lags)
    steps, scores = (library.lengths[clips] - 1).clamp(1, most_steps), {}
    groups = steps.argsort(stable=True).split(_GROUP) if len(clips) else ()
    for number, group in enumerate(groups):
        frames = library.windows(library.starts[clips[group]], int(steps[group].max()) + 1)
        qpos, qvel = library.qpos[frames[:, 0]], library.qvel[frames[:, 0]]
        with closing(VecEnv(bare, len(group), device=library.device, seed=seed + number)) as env:
            start = lifted(qpos), qvel.clamp(-FASTEST_START, FASTEST_START)
            env.robots.reset(env.robots.all_env_ids, *start)
            reached = []
            for now in frames[:, :-1].T:
                env.step(*act(env, now))
                reached.append(env.state.features)
        runs = torch.stack(reached, dim=1).cpu(), library.features[frames[:, 1:]].cpu()
        for index, *pair in zip(group.tolist(), *runs, strict=True):
            scores[index] = TrackingScore.of(*(run[: int(steps[index])].numpy() for run in pair))
    return [scores[index] for index in range(len(clips))]
