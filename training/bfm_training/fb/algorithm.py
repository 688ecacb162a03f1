"""`fb-cpr`: BFM-Zero's unsupervised, off-policy RL. It needs motions, but no teacher or reward."""

import copy
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from bfm_training.env.robots import Robots
from bfm_training.fb import bundles, sources
from bfm_training.fb.agent import Agent
from bfm_training.fb.config import FbConfig
from bfm_training.fb.motions import PIECE_FRAMES, Motions
from bfm_training.fb.playground import Playground
from bfm_training.fb.replay import LEAST_STEPS, Replay
from bfm_training.fb.tracking import Tracking
from bfm_training.frame.algorithm import Algorithm, Metrics
from bfm_training.frame.heap import keep_freed_memory
from bfm_training.frame.state import Attributes, Unchanged
from bfm_training.frame.team import Team


class FbCpr(Algorithm[FbConfig]):
    CONFIG = FbConfig
    HEADLINE = "tracking/error"

    def __init__(self, config: FbConfig, team: Team, resumed: dict[str, Any]) -> None:
        super().__init__(config, team, resumed)
        keep_freed_memory()
        behaviour, self.wiring = bundles.first_behaviour(config)
        self.motions = Motions(sources.training_clips(config), self.wiring, team.device)
        held_out = sources.held_out_clips(config)
        self._measured = Motions(held_out, self.wiring, team.device) if held_out else self.motions
        origin = copy.deepcopy(behaviour) if config.start_from else None
        agent = Agent(behaviour, config.sizes, config.effective_learning(), team, origin)
        self.agent = agent
        if config.start_from:  # it is prompted with motions until there are other latents
            with torch.no_grad():
                windows = self._windows(len(agent.recent_latents))
                agent.recent_latents = behaviour.encode_windows(windows[:, 1:])
        self._tracking = Tracking(behaviour, self.wiring, agent.window)

        seed = team.seed(config.seed)
        torch.manual_seed(seed)  # so that the processes' robots start in different states
        robots = Robots(config.robots, config.sim, team.device, config.randomisation, seed)
        self._playground = Playground(self.wiring(robots), self.motions, config.episodes, agent)
        self.replay = Replay(
            config.schedule.replay,
            robots.count,
            behaviour.spaces,
            behaviour.latent_size,
            team.device,
        )
        self.updates = 0
        self.saved = {
            "frames": Unchanged("the number of frames in the motions", len(self.motions.last)),
            "networks": agent.networks,
            **{f"{name} optimiser": each for name, each in agent.optimisers.items()},
            "progress": Attributes(self, "updates", "agent.recent_latents"),
            "motions": self.motions,
            "playground": self._playground,
            "replay": self.replay,
        }

    def iterate(self, steps_done: int) -> tuple[int, Metrics]:
        config, schedule = self.config, self.config.schedule
        stride = config.robots * self.team.size
        end = steps_done + schedule.rollout_steps * stride

        def passed(interval: int) -> bool:
            return end // interval > steps_done // interval

        if schedule.annealed_share:
            self.agent.pace = min((1 - steps_done / config.steps) / schedule.annealed_share, 1.0)
        metrics = {} if steps_done else self._measure("start")
        figures: dict[str, list[Tensor]] = defaultdict(list)
        for steps in range(steps_done, end, stride):
            seeding = steps < schedule.random_steps
            self._playground.step(self.replay, at_random=seeding and not config.start_from)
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
        self._playground.robots.close()

    def _windows(self, count: int) -> Tensor:
        return self.motions.windows(self.motions.draw(count), self.agent.window + 1)

    def _measure(self, section: str) -> Metrics:
        """On the held-out motions, or on the training ones where none is held out."""
        if self.team.rank:
            return {}
        motions = self._measured
        count = min(self.config.schedule.measured_pieces, len(motions))
        pieces = torch.arange(count, device=self.team.device) * len(motions) // count
        scores = self._tracking.scores(motions, pieces, PIECE_FRAMES)
        error, distance, upright, survived = np.mean(
            [(each.error, each.distance, each.upright, each.upright == 1) for each in scores],
            axis=0,
        )
        figures = {"error": error, "distance": distance, "upright": upright, "survived": survived}
        return {f"{section}/{name}": float(value) for name, value in figures.items()}

    def _reweight(self, turn: int) -> Metrics:
        """The processes share the work, and all get every distance."""
        schedule, team, motions = self.config.schedule, self.team, self.motions
        turns = -(-len(motions) // (schedule.reweighted_pieces * team.size))
        pieces = torch.arange(turn % turns, len(motions), turns, device=team.device)
        own = pieces[team.rank :: team.size]
        scores = self._tracking.scores(motions, own, schedule.judged_frames)
        distances = torch.zeros_like(motions.distances)
        distances[own] = distances.new_tensor([score.distance for score in scores])
        motions.distances[pieces] = team.sum(distances)[pieces]
        return {"motions/distance": float(motions.distances[pieces].mean())}
