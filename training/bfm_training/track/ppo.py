"""The tracker's update by PPO. A rollout's `privileged` has one more step than the rest."""

import torch
from torch import Tensor

from bfm_training.frame.advantages import advantages
from bfm_training.frame.algorithm import Metrics, Rollout
from bfm_training.frame.ppo import adapt_rate, clipped_loss, divergence, likelihood_ratio
from bfm_training.frame.soap import Soap
from bfm_training.frame.team import Team
from bfm_training.track.config import PpoConfig
from bfm_training.track.networks import Critic, Tracker

_FIRST_RATE, _RATES = 5e-4, (1e-6, 3e-3)


class Ppo:
    def __init__(self, actor: Tracker, critic: Critic, config: PpoConfig, team: Team) -> None:
        self._actor, self._critic, self._config, self._team = actor, critic, config, team
        self.actor_optimiser = Soap(actor.parameters(), _FIRST_RATE, team=team)
        self.critic_optimiser = Soap(critic.parameters(), config.critic_rate, team=team)

    def learn(self, rollout: Rollout, spread: Tensor, pace: float) -> Metrics:
        """`pace` scales the updates, from 1 to 0, at which only the critic learns."""
        config, batch = self._config, self._prepare(rollout)
        self.critic_optimiser.set_rate(config.critic_rate * (pace or 1.0))
        kl = spread.new_zeros(())
        for _ in range(config.epochs):
            order = torch.randperm(len(batch["return"]), device=spread.device)
            for rows in order.tensor_split(config.minibatches):
                minibatch = {name: values[rows] for name, values in batch.items()}
                error = self._critic(minibatch["privileged"]) - minibatch["return"]
                self.critic_optimiser.descend(error.square().mean())
                if pace:
                    kl = self._improve(minibatch, spread)
        metrics = {"loss/value": batch["error"].square().mean().item()}
        if pace:
            metrics["kl"] = self._team.mean(kl).item()
            overshoot = max(metrics["kl"] / (config.target_kl * pace), 0.25)
            metrics["rate"] = adapt_rate(self.actor_optimiser, overshoot, *_RATES)
        return metrics

    @torch.no_grad()
    def _prepare(self, rollout: Rollout) -> Rollout:
        config, privileged = self._config, rollout["privileged"]
        values = self._critic(privileged.flatten(0, 1)).view(privileged.shape[:2])
        outcomes = rollout["fell"], rollout["cut"]
        error = advantages(rollout["reward"], values, *outcomes, config.discount, config.trace)
        centred = error - self._team.mean(error.mean())
        scaled = centred / (self._team.mean(centred.square().mean()).sqrt() + 1e-8)
        batch = {name: rollout[name] for name in ("senses", "reference", "mean", "action")}
        batch |= {"privileged": privileged[:-1], "error": error, "return": values[:-1] + error}
        batch["advantage"] = scaled.clamp(-5, 5)
        return {name: steps.flatten(0, 1) for name, steps in batch.items()}

    def _improve(self, batch: Rollout, spread: Tensor) -> Tensor:
        """One step. Returns how far the policy was from the one that collected, as a KL."""
        new, old = self._actor(batch["senses"], batch["reference"]), batch["mean"]
        ratio = likelihood_ratio(batch["action"], new, old, spread)
        self.actor_optimiser.descend(clipped_loss(ratio, batch["advantage"], self._config.clip))
        return divergence(new, old, spread)
