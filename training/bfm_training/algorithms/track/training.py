"""What `track` and `fine-tune` share: an actor that is rewarded for following clips."""

import copy
from abc import abstractmethod
from functools import cached_property
from typing import Any, Generic, TypeVar

import torch
from torch import Tensor, nn

from bfm_core import InputError, robot
from bfm_core.model.features import FEATURES
from bfm_core.rollout import steps_in
from bfm_training.algorithms.model_gradients import noted
from bfm_training.algorithms.ppo import Gaussian, Ppo
from bfm_training.algorithms.rollouts import collect
from bfm_training.algorithms.style import StyleReward
from bfm_training.algorithms.track.config import ClipConfig
from bfm_training.algorithms.tracking_evaluation import evaluate_tracking, summary
from bfm_training.algorithms.tracking_gradients import task_for, tracking_gradients
from bfm_training.bounds import Widths
from bfm_training.dataset.clips import Clip
from bfm_training.dataset.loading import load_motions
from bfm_training.env.randomisation import Randomisation
from bfm_training.env.vec_env import VecEnv
from bfm_training.motion_lib.cache import cached_library
from bfm_training.motion_lib.library import Reference
from bfm_training.networks.actor import ACTION_SCALE
from bfm_training.networks.critic import Critic
from bfm_training.networks.tracker import FEATURE_MEAN, FEATURE_STD
from bfm_training.runner.algorithm import Algorithm, Metrics, Rollout
from bfm_training.runner.distributed import DistributedContext
from bfm_training.runner.soap import Soap
from bfm_training.sim.simulator import opener
from bfm_training.sim.tables import as_tensor

_EXPLORATION = ACTION_SCALE * robot.per_joint(
    1.0, ankle_pitch=1.4, ankle_roll=0.8, waist=0.8, shoulder=0.5, elbow=0.5, wrist=0.5
)
_CRITIC_ONLY = 0.02  # of a run from a bundle: a new critic's advantages are noise
_CRITIC_MIXING = (0, 1, 0), (2, -2, 0), (0, -1, 1)
_EMA_UPDATES = 10
_TIGHTEST = 0.2  # of a first tolerance: a few lucky rollouts must not flatten a term for good
_ADAPTATION = 0.02  # the share of each rollout in the mean errors


Config = TypeVar("Config", bound=ClipConfig)
Actor = TypeVar("Actor", bound=nn.Module)


