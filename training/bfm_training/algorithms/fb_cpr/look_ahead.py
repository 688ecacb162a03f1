"""A second update of the actor, which raises the same rewards through a learned model.

Small networks give F and the critics only a rough slope in the action. Over the next half second
the model gives a far better one, and they still answer for all that comes later.
"""

from collections import defaultdict

import torch
from torch import Tensor

from bfm_training.algorithms.fb_cpr.agent import Agent
from bfm_training.algorithms.fb_cpr.config import FbConfig
from bfm_training.algorithms.fb_cpr.interfaces import PolicyInterface
from bfm_training.algorithms.model_gradients import ModelGradients, Nudged
from bfm_training.env.saving import Saveable
from bfm_training.networks.dynamics import BODY
from bfm_training.runner.algorithm import Metrics, Rollout
from bfm_training.runner.distributed import DistributedContext
from bfm_training.runner.soap import Soap
from bfm_training.tasks.unsupervised import squared_raw_actions


class LookAhead(Saveable):
    saved = ("gradients", "optimiser")

    def __init__(
        self, config: FbConfig, agent: Agent, interface: PolicyInterface, dist: DistributedContext
    ) -> None:
        self._config, self._agent, self._interface = config, agent, interface
        self.gradients = ModelGradients(config.model, self._rewards, interface.lags, dist)
        self.optimiser = Soap(agent.behaviour.actor.parameters(), 0.0, dist=dist)
        self._steps: dict[str, list[Tensor]] = defaultdict(list)
        self._size = 1.0

    def record(self, step: Rollout) -> None:
        for name, values in step.items():
            self._steps[name].append(values)

    def update(self, steps_done: int, task_value: float) -> Metrics:
        """From the steps since the last. `task_value` scales the other rewards, as in `Agent`."""
        rollout = {name: torch.stack(steps) for name, steps in self._steps.items()}
        self._steps.clear()
        self._size = abs(task_value)
        pace = self._agent.pace
        metrics = self.gradients.update(rollout, self._means, self.optimiser, steps_done, pace)
        self.optimiser.zero_grad()
        return metrics

    def _means(self, batch: Rollout) -> Tensor:
        return self._interface.targets(self._agent.behaviour.act(batch["policy"], batch["z"]))

    def _rewards(self, rollout: Rollout, steps: Nudged) -> Tensor:
        """Of the penalties, it has only that for the action rate."""
        behaviour, learning = self._agent.behaviour, self._config.learning
        features, z = steps.body[:, BODY["features"]], rollout["z"].flatten(0, 1)
        task = (behaviour.encode(features) * z).sum(dim=1)
        style = self._agent.networks.discriminator(torch.cat([behaviour.describe(features), z], 1))
        rate = squared_raw_actions(steps.target_change / self._interface.span.on(z.device))
        penalty = self._config.task.rewards["action_rate"].settings["weight"] * rate
        return task + self._size * (learning.style * style + learning.auxiliary * penalty)
