"""The tracker's update by PPO. A rollout's `privileged` has one more step than the rest."""

import torch
from torch import Tensor

from bfm_training.algorithms.track.config import PpoConfig
from bfm_training.algorithms.track.networks import Critic, Tracker
from bfm_training.runner.advantages import advantages
from bfm_training.runner.algorithm import Metrics, Rollout
from bfm_training.runner.distributed import DistributedContext
from bfm_training.runner.ppo import adapt_lr, clipped_loss, divergence, likelihood_ratio
from bfm_training.runner.soap import Soap

_FIRST_RATE, _LR_RANGE = 5e-4, (1e-6, 3e-3)


class Ppo:
    def __init__(
        self, actor: Tracker, critic: Critic, config: PpoConfig, dist: DistributedContext
    ) -> None:
        self._actor, self._critic, self._config, self._dist = actor, critic, config, dist
        self.actor_optimiser = Soap(actor.parameters(), _FIRST_RATE, dist=dist)
        self.critic_optimiser = Soap(critic.parameters(), config.critic_rate, dist=dist)

    def learn(self, rollout: Rollout, std: Tensor, pace: float) -> Metrics:
        """`pace` scales the updates, from 1 to 0, at which only the critic learns."""
        config, batch = self._config, self._prepare(rollout)
        self.critic_optimiser.set_lr(config.critic_rate * (pace or 1.0))
        kl = std.new_zeros(())
        for _ in range(config.epochs):
            order = torch.randperm(len(batch["return"]), device=std.device)
            for rows in order.tensor_split(config.minibatches):
                minibatch = {name: values[rows] for name, values in batch.items()}
                error = self._critic(minibatch["privileged"]) - minibatch["return"]
                self.critic_optimiser.step(error.square().mean())
                if pace:
                    kl = self._improve(minibatch, std)
        metrics = {"loss/value": batch["error"].square().mean().item()}
        if pace:
            metrics["kl"] = self._dist.mean(kl).item()
            overshoot = max(metrics["kl"] / (config.target_kl * pace), 0.25)
            metrics["rate"] = adapt_lr(self.actor_optimiser, overshoot, *_LR_RANGE)
        return metrics

    @torch.no_grad()
    def _prepare(self, rollout: Rollout) -> Rollout:
        config, privileged = self._config, rollout["privileged"]
        values = self._critic(privileged.flatten(0, 1)).view(privileged.shape[:2])
        outcomes = rollout["fell"], rollout["cut"]
        error = advantages(rollout["reward"], values, *outcomes, config.discount, config.trace)
        centred = error - self._dist.mean(error.mean())
        scaled = centred / (self._dist.mean(centred.square().mean()).sqrt() + 1e-8)
        batch = {name: rollout[name] for name in ("senses", "reference", "mean", "action")}
        batch |= {"privileged": privileged[:-1], "error": error, "return": values[:-1] + error}
        batch["advantage"] = scaled.clamp(-5, 5)
        return {name: steps.flatten(0, 1) for name, steps in batch.items()}

    def _improve(self, batch: Rollout, std: Tensor) -> Tensor:
        """One step. Returns how far the policy was from the one that collected, as a KL."""
        new, old = self._actor(batch["senses"], batch["reference"]), batch["mean"]
        ratio = likelihood_ratio(batch["action"], new, old, std)
        self.actor_optimiser.step(clipped_loss(ratio, batch["advantage"], self._config.clip))
        return divergence(new, old, std)
