"""Stage 1, DAgger: the student drives, the teacher says what it should have done."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from bfm_core import InputError
from bfm_training.algorithms.student.algorithm import Student, imitation_losses
from bfm_training.algorithms.student.config import StudentConfig
from bfm_training.runner.algorithm import Metrics, Rollout
from bfm_training.runner.distributed import DistributedContext
from bfm_training.runner.soap import Soap

_PEAK_LR = 1.5e-3
_REPLAY_SIZE = 1_000_000
_REMEMBERED = ("observation", "z", "label", "kind")
_REPLAYS = 4  # times that a sample is trained on, on average
_PRIORITY_RANGE = (0.01, 0.07)  # a sample is replayed in proportion to its loss, within these
_HANDOVER_STEPS = 150_000  # over which a new student takes over from the teacher
_NOISE = 0.12  # at most, in units of the action scale


@dataclass(frozen=True)
class DistillConfig(StudentConfig):
    checkpoint_seconds: float = 300.0  # a full replay buffer makes a checkpoint of 1.6 GB

    def check(self) -> None:
        if not self.teacher:
            raise InputError("distill needs a teacher: pass --teacher PATH")
        super().check()


class Replay:
    """The latest samples, each with its chance of being drawn."""

    def __init__(self, device: torch.device) -> None:
        self.samples: Rollout = {}
        self.priority = torch.zeros(_REPLAY_SIZE, device=device)
        self.stored = 0

    def add(self, samples: Rollout, losses: Tensor) -> None:
        rows = (self.stored + torch.arange(len(losses), device=losses.device)) % _REPLAY_SIZE
        self._put(rows, samples)
        self.priority[rows] = losses.clamp(*_PRIORITY_RANGE)
        self.stored += len(losses)

    def state_dict(self) -> dict[str, Any]:
        columns = {"priority": self.priority, **self.samples}
        if self.stored < _REPLAY_SIZE:  # a mere slice would be saved with the empty rows too
            columns = {name: values[: self.stored].clone() for name, values in columns.items()}
        return {"stored": self.stored, **columns}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.stored, rows = state["stored"], slice(len(state["priority"]))
        self.priority[rows] = state["priority"]
        self._put(rows, {name: state[name] for name in _REMEMBERED})

    def _put(self, rows: Tensor | slice, samples: Rollout) -> None:
        for name, values in samples.items():
            if name not in self.samples:
                shape = _REPLAY_SIZE, *values.shape[1:]
                self.samples[name] = values.new_empty(shape, device=self.priority.device)
            self.samples[name][rows] = values


class Distill(Student):
    NAME, CONFIG = "distill", DistillConfig

    def __init__(
        self, config: DistillConfig, dist: DistributedContext, resumed: dict[str, Any]
    ) -> None:
        super().__init__(config, dist, resumed)
        self.actor.net.enable_bf16()
        self._optimiser = Soap(self.actor.parameters(), 0.0, weight_decay=0.02, dist=dist)
        self._replay = Replay(dist.device)
        self.saved |= {"optimiser": self._optimiser, "replay": self._replay}

    def choose_action(self, means: Tensor, labels: Tensor | None, steps_done: int) -> Tensor:
        assert labels is not None
        student = 1.0 if self.config.start_from else min(steps_done / _HANDOVER_STEPS, 1.0)
        random, scale = self.env.robots.random, _NOISE * self.actor.action_scale
        noise = scale * random.normal(*means.shape) * random.uniform(0, 1, len(means), 1)
        return labels.lerp(means, student) + noise

    def learn(self, rollout: Rollout, steps_done: int) -> Metrics:
        samples = {name: steps.flatten(0, 1) for name, steps in rollout.items()}
        unseen = imitation_losses(self.actor, samples["mean"], samples["label"], samples["kind"])
        replay = self._replay
        replay.add({name: samples[name] for name in _REMEMBERED}, unseen)
        warm_up = min(replay.stored / (10 * len(unseen)), 1.0)
        cool_down = min(2.0 * (1 - steps_done / self.config.steps) + 0.02, 1.0)
        self._optimiser.set_lr(_PEAK_LR * warm_up * cool_down)

        drawn = torch.multinomial(replay.priority, _REPLAYS * len(unseen), replacement=True)
        for rows in drawn.split(self.config.batch_size):
            observation, z, labels, kind = (values[rows] for values in replay.samples.values())
            losses = imitation_losses(self.actor, self.actor(observation, z)[0], labels, kind)
            self._optimiser.step(losses.mean())
            replay.priority[rows] = losses.detach().clamp(*_PRIORITY_RANGE)
        return {"loss/imitation": unseen.mean().item(), "loss/replay": losses.mean().item()}
