"""`fb-cpr`: BFM-Zero's unsupervised, off-policy RL. It needs motions, but no teacher or reward."""

import copy
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from bfm_training.algorithms.fb_cpr import bundles, sources
from bfm_training.algorithms.fb_cpr.agent import Agent
from bfm_training.algorithms.fb_cpr.collector import Collector
from bfm_training.algorithms.fb_cpr.config import FbConfig
from bfm_training.algorithms.fb_cpr.motions import PIECE_FRAMES, Motions
from bfm_training.algorithms.fb_cpr.replay import LEAST_STEPS, Replay
from bfm_training.algorithms.fb_cpr.tracking import Tracking
from bfm_training.env.robots import Robots
from bfm_training.runner.algorithm import Algorithm, Metrics
from bfm_training.runner.distributed import DistributedContext
from bfm_training.runner.heap import keep_freed_memory
from bfm_training.runner.state import Attributes, Unchanged


class FbCpr(Algorithm[FbConfig]):
    CONFIG = FbConfig
    HEADLINE = "tracking/error"

    def __init__(self, config: FbConfig, dist: DistributedContext, resumed: dict[str, Any]) -> None:
        super().__init__(config, dist, resumed)
        keep_freed_memory()
        behaviour, self.wiring = bundles.first_behaviour(config)
        self.motions = Motions(sources.training_clips(config), self.wiring, dist.device)
        held_out = sources.held_out_clips(config)
        self._measured = Motions(held_out, self.wiring, dist.device) if held_out else self.motions
        origin = copy.deepcopy(behaviour) if config.start_from else None
        agent = Agent(behaviour, config.sizes, config.effective_learning(), dist, origin)
        self.agent = agent
        if config.start_from:  # it is prompted with motions until there are other latents
            with torch.no_grad():
                windows = self._windows(len(agent.recent_latents))
                agent.recent_latents = behaviour.encode_windows(windows[:, 1:])
        self._tracking = Tracking(behaviour, self.wiring, agent.window)

        seed = dist.seed(config.seed)
        torch.manual_seed(seed)  # so that the processes' robots start in different states
        robots = Robots(config.robots, config.sim, dist.device, config.randomisation, seed)
        self._collector = Collector(self.wiring(robots), self.motions, config.episodes, agent)
        self.replay = Replay(
            config.schedule.replay,
            robots.count,
            behaviour.spaces,
            behaviour.latent_size,
            dist.device,
        )
        self.updates = 0
        self.saved = {
            "frames": Unchanged("the number of frames in the motions", len(self.motions.last)),
            "networks": agent.networks,
            **{f"{name} optimiser": each for name, each in agent.optimisers.items()},
            "progress": Attributes(self, "updates", "agent.recent_latents"),
            "motions": self.motions,
            "playground": self._collector,
            "replay": self.replay,
        }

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
            self._collector.step(self.replay, at_random=seeding and not config.start_from)
            if not seeding and self.replay.steps >= LEAST_STEPS:
                for _ in range(schedule.updates):
                    for name, value in self.update().items():
                        figures[name].append(value)
        metrics |= {name: float(torch.stack(values).mean()) for name, values in figures.items()}
        if passed(schedule.reweight_steps):
            metrics |= self._reweight(steps_done // schedule.reweight_steps)
        if passed(schedule.measure_steps) or end >= config.steps:
            metrics |= self._measure("tracking")
        return schedule.rollout_steps * config.robots, metrics | {"updates": self.updates}

    def update(self) -> dict[str, Tensor]:
        config = self.config
        warming = bool(config.start_from) and self.updates < config.fine_tuning.warm_up_updates
        due = self.updates % config.schedule.actor_interval == 0
        self.updates += 1
        batch = self.replay.sample(config.learning.batch)
        windows = self._windows(config.learning.batch // self.agent.window)
        return self.agent.update(batch, windows, steer=due and not warming)

    def export(self, folder: Path) -> None:
        bundles.write(folder, self.agent.behaviour, self.motions, self.config)

    def close(self) -> None:
        self._collector.robots.close()

    def _windows(self, count: int) -> Tensor:
        return self.motions.windows(self.motions.draw(count), self.agent.window + 1)

    def _measure(self, section: str) -> Metrics:
        """On the held-out motions, or on the training ones where none is held out."""
        if self.dist.rank:
            return {}
        motions = self._measured
        count = min(self.config.schedule.measured_pieces, len(motions))
        pieces = torch.arange(count, device=self.dist.device) * len(motions) // count
        scores = self._tracking.scores(motions, pieces, PIECE_FRAMES)
        error, distance, upright, survived = np.mean(
            [(each.error, each.distance, each.upright, each.upright == 1) for each in scores],
            axis=0,
        )
        figures = {"error": error, "distance": distance, "upright": upright, "survived": survived}
        return {f"{section}/{name}": float(value) for name, value in figures.items()}

    def _reweight(self, turn: int) -> Metrics:
        """The processes share the work, and all get every distance."""
        schedule, dist, motions = self.config.schedule, self.dist, self.motions
        turns = -(-len(motions) // (schedule.reweighted_pieces * dist.size))
        pieces = torch.arange(turn % turns, len(motions), turns, device=dist.device)
        own = pieces[dist.rank :: dist.size]
        scores = self._tracking.scores(motions, own, schedule.judged_frames)
        distances = torch.zeros_like(motions.distances)
        distances[own] = distances.new_tensor([score.distance for score in scores])
        motions.distances[pieces] = dist.sum(distances)[pieces]
        return {"motions/distance": float(motions.distances[pieces].mean())}
