"""What the training loop asks of an algorithm, and the parts that algorithms share."""

from abc import ABC, abstractmethod
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from bfm_core import robot
from bfm_core.arrays import Array
from bfm_core.model.features import FEATURES
from bfm_training.algorithms.coach import Coach
from bfm_training.config import TrainConfig
from bfm_training.env.environment import Environment
from bfm_training.env.regimen import Regimen
from bfm_training.networks.actor import Actor
from bfm_training.networks.encoder import Encoder
from bfm_training.references.library import Kind

Rollout = dict[str, Tensor]  # each (steps, robots, ...)
Metrics = dict[str, float]

# For a motion, a gait, a pose and a get-up, in action scales: errors below these count little.
_TOLERANCE = (0.2, 0.15, 0.04, 0.2)


class Algorithm(ABC):
    """`collect` and `learn` run at the same time, on two threads, and share nothing."""

    REGIMEN = Regimen()

    def __init__(
        self, config: TrainConfig, env: Environment, actor: Actor, encoder: Encoder
    ) -> None:
        self.config, self.env, self.actor = config, env, actor
        self.coach = Coach(Path(config.teacher)) if config.teacher else None
        self.saved: dict[str, Any] = {"actor": actor, "encoder": encoder}  # into checkpoints
        self._noise = np.random.default_rng(int(torch.randint(2**31, ())))

    @abstractmethod
    def choose_action(self, means: Array, labels: Array | None, steps_done: int) -> Array:
        """The targets to execute, given the policy's and the teacher's."""

    @abstractmethod
    def learn(self, rollout: Rollout, steps_done: int) -> Metrics:
        """Updates the networks from a rollout."""

    def collect(self, actor: Actor, steps_done: int) -> tuple[Rollout, Metrics]:
        """Runs a snapshot of the policy. `privileged` has one more step, for bootstrapping."""
        env = self.env
        record, terms = defaultdict(list), defaultdict(list)
        env.sampler.refresh()
        for _ in range(self.config.rollout_steps):
            means, cadence = actor.act(env.observation, env.z)
            labels = self.coach.labels(env) if self.coach else None
            action = self.choose_action(means, labels, steps_done).astype(np.float32)
            step = {"observation": env.observation, "z": env.z, "mean": means, "action": action}
            step |= {"privileged": env.privileged(), "kind": env.playheads.kind}
            step |= {"resting": env.resting}
            transition = env.step(action, cadence)
            step |= {"reward": transition.reward, "fell": transition.fell, "cut": transition.cut}
            step |= {"drift": env.drift.copy(), **({} if labels is None else {"label": labels})}
            for name, value in step.items():
                record[name].append(value)
            for name, value in transition.terms.items():
                terms[f"reward/{name}"].append(value.mean())
        record["privileged"].append(env.privileged())
        arrays = {name: np.stack(values) for name, values in record.items()}
        metrics = {name: float(np.mean(values)) for name, values in terms.items()}
        rollout = {name: torch.from_numpy(values) for name, values in arrays.items()}
        return rollout, metrics | _behaviour(arrays)


def imitation_losses(actor: Actor, targets: Tensor, labels: Tensor, kind: Tensor) -> Tensor:
    """One loss a sample. Robust, because the teacher's labels are wild during a fall."""
    tolerance = torch.tensor(_TOLERANCE)[kind, None]
    error = (targets - labels) / (actor.action_scale * tolerance)
    return (tolerance * torch.nn.functional.huber_loss(error, 0 * error, "none")).mean(dim=1)


def _behaviour(arrays: dict[str, Array]) -> Metrics:
    state, reference = np.split(arrays["privileged"][:-1, :, : 2 * FEATURES.size], 2, axis=-1)
    joint_error = np.abs(state - reference)[..., FEATURES["joint_angles"]].mean(axis=-1)
    metrics = {"reward": float(arrays["reward"].mean())}
    for kind in Kind:
        chosen = arrays["kind"] == kind
        if chosen.any():
            measures = {
                "share": chosen.mean(),
                "reward": arrays["reward"][chosen].mean(),
                "falls_per_minute": arrays["fell"][chosen].mean() * 60 * robot.CONTROL_RATE,
                "joint_error": joint_error[chosen].mean(),
                "velocity_error": np.linalg.norm(arrays["drift"][chosen][:, :2], axis=1).mean(),
            }
            metrics |= {f"{kind.name.lower()}/{k}": float(v) for k, v in measures.items()}
    return metrics
