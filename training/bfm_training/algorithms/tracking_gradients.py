"""A tracking task's rewards, in the form that the gradients through a learned model need."""

from dataclasses import replace
from functools import partial
from types import SimpleNamespace
from typing import Any

import torch
from torch import Tensor

from bfm_core import InputError
from bfm_core.model.features import FEATURES, SOLE_HEIGHTS
from bfm_training.algorithms import model_gradients
from bfm_training.algorithms.model_gradients import (
    LEAST_STEPS,
    Learner,
    ModelConfig,
    ModelGradients,
    Nudged,
)
from bfm_training.env.task import TaskCfg, TermCfg
from bfm_training.env.vec_env import VecEnv
from bfm_training.networks.dynamics import BODY, body_of
from bfm_training.runner.algorithm import Rollout
from bfm_training.runner.distributed import DistributedContext
from bfm_training.sim.tables import KD, KP

_STEEPNESS = 0.4  # of exp(-error / tolerance), at about a tolerance


def rules(learner: Learner, rollout_steps: int, style_weight: float) -> dict[str, bool]:
    """What a run's settings must meet."""
    if learner == "ppo":
        return {}
    return {
        f"the model learner needs rollouts of {LEAST_STEPS} steps or more": (
            rollout_steps >= LEAST_STEPS
        ),
        "the model learner takes no style_weight": not style_weight,
    }


def task_for(learner: Learner, task: TaskCfg) -> TaskCfg:
    """With the extras that the learner needs."""
    if learner == "ppo":
        return task
    return model_gradients.recording(replace(task, extras=task.extras | {"miss": TermCfg(_miss)}))


def tracking_gradients(
    config: ModelConfig, env: VecEnv, dist: DistributedContext
) -> ModelGradients:
    """Refuses a task with a reward that it cannot differentiate."""
    command, targets = env.command, env.robots.targets
    _terms(env.task, body_of(env.state), command.error, command.drift, targets, targets)
    return ModelGradients(config, partial(_rewards, env), env.task.history_lags, dist)


def _miss(env: VecEnv) -> Tensor:
    return torch.cat([env.command.error, env.command.drift, env.command.kind[:, None]], dim=1)


def _rewards(env: VecEnv, rollout: Rollout, steps: Nudged) -> Tensor:
    """Each bell is replaced by a cone, which has a slope however far off the robot is."""
    error, drift, kind = rollout["miss"].flatten(0, 1).split([FEATURES.size, 3, 1], dim=1)
    error, drift = error + steps.nudge[:, BODY["features"]], drift + steps.drift
    errors = _terms(env.task, steps.body, error, drift, steps.targets, steps.target_change)
    tolerances = env.base_tolerances * env.tolerances
    gains = torch.where(tolerances > 0, -_STEEPNESS / tolerances, 1.0)
    return (errors * gains * env.weights[kind[:, 0].long()]).sum(dim=1)


def _terms(
    task: TaskCfg, body: Tensor, error: Tensor, drift: Tensor, targets: Tensor, change: Tensor
) -> Tensor:
    """(N, rewards): the reward terms, which are shown what the model has of an environment."""
    device, features, q = body.device, body[:, BODY["features"]], body[:, FEATURES["joint_angles"]]
    torque = KP.on(device) * (targets - q) - KD.on(device) * body[:, BODY["dq"]]
    feet = {"foot_speed": body[:, BODY["foot_speed"]], "sole_heights": features[:, SOLE_HEIGHTS]}
    modelled: Any = SimpleNamespace(
        device=device,
        command=SimpleNamespace(error=error, drift=drift),
        robots=SimpleNamespace(target_change=change, torque=torque),
        state=SimpleNamespace(features=features, q=q, **feet),
    )
    values = []
    for name, term in task.rewards.items():
        try:
            values.append(term(modelled))
        except AttributeError as missing:
            raise InputError(
                f"the reward {name} reads `{missing.name}`, which the learned model does not "
                "predict: train this task with --set learner=ppo"
            ) from None
    return torch.stack(values, dim=1)
