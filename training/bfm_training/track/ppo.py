"""PPO (Schulman et al., 2017) for a Gaussian policy whose spread is given."""

import torch
from torch import Tensor

from bfm_training.frame.advantages import advantages
from bfm_training.frame.algorithm import Metrics
from bfm_training.frame.soap import Soap
from bfm_training.frame.team import Team
from bfm_training.track.config import PpoConfig
from bfm_training.track.networks import Critic, Tracker

Rollout = dict[str, Tensor]  # each (steps, robots, ...); `privileged` has one more step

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
            metrics["rate"] = self._adapt_rate(metrics["kl"] / (config.target_kl * pace))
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
        new, old, clip = (
            self._actor(batch["senses"], batch["reference"]),
            batch["mean"],
            self._config.clip,
        )
        misses = [((batch["action"] - mean) / spread).square().sum(dim=1) for mean in (old, new)]
        ratio, advantage = (0.5 * (misses[0] - misses[1])).clamp(-10, 3).exp(), batch["advantage"]
        gain = torch.minimum(ratio * advantage, ratio.clamp(1 - clip, 1 + clip) * advantage)
        self.actor_optimiser.descend(-gain.mean())
        return 0.5 * ((new.detach() - old) / spread).square().sum(dim=1).mean()

    def _adapt_rate(self, overshoot: float) -> float:
        rate = self.actor_optimiser.param_groups[0]["lr"] * min(max(overshoot, 0.25), 4.0) ** -0.2
        rate = min(max(rate, _RATES[0]), _RATES[1])
        self.actor_optimiser.set_rate(rate)
        return rate
