"""Stage 2, PPO: rewarded for the velocity, posture and contacts that the latent holds."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from bfm_core import InputError, robot
from bfm_training.algorithms.student.algorithm import Student, imitation_losses
from bfm_training.algorithms.student.config import StudentConfig
from bfm_training.algorithms.student.critic import Critic
from bfm_training.algorithms.student.task.regimen import Regimen
from bfm_training.networks.actor import ACTION_SCALE
from bfm_training.runner.advantages import advantages
from bfm_training.runner.algorithm import Metrics, Rollout
from bfm_training.runner.distributed import DistributedContext
from bfm_training.runner.ppo import adapt_lr, clipped_loss, divergence, likelihood_ratio
from bfm_training.runner.soap import Soap
from bfm_training.sim.tables import Table, as_tensor

_EXPLORATION = ACTION_SCALE * robot.per_joint(0.2, shoulder=0.14, elbow=0.14, wrist=0.14)  # rad
_RESTING_NOISE = 0.15  # of that. No robot is still while it explores, so these only imitate
_CLIP = 0.2
_EPOCHS = 2
_LR_RANGE = 1e-6, 1e-3
_TARGET_KL = 0.03  # between the policy before an update and after it
_CRITIC_ONLY_STEPS = 150_000  # a new critic's advantages are noise
_IMITATION = Table([9.0, 2.0, 3.0, 9.0])  # its weight for a motion, a gait, a pose and a get-up
_RESTING_IMITATION = 20.0


@dataclass(frozen=True)
class RefineConfig(StudentConfig):
    def check(self) -> None:
        if not self.start_from:
            raise InputError("refine improves a trained model: pass --from BUNDLE")
        super().check()


class Refine(Student):
    """With a teacher, an imitation loss keeps the skills that are rarely rewarded."""

    NAME, CONFIG = "refine", RefineConfig
    # RL learns from near falls, so it is given many.
    REGIMEN = Regimen(
        shares=(0.52, 0.25, 0.18, 0.05),
        prompt_steps=(75, 250),
        steady_switches=0.6,
        push_steps=130,
        push_speed=(0.3, 1.4),
        calm_share=0.4,
    )

    def __init__(
        self, config: RefineConfig, dist: DistributedContext, resumed: dict[str, Any]
    ) -> None:
        super().__init__(config, dist, resumed)
        self._critic = Critic(self.encoder).to(dist.device)
        self._critic.net.enable_bf16()
        self._optimiser = Soap(self.actor.parameters(), 2e-5, dist=dist)
        self._critic_optimiser = Soap(self._critic.parameters(), 1e-3, dist=dist)
        self._std = as_tensor(_EXPLORATION, dist.device)
        self.saved |= {
            "critic": self._critic,
            "optimiser": self._optimiser,
            "critic_optimiser": self._critic_optimiser,
        }

    def choose_action(self, means: Tensor, labels: Tensor | None, steps_done: int) -> Tensor:
        share = 1 + (_RESTING_NOISE - 1) * self.env.resting[:, None]
        return means + share * self._std * self.env.robots.random.normal(*means.shape)

    def learn(self, rollout: Rollout, steps_done: int) -> Metrics:
        batch = self._prepare(rollout)
        policy_too = steps_done >= min(_CRITIC_ONLY_STEPS, self.config.steps // 4)
        self._critic_optimiser.set_lr(5e-4 if policy_too else 1.5e-3)
        metrics = {"loss/value": batch["error"].square().mean().item()}
        for _ in range(_EPOCHS):
            order = torch.randperm(len(batch["z"]), device=self.dist.device)
            for rows in order.split(self.config.batch_size):
                minibatch = {name: values[rows] for name, values in batch.items()}
                values = self._critic(minibatch["privileged"])
                self._critic_optimiser.step(nn.functional.mse_loss(values, minibatch["return"]))
                if policy_too:
                    metrics |= self._improve_policy(minibatch)
        if policy_too:
            own_kl = torch.tensor(metrics["kl"], device=self.dist.device)
            metrics["kl"] = self.dist.mean(own_kl).item()
            cool_down = min(4 * (1 - steps_done / self.config.steps) + 0.1, 1.0)
            overshoot = max(metrics["kl"] / (_TARGET_KL * cool_down), 0.5)
            metrics["rate"] = adapt_lr(self._optimiser, overshoot, *_LR_RANGE)
        return metrics

    @torch.no_grad()
    def _prepare(self, rollout: Rollout) -> Rollout:
        privileged = rollout["privileged"]
        values = self._critic(privileged.flatten(0, 1)).view(privileged.shape[:2])
        error = advantages(rollout["reward"], values, rollout["fell"], rollout["cut"])
        rollout = rollout | {
            "privileged": privileged[:-1],
            "error": error,
            "return": values[:-1] + error,
        }
        batch = {name: steps.flatten(0, 1) for name, steps in rollout.items()}
        centred = batch["error"] - batch["error"].mean()
        batch["advantage"] = (centred / (centred.std() + 1e-8)).clamp(-5, 5) * ~batch["resting"]
        # The rollout came from the policy of one update ago: clip around today's, and reweight.
        batch["anchor"] = self.actor(batch["observation"], batch["z"])[0]
        staleness = likelihood_ratio(batch["action"], batch["anchor"], batch["mean"], self._std)
        batch["advantage"] *= staleness.clamp(max=2)
        return batch

    def _improve_policy(self, batch: Rollout) -> Metrics:
        means = self.actor(batch["observation"], batch["z"])[0]
        ratio = likelihood_ratio(batch["action"], means, batch["anchor"], self._std)
        loss = clipped_loss(ratio, batch["advantage"], _CLIP)
        metrics = {"kl": divergence(means, batch["anchor"], self._std).item()}
        if "label" in batch:
            imitation = imitation_losses(self.actor, means, batch["label"], batch["kind"])
            weights = _IMITATION.on(means.device)[batch["kind"]]
            weights = weights.masked_fill(batch["resting"], _RESTING_IMITATION)
            loss = loss + (weights * imitation).mean()
            metrics["loss/imitation"] = imitation.mean().item()
        self._optimiser.step(loss)
        return metrics
