"""The one PPO (Schulman et al., 2017), with generalised advantage estimation."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import torch
from torch import Tensor

from bfm_training.bounds import Amount, Count, Discount, Positive, Share
from bfm_training.runner.algorithm import Metrics, Rollout
from bfm_training.runner.distributed import DistributedContext

_LEAST_LR = 1e-6


@dataclass(frozen=True)
class PpoConfig:
    epochs: Count = 4
    discount: Discount = 0.97
    gae_lambda: Share = 0.9
    clip: Amount = 0.3
    target_kl: Positive | None = 0.09  # of an update; the learning rate follows it
    max_lr: Amount = 3e-3  # and without a target, the only one
    critic_lr: Amount = 1.5e-3


class Optimiser(Protocol):
    lr: float

    def step(self, loss: Tensor) -> None: ...


class Distribution(Protocol):
    """A policy, as PPO needs it. Its `outputs` for a batch say how likely each action is."""

    def outputs(self, batch: Rollout) -> Tensor: ...

    def log_ratio(self, new: Tensor, old: Tensor, batch: Rollout) -> Tensor: ...

    def kl(self, new: Tensor, old: Tensor) -> Tensor: ...


@dataclass(frozen=True)
class Gaussian:
    """Its outputs are the means."""

    outputs: Callable[[Rollout], Tensor]
    std: Tensor

    def log_ratio(self, new: Tensor, old: Tensor, batch: Rollout) -> Tensor:
        return self.kl(batch["action"], old) - self.kl(batch["action"], new)

    def kl(self, new: Tensor, old: Tensor) -> Tensor:
        return 0.5 * ((new - old) / self.std).square().sum(dim=-1)


def advantages(
    reward: Tensor, values: Tensor, terminated: Tensor, truncated: Tensor, config: PpoConfig
) -> Tensor:
    """(T, N), for values (T + 1, N) on the scale of a mean reward.

    A termination ends all reward. A truncated episode is taken to go on as it was.
    """
    following = torch.where(truncated, values[:-1], values[1:]) * ~terminated
    result = (1 - config.discount) * reward + config.discount * following - values[:-1]
    carried = config.discount * config.gae_lambda * ~(terminated | truncated)
    for step in reversed(range(len(result) - 1)):
        result[step] += carried[step] * result[step + 1]
    return result


@dataclass
class Ppo:
    """Updates from rollouts of `collect`, whose `critic` has one more step than the rest.

    A rollout may have `live`, the steps that count, and `exploring`, those whose actions teach.
    The advantages within its `group` and those outside it are scaled apart.
    Its `outputs` are those of the policy that collected it, which may be an update behind.
    A `recurrent` policy gets each robot's steps in order, as (robots, steps, ...).
    """

    config: PpoConfig
    critic: Callable[[Tensor], Tensor]
    optimiser: Optimiser
    critic_optimiser: Optimiser
    dist: DistributedContext
    recurrent: bool = False

    def update(
        self,
        rollout: Rollout,
        policy: Distribution,
        minibatches: int,
        pace: float,
        extra_loss: Callable[[Tensor, Rollout], Tensor] | None = None,
    ) -> Metrics:
        """`pace` scales the update, from 1 to 0, at which only the critic learns."""
        config, batch, kl = self.config, self._prepare(rollout), rollout["reward"].new_zeros(())
        self.critic_optimiser.lr = config.critic_lr * (pace or 1.0)
        if config.target_kl is None:
            self.optimiser.lr = config.max_lr * pace
        if pace and "outputs" not in batch:
            batch["outputs"] = torch.no_grad()(policy.outputs)(batch)
        for _ in range(config.epochs):
            order = torch.randperm(len(batch["return"]), device=kl.device)
            for rows in order.tensor_split(min(minibatches, len(order))):
                some = {name: values.index_select(0, rows) for name, values in batch.items()}
                errors = self._values(some["critic"]) - some["return"]
                self.critic_optimiser.step(_mean(errors.square(), some))
                if pace:
                    new, old = policy.outputs(some), some["outputs"]
                    ratio = policy.log_ratio(new, old, some).clamp(-10, 3).exp()
                    gain = some["advantage"]
                    clipped = ratio.clamp(1 - config.clip, 1 + config.clip)
                    loss = -_mean(torch.minimum(ratio * gain, clipped * gain), some)
                    self.optimiser.step(loss + extra_loss(new, some) if extra_loss else loss)
                    kl = _mean(policy.kl(new.detach(), old), some)
        metrics = {"loss/value": _mean(batch["error"].square(), batch).item()}
        if pace:
            metrics["kl"] = self.dist.mean(kl).item()
            if config.target_kl:
                overshoot = min(max(metrics["kl"] / (config.target_kl * pace), 0.25), 4.0)
                lr = self.optimiser.lr * overshoot**-0.2
                self.optimiser.lr = min(max(lr, _LEAST_LR), config.max_lr)
            metrics["lr"] = self.optimiser.lr
        return metrics

    def _values(self, observations: Tensor) -> Tensor:
        return self.critic(observations.flatten(0, -2)).view(observations.shape[:-1])

    @torch.no_grad()
    def _prepare(self, rollout: Rollout) -> Rollout:
        values, ends = (
            self._values(rollout["critic"]),
            (rollout["terminated"], rollout["truncated"]),
        )
        error = advantages(rollout["reward"], values, *ends, self.config)
        batch = {"live": torch.ones_like(error), **rollout, "critic": rollout["critic"][:-1]}
        groups = [batch["group"], ~batch["group"]] if "group" in batch else [True]
        scaled = torch.zeros_like(error)
        for members in groups:
            some = {"live": batch["live"] * members}
            centred = error - self.dist.mean(_mean(error, some))
            spread = self.dist.mean(_mean(centred.square(), some)).sqrt()
            scaled += members * centred / (spread + 1e-8)
        batch |= {"error": error, "return": values[:-1] + error}
        batch["advantage"] = scaled.clamp(-5, 5) * batch.get("exploring", 1.0)
        if self.recurrent:
            return {name: steps.transpose(0, 1) for name, steps in batch.items()}
        return {name: steps.flatten(0, 1) for name, steps in batch.items()}


def _mean(values: Tensor, batch: Rollout) -> Tensor:
    return (values * batch["live"]).sum() / batch["live"].sum().clamp(min=1)
