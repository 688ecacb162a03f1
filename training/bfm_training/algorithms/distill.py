"""Stage 1, DAgger: the student drives, the teacher says what it should have done."""

import torch

from bfm_core.arrays import Array
from bfm_training.algorithms.base import Algorithm, Metrics, Rollout, imitation_losses
from bfm_training.algorithms.soap import Soap
from bfm_training.config import TrainConfig
from bfm_training.env.environment import Environment
from bfm_training.networks.actor import ACTION_SCALE, Actor
from bfm_training.networks.encoder import Encoder

_PEAK_RATE = 1.5e-3
_REPLAY_SIZE = 600_000
_REPLAYS = 4  # times that a sample is trained on, on average
_HANDOVER_STEPS = 150_000  # over which a new student takes over from the teacher
_NOISE = 0.12  # at most, in units of the action scale


class Distill(Algorithm):
    def __init__(
        self, config: TrainConfig, env: Environment, actor: Actor, encoder: Encoder
    ) -> None:
        super().__init__(config, env, actor, encoder)
        self._optimiser = self.saved["optimiser"] = Soap(actor.parameters(), 0.0, weight_decay=0.02)
        self._replay: Rollout = {}
        self._stored = 0

    def choose_action(self, means: Array, labels: Array | None, steps_done: int) -> Array:
        assert labels is not None
        student = 1.0 if self.config.start_from else min(steps_done / _HANDOVER_STEPS, 1.0)
        noise = self._noise.normal(0, _NOISE * ACTION_SCALE, means.shape)
        return labels + student * (means - labels) + noise * self._noise.random((len(means), 1))

    def learn(self, rollout: Rollout, steps_done: int) -> Metrics:
        count = self._remember({k: rollout[k].flatten(0, 1) for k in ("observation", "z", "label")})
        warm_up = min(self._stored / (10 * count), 1.0)
        cool_down = min(2.0 * (1 - steps_done / self.config.steps) + 0.02, 1.0)
        self._optimiser.set_rate(_PEAK_RATE * warm_up * cool_down)
        for _ in range(_REPLAYS * count // self.config.batch_size):
            rows = torch.randint(min(self._stored, _REPLAY_SIZE), (self.config.batch_size,))
            observation, z, labels = (values[rows] for values in self._replay.values())
            loss = imitation_losses(self.actor, self.actor(observation, z)[0], labels).mean()
            self._optimiser.descend(loss)
        unseen = imitation_losses(
            self.actor, *(rollout[k].flatten(0, 1) for k in ("mean", "label"))
        )
        return {"loss/imitation": loss.item(), "loss/imitation_unseen": unseen.mean().item()}

    def _remember(self, samples: Rollout) -> int:
        count = len(samples["z"])
        rows = (self._stored + torch.arange(count)) % _REPLAY_SIZE
        for name, values in samples.items():
            if name not in self._replay:
                self._replay[name] = torch.empty(_REPLAY_SIZE, values.shape[1])
            self._replay[name][rows] = values
        self._stored += count
        return count