class ClipTraining(Algorithm[Config], Generic[Config, Actor]):
    saved: tuple[str, ...] = (
        *("actor", "ema", "critic", "optimiser", "critic_optimiser"),
        *("discriminator", "discriminator_optimiser", "mean_errors", "env"),
    )

    def __init__(self, config: Config, dist: DistributedContext, resumed: dict[str, Any]) -> None:
        super().__init__(config, dist, resumed)
        device, motions = dist.device, str(config.motions)
        opener(config.sim)  # refuses one that is not installed, before the slow part
        self.library = library = cached_library(
            lambda: [Reference.of_motion(c.motion, c.weight) for c in self.clips],
            ("clips", config.categories),
            [motions],
            device,
        )
        self.inputs = {"the number of reference frames": len(library)}
        actor, critic_widths, assets = self.prepare()
        self.actor = actor.to(device)
        self.ema = copy.deepcopy(self.actor).requires_grad_(False)
        extras, scales = config.task.mirrors("critic").values(), (FEATURE_MEAN, FEATURE_STD)
        self.critic = Critic(critic_widths, extras, *scales, _CRITIC_MIXING).to(device)
        self.optimiser = Soap([p for p in actor.parameters() if p.requires_grad], 5e-4, dist=dist)
        self.critic_optimiser = Soap(self.critic.parameters(), 0.0, dist=dist)
        self._ppo = Ppo(config.ppo, self.critic, self.optimiser, self.critic_optimiser, dist)
        self._style = style = StyleReward(library, dist)
        self.discriminator, self.discriminator_optimiser = style.discriminator, style.optimiser
        assets |= {"library": library, "adaptive": config.adaptive_sampling}
        self.env = self.make_env(assets, task_for(config.learner, config.task))
        self.gradients = None
        if config.learner == "model":
            self.gradients = tracking_gradients(config.model, self.env, dist)
            self.saved = (*self.saved, "gradients")
        self.mean_errors = self.env.tolerances.clone()  # in first tolerances

    @cached_property
    def clips(self) -> list[Clip]:
        clips, wanted = load_motions(str(self.config.motions)), self.config.categories
        known = {clip.category for clip in clips}
        if missing := set(wanted) - known:
            raise InputError(
                f"no clip is of {min(missing)!r}: choose from {', '.join(sorted(known))}"
            )
        return [clip for clip in clips if clip.category in (wanted or known)]

    @abstractmethod
    def prepare(self) -> tuple[Actor, Widths, dict[str, Any]]:
        """The actor, the critic's widths, and what the task's command needs beside the library."""

    @abstractmethod
    def observe(self, env: VecEnv) -> Rollout:
        """What `means` needs of a step."""

    @abstractmethod
    def means(self, batch: Rollout) -> Tensor:
        """The actor's joint targets."""

    def action(self, seen: Rollout) -> tuple[Tensor, ...]:
        return (seen["action"],)

    @abstractmethod
    def best_action(self, env: VecEnv, frames: Tensor) -> tuple[Tensor, ...]:
        """That of the `ema`, for robots at these frames of the library."""

    def iterate(self, steps_done: int) -> tuple[int, Metrics]:
        config, env, progress = self.config, self.env, steps_done / self.config.steps
        metrics = self._evaluate("untrained") if steps_done == 0 else {}
        first, last = config.ppo.exploration
        std = as_tensor(_EXPLORATION * (first + progress * (last - first)), self.dist.device)
        policy = Gaussian(self.means, std)

        def act() -> tuple[tuple[Tensor, ...], Rollout]:
            seen = self.observe(env) | (noted(env) if self.gradients else {})
            seen["outputs"] = means = policy.outputs(seen)
            seen["action"] = means + std * env.rng.normal(*means.shape)
            return self.action(seen), seen

        pace = min(3 * (1 - progress) + 0.2, 1.0)
        rollout = collect(env, config.ppo.rollout_steps, act, None if self.gradients else "critic")
        metrics |= self._reward(rollout)
        if self.gradients:
            metrics |= self.gradients.update(rollout, self.means, self.optimiser, steps_done, pace)
        else:
            pace *= not config.start_from or progress >= _CRITIC_ONLY
            metrics |= self._ppo.update(rollout, policy, config.ppo.minibatches, pace)
        steps = (rollout[name] for name in ("frames", "terminated", "joint_error"))
        env.command.sampler.update(*steps, self.dist.sum)
        # The mean of recent weights is exported: it lacks the noise of the last few updates.
        for mean, newest in zip(self.ema.parameters(), self.actor.parameters(), strict=True):
            mean.lerp_(newest.detach(), 1 / _EMA_UPDATES)

        taken = rollout["reward"].numel()
        total, every = steps_done + taken * self.dist.size, config.evaluation_steps
        if total // every > steps_done // every or total >= config.steps:
            metrics |= self._evaluate("evaluation")
        return taken, metrics

    def _reward(self, rollout: Rollout) -> Metrics:
        """Adds the style to a rollout's reward, and lets the tolerances and discriminator learn."""
        env, terms, metrics = self.env, rollout.pop("terms"), {}
        reward, effort = terms.relu().sum(dim=-1), (-terms).relu().sum(dim=-1)
        errors, after = (
            rollout.pop("errors").mean(dim=(0, 1)),
            rollout.pop("features").flatten(0, 1),
        )
        if weight := self.config.style_weight:
            before = rollout["critic"][:-1, :, : FEATURES.size].flatten(0, 1)
            style = self._style.reward(before, after).view_as(reward)
            reward = reward.lerp(style, weight * rollout["in_clip"])  # no clip shows a blend
            metrics = self._style.learn(before, after) | {"style": style.mean().item()}
        # A step that cost more than it earned would make falling the better choice.
        rollout["reward"] = (reward - effort).clamp(min=0)
        if self.config.adaptive_tolerance:  # each term stays steepest where the policy now is
            recent = self.dist.mean(errors) / env.base_tolerances.clamp(min=1e-6)
            self.mean_errors = self.mean_errors.lerp(recent, _ADAPTATION)
            env.tolerances = self.mean_errors.clamp(min=_TIGHTEST).minimum(env.tolerances)

        means = {name: rollout[name].mean() for name in ("reward", "joint_error")}
        means["falls_per_minute"] = rollout["terminated"].float().mean() * steps_in(60)
        tolerances = env.base_tolerances * env.tolerances
        for index, (name, term) in enumerate(env.task.rewards.items()):
            if "tolerance" in term.settings:
                means |= {f"error/{name}": errors[index], f"tolerance/{name}": tolerances[index]}
        return metrics | {k: v.item() for k, v in (means | {"effort": effort.mean()}).items()}

    def _evaluate(self, heading: str) -> Metrics:
        if self.dist.rank:
            return {}
        config, library, count = self.config, self.library, self.config.evaluation_robots
        clips = torch.arange(count, device=library.device) * len(library.starts) // count
        steps, bodies = max(steps_in(config.evaluation_seconds), 1), Randomisation()
        scores = evaluate_tracking(
            config.task, self.best_action, library, clips, steps, bodies, config.seed
        )
        return summary(scores, heading)
