"""Stage 1, DAgger: the student drives, the teacher says what it should have done."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from bfm_training.algorithms.rollouts import ReplayBuffer
from bfm_training.algorithms.student.algorithm import Student, imitation_losses
from bfm_training.algorithms.student.config import StudentConfig
from bfm_training.bounds import Amount, Count, Positive, Text
from bfm_training.env.env_ids import EnvIds
from bfm_training.networks.graphs import load_networks
from bfm_training.runner.algorithm import Metrics, Rollout
from bfm_training.runner.config import require
from bfm_training.runner.distributed import DistributedContext
from bfm_training.runner.soap import Soap

_REPLAY_SIZE = 1_000_000
_REMEMBERED = ("policy", "latent", "label", "kind")
_PRIORITY_RANGE = (0.01, 0.07)  # a sample is replayed in proportion to its loss, within these
_HANDOVER_STEPS = 150_000  # over which a new student takes over from the teacher
_NOISE = 0.12  # at most, in units of the action scale


@dataclass(frozen=True, kw_only=True)
class DistillConfig(StudentConfig):
    PRESETS = StudentConfig.PRESETS | {"smoke": StudentConfig.PRESETS["smoke"] | {"replays": 4}}
    PATHS = (*StudentConfig.PATHS, "terrain_teacher")

    terrain_teacher: Text | None = None  # a bundle with the same encoder; by default `start_from`
    checkpoint_seconds: Amount = 300.0  # a full replay buffer makes a checkpoint of 1.6 GB
    batch_size: Count = 1024
    replays: Positive = 2.0  # times that a sample is trained on, on average
    lr: Amount = 1.5e-3  # at its peak

    def check(self) -> None:
        require({"distill needs a teacher: pass --teacher PATH": bool(self.teacher)})
        super().check()


class Distill(Student[DistillConfig]):
    NAME, CONFIG = "distill", DistillConfig
    saved = (*Student.saved, "optimiser", "replay")

    def __init__(
        self, config: DistillConfig, dist: DistributedContext, resumed: dict[str, Any]
    ) -> None:
        super().__init__(config, dist, resumed)
        self._climber, inputs = None, config.task.further_inputs
        if inputs and (bundle := config.terrain_teacher or config.start_from):
            self._climber = load_networks(Path(bundle), inputs)[0].to(dist.device)
        self.actor.net.enable_bf16()
        self.optimiser = Soap(self.trained_parameters(), 0.0, weight_decay=0.02, dist=dist)
        self.replay = ReplayBuffer(_REPLAY_SIZE, dist.device)

    def untaught_labels(self, seen: Rollout) -> Tensor:
        """Those of the terrain's teacher, or of the model that the run began with."""
        if self._climber is None or not (ids := EnvIds(~seen["group"])):
            return seen["outputs"]
        targets, _ = self._climber(ids.take(seen["policy"]), ids.take(seen["latent"]))
        return ids.put(seen["outputs"], targets)

    def choose_action(self, seen: Rollout, steps_done: int) -> Tensor:
        student = 1.0 if self.config.start_from else min(steps_done / _HANDOVER_STEPS, 1.0)
        rng, scale, means = self.env.rng, _NOISE * self.actor.action_scale, seen["outputs"]
        noise = scale * rng.normal(*means.shape) * rng.uniform(0, 1, len(means), 1)
        return seen["label"].lerp(means, student) + noise

    def learn(self, rollout: Rollout, steps_done: int) -> Metrics:
        config, replay = self.config, self.replay
        new = {name: rollout[name].flatten(0, 1) for name in _REMEMBERED}
        means = rollout["outputs"].flatten(0, 1)
        unseen = imitation_losses(self.actor, means, new["label"], new["kind"])
        replay.add(new | {"priority": unseen.clamp(*_PRIORITY_RANGE)})

        warm_up = min(replay.stored / (10 * len(unseen)), 1.0)
        cool_down = min(2.0 * (1 - steps_done / config.steps) + 0.02, 1.0)
        self.optimiser.lr = config.lr * warm_up * cool_down
        priority, count = replay.columns["priority"], max(round(config.replays * len(unseen)), 1)
        for rows in torch.multinomial(priority[: len(replay)], count, True).split(
            config.batch_size
        ):
            batch = replay.take(rows)
            targets = self.actor(batch["policy"], batch["latent"])[0]
            losses = imitation_losses(self.actor, targets, batch["label"], batch["kind"])
            self.optimiser.step(losses.mean())
            priority[rows] = losses.detach().clamp(*_PRIORITY_RANGE)
        return {"loss/imitation": unseen.mean().item(), "loss/replay": losses.mean().item()}
