"""Stage 2, RL: rewarded for the velocity, posture and contacts that the latent holds."""

from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor

from bfm_core import robot
from bfm_core.model.features import FEATURES, SOLE_HEIGHTS
from bfm_training.algorithms.model_gradients import Learner, ModelConfig, noted
from bfm_training.algorithms.ppo import Gaussian, Ppo, PpoConfig
from bfm_training.algorithms.student.algorithm import Student, imitation_losses
from bfm_training.algorithms.student.config import StudentConfig
from bfm_training.algorithms.style import StyleReward
from bfm_training.algorithms.tracking_gradients import rules, task_for, tracking_gradients
from bfm_training.bounds import Amount, Positive, Share
from bfm_training.env.task import TaskCfg
from bfm_training.motion_lib.library import PromptKind
from bfm_training.networks.actor import ACTION_SCALE
from bfm_training.networks.critic import Critic
from bfm_training.runner.algorithm import Metrics, Rollout
from bfm_training.runner.config import require
from bfm_training.runner.distributed import DistributedContext
from bfm_training.runner.soap import Soap
from bfm_training.sim.tables import Table, as_array, as_tensor
from bfm_training.tasks.prompts import ROUGH_PROMPTS

_EXPLORATION = ACTION_SCALE * robot.per_joint(0.2, shoulder=0.14, elbow=0.14, wrist=0.14)  # rad
_RESTING_NOISE = 0.15  # of that. No robot is still while it explores, so these only imitate
_CRITIC_ONLY_STEPS = 150_000  # a new critic's advantages are noise
_CRITIC_MIXING = (1, 0, 0), (1, -1, 0), (0, -1, 1)
_IMITATION = Table([9.0, 2.0, 3.0, 9.0])  # its weight for a motion, a gait, a pose and a get-up
_RESTING_IMITATION, _LABELS_WEIGHT = 20.0, 22.0
# Advice alone raises a policy's feedback gain until its limbs shake.
_STEADINESS = Table(robot.per_joint(12.0, hip=4.0, knee=4.0, ankle=4.0))
# A rollout is one update old, so the clip and the KL span two.
_PPO = PpoConfig(epochs=1, discount=0.98, clip=0.4, target_kl=0.08, max_lr=1e-3, critic_lr=1.5e-3)
_MODEL = ModelConfig(lr=2e-4)
_BY_MODEL = {"learner": "model", "robots": 384, "rollout_steps": 32, "steps": 6_000_000}
# Half a second shows little of a slow topple, so a pose is paid more for keeping over its feet.
_BY_MODEL |= {
    "task.rewards.feet.weight": (0.16, 0.10, 0.22, 0),
    "task.rewards.velocity.weight": (0.12, 0.06, 0.25, 0),
    "task.rewards.contact.weight": (0.06, 0.12, 0.03, 0),
    "task.rewards.stillness.weight": (0, 0, 0.02, 0),
    "task.rewards.legs.weight": (0.22, 0.10, 0.13, 0),
    "task.rewards.upper_body.weight": (0.18, 0.10, 0.08, 0),
    "task.command.nudged_share": 0.25,
}


@dataclass(frozen=True, kw_only=True)
class RefineConfig(StudentConfig):
    PRESETS = StudentConfig.PRESETS | {"model": _BY_MODEL}
    FIXED = (*StudentConfig.FIXED, "learner")

    learner: Learner = "ppo"
    ppo: PpoConfig = _PPO
    model: ModelConfig = _MODEL
    exploration: Positive = 1.0  # a factor on the noise of the actions
    imitation: Amount = 1.0  # a factor on the teacher's say over the robots that explore
    advice: Amount = 2.0  # the weight of a task's group `advice`, which corrects the targets
    style_weight: Share = 0.0  # the share of a stride's reward that AMP's discriminator gives
    task: TaskCfg = field(default_factory=lambda: ROUGH_PROMPTS)

    def check(self) -> None:
        require({"refine improves a trained model: pass --from BUNDLE": bool(self.start_from)})
        super().check()
        require(rules(self.learner, self.rollout_steps, self.style_weight))
        plain = self.learner == "ppo" or not (self.teacher or self.task.further_inputs)
        require({"the model learner takes no teacher, and no task with further inputs": plain})


