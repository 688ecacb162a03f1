"""`fb-cpr`: BFM-Zero's unsupervised, off-policy RL. It needs motions, but no teacher or reward."""

import copy
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from bfm_core.rollout import steps_in
from bfm_training.algorithms.fb_cpr import bundles, sources
from bfm_training.algorithms.fb_cpr.agent import Agent
from bfm_training.algorithms.fb_cpr.config import FbConfig
from bfm_training.algorithms.fb_cpr.look_ahead import LookAhead
from bfm_training.algorithms.fb_cpr.replay import LEAST_STEPS, TransitionBuffer
from bfm_training.algorithms.model_gradients import noted, recording
from bfm_training.algorithms.tracking_evaluation import TrackingScore, evaluate_tracking, summary
from bfm_training.env.randomisation import NOMINAL
from bfm_training.env.vec_env import VecEnv
from bfm_training.motion_lib.library import MotionLibrary
from bfm_training.runner.algorithm import Algorithm, Metrics
from bfm_training.runner.distributed import DistributedContext
from bfm_training.tasks.unsupervised import PIECE_FRAMES

_SPARSE_STEPS = 6  # between the frames of a sparse window: eight of them span a stride


class FbCpr(Algorithm[FbConfig]):
    CONFIG = FbConfig
    HEADLINE = "tracking/error"
    saved: tuple[str, ...] = ("agent", "updates", "env", "replay")

    def __init__(self, config: FbConfig, dist: DistributedContext, resumed: dict[str, Any]) -> None:
        super().__init__(config, dist, resumed)
        behaviour, self.interface = bundles.first_behaviour(config)
        self.library, self._measured = sources.libraries(config, dist.device)
        for library in {self.library, self._measured}:
            library.columns["described"] = library.measure(self.interface.features)
        origin = copy.deepcopy(behaviour) if config.start_from else None
        self.agent = agent = Agent(
            behaviour, config.sizes, config.effective_learning(), dist, origin
        )
        assets = {"library": self.library, "latent_size": behaviour.latent_size}
        task, self.look_ahead = self.interface.completed(config.task), None
        if config.look_ahead and not config.start_from:
            task, self.look_ahead = recording(task), LookAhead(config, agent, self.interface, dist)
            self.saved = (*self.saved, "look_ahead")
        self.env = self.make_env(assets, task)
        if config.start_from:  # it is prompted with motions until there are other latents
            frames = self.env.command.sampler.sample(len(agent.recent_latents), self.env.rng)
            agent.recent_latents = self.latents(self.library, frames)
        sizes = config.robots, behaviour.spaces, behaviour.latent_size
        self.replay = TransitionBuffer(config.schedule.replay, *sizes, dist.device)
        self.updates = 0
        self.inputs = {"the number of frames in the motions": len(self.library)}

    def iterate(self, steps_done: int) -> tuple[int, Metrics]:
        config, schedule = self.config, self.config.schedule
        stride = config.robots * self.dist.size
        end = steps_done + schedule.rollout_steps * stride

        def passed(interval: int) -> bool:
            return end // interval > steps_done // interval

        if schedule.annealed_share:
            self.agent.pace = min((1 - steps_done / config.steps) / schedule.annealed_share, 1.0)
        metrics = {} if steps_done else self._measure("start")
        figures: dict[str, list[Tensor]] = defaultdict(list)
        for steps in range(steps_done, end, stride):
            seeding = steps < schedule.random_steps
            figures["falls_per_minute"].append(self.step(seeding and not config.start_from))
            if not seeding and self.replay.steps >= LEAST_STEPS:
                for _ in range(schedule.updates):
                    for name, value in self.update().items():
                        figures[name].append(value)
        metrics |= {name: float(torch.stack(values).mean()) for name, values in figures.items()}
        if self.look_ahead:
            metrics |= self.look_ahead.update(steps_done, metrics.get("value/task", 0.0))
        if passed(schedule.reweight_steps):
            metrics |= self._reweight(steps_done // schedule.reweight_steps)
        if passed(schedule.measure_steps) or end >= config.steps:
            metrics |= self._measure("tracking")
        return schedule.rollout_steps * config.robots, metrics | {"updates": self.updates}

    @torch.no_grad()
    def step(self, at_random: bool) -> Tensor:
        """Moves every robot on by 20 ms, and records that. Returns the falls a minute."""
        env, agent = self.env, self.agent
        observation, features = env.observe("policy"), self.interface.features(env.state)
        z = env.command.prompt(agent.recent_latents, lambda at: self.latents(self.library, at))
        if at_random:
            action = env.rng.uniform(-1, 1, env.count, agent.behaviour.spaces.action)
        else:
            action = agent.explore(observation, z)
        seen = noted(env) | {"policy": observation, "z": z} if self.look_ahead else {}
        step = env.step(action, agent.behaviour.cadence(observation, z))
        if self.look_ahead:
            seen |= {"terminated": step.terminated, "truncated": step.truncated}
            self.look_ahead.record(seen | step.extras | {"action": self.interface.targets(action)})
        self.replay.add(
            observation, features, z, action, step.reward, step.terminated, step.truncated
        )
        return step.terminated.float().mean() * steps_in(60)

    @torch.no_grad()
    def latents(self, library: MotionLibrary, frames: Tensor) -> Tensor:
        """Of what a robot at each frame should pass through next."""
        return self.agent.behaviour.encode_windows(self._windows(library, frames)[:, 1:])

    def update(self) -> dict[str, Tensor]:
        config, env = self.config, self.env
        warming = bool(config.start_from) and self.updates < config.fine_tuning.warm_up_updates
        due = self.updates % config.schedule.actor_interval == 0
        self.updates += 1
        batch = self.replay.sample(config.learning.batch)
        frames = env.command.sampler.sample(config.learning.batch // self.agent.window, env.rng)
        sparse = env.rng.chance(config.learning.sparse_share, len(frames), 1)
        windows = self._windows(self.library, frames, 1 + (_SPARSE_STEPS - 1) * sparse)
        return self.agent.update(batch, windows, due and not warming)

    def export(self, folder: Path) -> None:
        bundles.write(folder, self.agent.behaviour, self.library, self.config)

    def _windows(self, library: MotionLibrary, frames: Tensor, apart: Tensor | int = 1) -> Tensor:
        steps = apart * torch.arange(self.agent.window + 1, device=frames.device)
        return library.columns["described"][library.later(frames[:, None], steps)]

    def _scores(self, library: MotionLibrary, pieces: Tensor, steps: int) -> list[TrackingScore]:
        """Zero-shot, and always with the same bodies and noise."""
        behaviour = self.agent.behaviour

        def act(env: VecEnv, frames: Tensor) -> tuple[Tensor, Tensor]:
            seen = env.observe("policy"), self.latents(library, frames)
            return behaviour.act(*seen), behaviour.cadence(*seen)

        bodies = replace(NOMINAL, bodies=4)
        return evaluate_tracking(self.env.task, act, library, pieces, steps, bodies)

    def _measure(self, heading: str) -> Metrics:
        """On the held-out motions, or on the training ones where none is held out."""
        if self.dist.rank:
            return {}
        total = len(self._measured.starts)
        count = min(self.config.schedule.measured_pieces, total)
        pieces = torch.arange(count, device=self.dist.device) * total // count
        return summary(self._scores(self._measured, pieces, PIECE_FRAMES), heading)

    def _reweight(self, turn: int) -> Metrics:
        """The processes share the work, and all get every distance."""
        schedule, dist, sampler = self.config.schedule, self.dist, self.env.command.sampler
        turns = -(-len(sampler.errors) // (schedule.reweighted_pieces * dist.size))
        pieces = torch.arange(turn % turns, len(sampler.errors), turns, device=dist.device)
        own, distances = pieces[dist.rank :: dist.size], torch.zeros_like(sampler.errors)
        scores = self._scores(self.library, own, schedule.judged_frames)
        distances[own] = distances.new_tensor([score.distance for score in scores])
        sampler.errors[pieces] = dist.sum(distances)[pieces]
        sampler.refresh()
        return {"motions/distance": float(sampler.errors[pieces].mean())}
