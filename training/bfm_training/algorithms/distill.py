"""Stage 1, DAgger: the student drives, the teacher says what it should have done."""

import torch
from torch import Tensor

from bfm_core.arrays import Array
from bfm_training.algorithms.base import Algorithm, Metrics, Rollout, imitation_losses
from bfm_training.algorithms.soap import Soap
from bfm_training.config import TrainConfig
from bfm_training.env.environment import Environment
from bfm_training.networks.actor import ACTION_SCALE, Actor
from bfm_training.networks.encoder import Encoder

_PEAK_RATE = 1.5e-3
_REPLAY_SIZE = 1_000_000
_REMEMBERED = ("observation", "z", "label", "kind")
_REPLAYS = 4  # times that a sample is trained on, on average
_PRIORITY_RANGE = (0.01, 0.07)  # a sample is replayed in proportion to its loss, within these
_HANDOVER_STEPS = 150_000  # over which a new student takes over from the teacher
_NOISE = 0.12  # at most, in units of the action scale


class Distill(Algorithm):
    def __init__(
        self, config: TrainConfig, env: Environment, actor: Actor, encoder: Encoder
    ) -> None:
        super().__init__(config, env, actor, encoder)
        actor.net.hasten()
        self._optimiser = self.saved["optimiser"] = Soap(actor.parameters(), 0.0, weight_decay=0.02)
        self._replay: Rollout = {}
        self._priority = torch.zeros(_REPLAY_SIZE)
        self._stored = 0

    def choose_action(self, means: Array, labels: Array | None, steps_done: int) -> Array:
        assert labels is not None
        student = 1.0 if self.config.start_from else min(steps_done / _HANDOVER_STEPS, 1.0)
        noise = self._noise.normal(0, _NOISE * ACTION_SCALE, means.shape)
        return labels + student * (means - labels) + noise * self._noise.random((len(means), 1))

    def learn(self, rollout: Rollout, steps_done: int) -> Metrics:
        samples = {name: steps.flatten(0, 1) for name, steps in rollout.items()}
        unseen = imitation_losses(self.actor, samples["mean"], samples["label"], samples["kind"])
        self._remember({name: samples[name] for name in _REMEMBERED}, unseen)
        warm_up = min(self._stored / (10 * len(unseen)), 1.0)
        cool_down = min(2.0 * (1 - steps_done / self.config.steps) + 0.02, 1.0)
        self._optimiser.set_rate(_PEAK_RATE * warm_up * cool_down)

        drawn = torch.multinomial(self._priority, _REPLAYS * len(unseen), replacement=True)
        for rows in drawn.split(self.config.batch_size):
            observation, z, labels, kind = (values[rows] for values in self._replay.values())
            losses = imitation_losses(self.actor, self.actor(observation, z)[0], labels, kind)
            self._optimiser.descend(losses.mean())
            self._priority[rows] = losses.detach().clamp(*_PRIORITY_RANGE)
        return {"loss/imitation": unseen.mean().item(), "loss/replay": losses.mean().item()}

    def _remember(self, samples: Rollout, losses: Tensor) -> None:
        rows = (self._stored + torch.arange(len(losses))) % _REPLAY_SIZE
        for name, values in samples.items():
            if name not in self._replay:
                self._replay[name] = values.new_empty(_REPLAY_SIZE, *values.shape[1:])
            self._replay[name][rows] = values
        self._priority[rows] = losses.clamp(*_PRIORITY_RANGE)
        self._stored += len(losses)