class Refine(Student[RefineConfig]):
    """With a teacher, an imitation loss keeps the skills that are rarely rewarded."""

    NAME, CONFIG = "refine", RefineConfig
    critic_group: str | None = "critic"
    saved = (*Student.saved, "critic", "optimiser", "critic_optimiser")
    saved += ("discriminator", "discriminator_optimiser")

    def __init__(
        self, config: RefineConfig, dist: DistributedContext, resumed: dict[str, Any]
    ) -> None:
        super().__init__(config, dist, resumed)
        actor, scales = self.actor, map(as_array, (self.encoder.mean, self.encoder.scale))
        extras = config.task.mirrors("critic").values()
        self.critic = Critic((384, 256), extras, next(scales), next(scales), _CRITIC_MIXING)
        residuals = actor.residuals[: len(config.task.further_inputs)]
        self.optimiser = Soap(self.trained_parameters(), 2e-5, dist=dist)
        self.critic_optimiser = Soap(self.critic.to(dist.device).parameters(), 0.0, dist=dist)
        self._ppo = Ppo(config.ppo, self.critic, self.optimiser, self.critic_optimiser, dist)
        people = self.env.command.strides & (self.library.kind == PromptKind.MOTION)
        airborne = self.library.features[:, SOLE_HEIGHTS].amin(dim=1, keepdim=True) > 0.015
        self._flies = self.library.clip_means(airborne.float())[:, 0] > 0.05
        self._flies &= self.library.kind == PromptKind.GAIT
        self._style = style = StyleReward(self.library, dist, people)
        self.discriminator, self.discriminator_optimiser = style.discriminator, style.optimiser
        std = as_tensor(config.exploration * _EXPLORATION, dist.device)
        self._policy, self._noise = Gaussian(self._means, std), std
        if config.residuals_only:
            self._noise = std * torch.stack([each.scale for each in residuals]).amax(dim=0)
        self.gradients = None
        if config.learner == "model":
            self.gradients = tracking_gradients(config.model, self.env, dist)
            self.saved, self.critic_group = (*self.saved, "gradients"), None
            actor.net.enable_bf16()

    def task(self) -> TaskCfg:
        return task_for(self.config.learner, self.config.task)

    def choose_action(self, seen: Rollout, steps_done: int) -> Tensor:
        if self.gradients:  # the model must see what each motor does, in a pose too
            seen |= noted(self.env) | {"exploring": torch.ones_like(seen["exploring"])}
        # Random actions find neither a run's flight nor a hop, so these are taught as motions.
        flies = self._flies[self.env.command.frames]
        seen["kind"] = seen["kind"].masked_fill(flies, PromptKind.MOTION)
        share = _RESTING_NOISE + (1 - _RESTING_NOISE) * seen["exploring"][:, None]
        means = seen["outputs"]
        return means + share * self._noise * self.env.rng.normal(*means.shape)

    def learn(self, rollout: Rollout, steps_done: int) -> Metrics:
        if not self.gradients:
            return self._learn_by_ppo(rollout, steps_done)
        pace = min(2 * (1 - steps_done / self.config.steps) + 0.1, 1.0)
        return self.gradients.update(rollout, self._means, self.optimiser, steps_done, pace)

    def _learn_by_ppo(self, rollout: Rollout, steps_done: int) -> Metrics:
        config, imitation = self.config, list[Tensor]()

        def imitate(means: Tensor, batch: Rollout) -> Tensor:
            losses = imitation_losses(self.actor, means, batch["label"], batch["kind"])
            imitation.append(losses.detach().mean())
            weights = config.imitation * _IMITATION.on(means.device)[batch["kind"]]
            return (weights.where(batch["exploring"], _RESTING_IMITATION) * losses).mean()

        def heed(means: Tensor, batch: Rollout) -> Tensor:
            misses = (means - batch["outputs"] - batch["advice"]) * (batch["advice"] != 0)
            tremor = means - batch["steady"]
            losses = config.advice / 2 * misses.square() + _STEADINESS.on(means.device) * tremor**2
            return losses.sum(dim=1).mean()

        def match(means: Tensor, batch: Rollout) -> Tensor:
            misses = (means - batch["labels"]) * (batch["labels"] != 0)
            return config.imitation * _LABELS_WEIGHT * misses.square().sum(dim=1).mean()

        if config.residuals_only:
            seen = (rollout[name].flatten(0, 1) for name in ("policy", "latent"))
            trunk = torch.no_grad()(self.actor.trunk)(*seen)
            rollout = rollout | {"trunk": trunk.unflatten(0, rollout["reward"].shape)}
        if "advice" in rollout:
            rollout = rollout | {"steady": _steadied(rollout)}
        style = self._add_style(rollout) if config.style_weight else {}
        waiting = steps_done < min(_CRITIC_ONLY_STEPS, config.steps // 4)
        # The pace scales a KL, so the rate falls in a line over the last third, to a tenth.
        pace = 0.0 if waiting else min(2.7 * (1 - steps_done / config.steps) + 0.1, 1.0) ** 2
        minibatches = -(-rollout["reward"].numel() // config.batch_size)
        taught = {"label": imitate, "advice": heed, "labels": match}
        losses = [loss for key, loss in taught.items() if key in rollout]

        def extra_loss(means: Tensor, batch: Rollout) -> Tensor:
            return sum((loss(means, batch) for loss in losses), means.new_zeros(()))

        metrics = style | self._ppo.update(rollout, self._policy, minibatches, pace, extra_loss)
        if "advice" in rollout:
            metrics["advice"] = rollout["advice"].norm(dim=-1).mean().item()
            metrics["tremor"] = (rollout["outputs"] - rollout["steady"]).norm(dim=-1).mean().item()
        if "labels" in rollout:
            misses = (rollout["outputs"] - rollout["labels"])[rollout["labels"] != 0]
            metrics["labels"] = misses.abs().mean().nan_to_num().item()
        return metrics | ({"loss/imitation": imitation[-1].item()} if imitation else {})

    def _add_style(self, rollout: Rollout) -> Metrics:
        """Pays for strides that the discriminator takes for captured ones, and lets it learn."""
        styled = rollout["styled"] & ~(rollout["terminated"] | rollout["truncated"])
        if self.dist.mean(styled.any().float()) < 1:  # all processes learn, or none
            return {}
        features = rollout["critic"][..., : FEATURES.size]
        pairs, reward = (features[:-1][styled], features[1:][styled]), rollout["reward"]
        style = self._style.reward(*pairs)
        mixed = reward[styled].lerp(style, self.config.style_weight)
        rollout["reward"] = reward.masked_scatter(styled, mixed)
        return self._style.learn(*pairs) | {"style": style.mean().item()}

    def _means(self, batch: Rollout) -> Tensor:
        if "trunk" in batch:
            return self.actor.targets_from(batch["trunk"], batch["policy"], batch["latent"])
        return self.actor(batch["policy"], batch["latent"])[0]


def _steadied(rollout: Rollout) -> Tensor:
    """For each output, the mean of the one before and the one after, within an episode."""
    outputs, ends = rollout["outputs"], rollout["terminated"] | rollout["truncated"]
    is_within = ~(ends[:-2] | ends[1:-1])[..., None]
    middle = ((outputs[:-2] + outputs[2:]) / 2).where(is_within, outputs[1:-1])
    return torch.cat([outputs[:1], middle, outputs[-1:]])
