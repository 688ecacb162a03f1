"""The `track` algorithm: collects with a noisy tracker, rewards it, and improves it."""

import copy
from collections import defaultdict
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from bfm_core import robot
from bfm_core.model.features import FEATURES
from bfm_training.algorithms.track.bundles import load_tracker, write_tracker
from bfm_training.algorithms.track.config import TrackConfig
from bfm_training.algorithms.track.evaluation import evaluate
from bfm_training.algorithms.track.networks import Critic, Tracker, enable_bf16
from bfm_training.algorithms.track.ppo import Ppo
from bfm_training.algorithms.track.references import References
from bfm_training.algorithms.track.rewards import TERMS, Tolerances
from bfm_training.algorithms.track.sampler import Sampler
from bfm_training.algorithms.track.style import Style
from bfm_training.algorithms.track.task import TrackingTask
from bfm_training.dataset.loading import load_motions
from bfm_training.env.randomisation import EXACT, NOMINAL, Randomisation
from bfm_training.env.robots import Robots
from bfm_training.export.card import model_card
from bfm_training.networks.actor import ACTION_SCALE
from bfm_training.runner.algorithm import Algorithm, Metrics, Rollout
from bfm_training.runner.distributed import DistributedContext
from bfm_training.runner.state import Unchanged
from bfm_training.sim.simulator import opener
from bfm_training.sim.tables import as_tensor

_RANDOMISATION = {"full": Randomisation(), "nominal": NOMINAL, "none": EXACT}
_EXPLORATION = ACTION_SCALE * robot.per_joint(
    1.0, ankle_pitch=1.4, ankle_roll=0.8, waist=0.8, shoulder=0.5, elbow=0.5, wrist=0.5
)
_CRITIC_ONLY = 0.02  # of a run from a bundle: a new critic's advantages are noise
_AVERAGED_UPDATES = 10


class Track(Algorithm[TrackConfig]):
    CONFIG = TrackConfig

    def __init__(
        self, config: TrackConfig, dist: DistributedContext, resumed: dict[str, Any]
    ) -> None:
        super().__init__(config, dist, resumed)
        assert config.motions
        network, device, simulator = config.network, dist.device, opener(config.sim)
        self._clips = load_motions(config.motions)
        references = References(self._clips, device)
        if config.start_from:
            self.actor = load_tracker(Path(config.start_from)).to(device)
        else:
            self.actor = Tracker(network.widths, network.experts, network.ahead).to(device)
        self.average = copy.deepcopy(self.actor).requires_grad_(False)
        critic = Critic(network.critic_widths).to(device)
        for trained in (self.actor, critic):
            enable_bf16(trained)
        self._ppo = Ppo(self.actor, critic, config.ppo, dist)
        self.sampler = Sampler(references, config.adaptive_sampling, dist)
        self.tolerances = Tolerances(config.adaptive_tolerance, dist)
        self.style = Style(references, dist)

        ranges, seed = _RANDOMISATION[config.task.randomisation], dist.seed(config.seed)
        robots = Robots(config.robots, simulator, device, ranges, seed)
        self.task = TrackingTask(robots, references, self.sampler, config.task)
        self.saved |= {
            "references": Unchanged("the number of reference frames", len(references)),
            "actor": self.actor,
            "average": self.average,
            "critic": critic,
            "actor_optimiser": self._ppo.actor_optimiser,
            "critic_optimiser": self._ppo.critic_optimiser,
            "discriminator": self.style.discriminator,
            "discriminator_optimiser": self.style.optimiser,
            "sampler": self.sampler,
            "tolerances": self.tolerances,
            "task": self.task,
        }

    def iterate(self, steps_done: int) -> tuple[int, Metrics]:
        config, progress = self.config, steps_done / self.config.steps
        metrics = self._evaluate("untrained") if steps_done == 0 else {}
        first, last = config.ppo.exploration
        std = as_tensor(_EXPLORATION * (first + progress * (last - first)), self.dist.device)
        rollout = self._collect(std)
        metrics |= self._reward(rollout)
        waiting = config.start_from and progress < _CRITIC_ONLY
        pace = 0.0 if waiting else min(3 * (1 - progress) + 0.2, 1.0)
        metrics |= self._ppo.learn(rollout, std, pace)
        self.sampler.learn(*(rollout[name].flatten() for name in ("frames", "fell", "joint_error")))
        # The mean of recent weights is exported: it lacks the noise of the last few updates.
        for mean, newest in zip(self.average.parameters(), self.actor.parameters(), strict=True):
            mean.lerp_(newest.detach(), 1 / _AVERAGED_UPDATES)

        taken = rollout["reward"].numel()
        steps, every = steps_done + taken * self.dist.size, config.evaluation_steps
        if steps // every > steps_done // every or steps >= config.steps:
            metrics |= self._evaluate("evaluation")
        return taken, metrics

    def export(self, folder: Path) -> None:
        notice = "It knows those motions and the stand, and may fall in any other."
        card = model_card("track", self.config, notice)
        write_tracker(folder, copy.deepcopy(self.average).cpu(), card)

    def close(self) -> None:
        self.task.robots.close()

    @torch.no_grad()
    def _collect(self, std: Tensor) -> Rollout:
        task, record = self.task, defaultdict(list)
        for _ in range(self.config.ppo.rollout_steps):
            reference = task.playheads.features(self.actor.ahead).flatten(1)
            mean = self.actor(task.senses, reference)
            action = mean + std * task.robots.random.normal(*mean.shape)
            step = {"senses": task.senses, "reference": reference, "mean": mean, "action": action}
            step["privileged"] = task.privileged()
            for name, values in (step | task.step(action)._asdict()).items():
                record[name].append(values)
        record["privileged"].append(task.privileged())
        return {name: torch.stack(steps) for name, steps in record.items()}

    def _reward(self, rollout: Rollout) -> Metrics:
        """Adds the reward to a rollout, and lets the tolerances and the discriminator learn."""
        errors, metrics = rollout["errors"], {}
        reward = self.tolerances.reward(errors)
        self.tolerances.learn(errors)
        if weight := self.config.style_weight:
            before = rollout["privileged"][:-1, :, : FEATURES.size].flatten(0, 1)
            after = rollout["features"].flatten(0, 1)
            style = self.style.reward(before, after).view_as(reward)
            reward = reward.lerp(style, weight * rollout["in_clip"])  # no clip shows a blend
            metrics = self.style.learn(before, after) | {"style": style.mean().item()}
        # A step that cost more than it paid would make falling the better choice.
        rollout["reward"] = (reward - rollout["effort"]).clamp(min=0)

        means = {name: rollout[name].mean() for name in ("reward", "effort", "joint_error")}
        means["falls_per_minute"] = rollout["fell"].float().mean() * 60 * robot.CONTROL_RATE
        for index, name in enumerate(TERMS):
            means[f"error/{name}"] = errors[..., index].mean()
            if self.config.adaptive_tolerance:
                means[f"tolerance/{name}"] = self.tolerances.values[index]
        return metrics | {name: value.item() for name, value in means.items()}

    def _evaluate(self, heading: str) -> Metrics:
        if self.dist.rank:
            return {}
        config, tracker = self.config, copy.deepcopy(self.average).cpu()
        count, seconds = config.evaluation_robots, config.evaluation_seconds
        figures = evaluate(tracker, self._clips, count, seconds, config.seed)
        return {f"{heading}/{name}": value for name, value in figures.items()}
