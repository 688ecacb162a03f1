"""`bfm train adapter`: a task's demonstrations, then PPO, on a frozen transformer."""

import re
from dataclasses import dataclass
from math import ceil
from pathlib import Path
from statistics import fmean
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from bfm_core import InputError
from bfm_core.generative.tokens.generator import vocabulary_of
from bfm_core.generative.tokens.layout import FRAME_STEPS, TRANSFORMER
from bfm_core.generative.tokens.tokeniser import read_tokens_part
from bfm_core.model.features import FEATURES
from bfm_training.algorithms.frozen import FrozenModel
from bfm_training.algorithms.tokens.adapter import Adapter, LoRAWeights
from bfm_training.algorithms.tokens.episodes import Episodes, Practice
from bfm_training.algorithms.tokens.export import load_networks, write_adapter
from bfm_training.algorithms.tokens.frozen_policy_env import FrozenPolicyEnv
from bfm_training.algorithms.tokens.optimiser import Optimiser
from bfm_training.algorithms.tokens.recording import Recording
from bfm_training.algorithms.tokens.transformer import INPUT_NOISE, Inputs
from bfm_training.env.draws import Draws
from bfm_training.env.robots import Robots
from bfm_training.generative.tokens.lessons import LESSONS
from bfm_training.runner.advantages import advantages
from bfm_training.runner.algorithm import Algorithm, Metrics
from bfm_training.runner.config import RunConfig
from bfm_training.runner.distributed import DistributedContext
from bfm_training.runner.ppo import clipped_loss
from bfm_training.runner.state import Attributes, Unchanged
from bfm_training.sim.tables import as_tensor

_SEQUENCE_FRAMES = 32
_CLIP = 0.2
_DISCOUNT, _TRACE = 0.93, 0.8  # for frames of 0.1 s
_CRITIC_WIDTH, _CRITIC_RATE, _CRITIC_UPDATES = 64, 3e-3, 20


@dataclass(frozen=True)
class AdapterConfig(RunConfig):
    PRESETS: ClassVar[dict[str, dict[str, Any]]] = {
        "smoke": {
            **{"steps": 360, "warm_up_steps": 120, "robots": 4, "episode_frames": 6},
            **{"warm_up_updates": 2, "batch_frames": 24, "epochs": 1},
        },
        "workstation": {"steps": 20_000_000, "warm_up_steps": 1_000_000, "robots": 512},
    }
    FIXED = (*RunConfig.FIXED, "task", "rank", "warm_up_steps", "episode_frames")

    task: str = "path"
    name: str | None = None  # of the adapter in the bundle; by default the task's
    rank: int = 7
    steps: int = 700_000
    robots: int = 40
    episode_frames: int = 70
    batch_frames: int = 1024

    warm_up_steps: int = 100_000  # of the steps: demonstrations
    warm_up_updates: int = 100  # after each round of episodes
    warm_up_rate: float = 1e-2
    most_doubt: float = 1.0  # levels of noise on the codes of the demonstrations

    rate: float = 1e-3
    epochs: int = 3
    top_p: float = 0.97
    imitation: float = 0.3  # the weight that the demonstrations keep, for the gait's sake

    def check(self) -> None:
        super().check()
        if self.task not in LESSONS:
            raise InputError(f"there is no task {self.task!r}: choose from {', '.join(LESSONS)}")
        if self.name is not None and not re.fullmatch(r"[a-z0-9][a-z0-9_-]{0,39}", self.name):
            raise InputError("name must be up to 40 lower-case letters, digits, - and _")
        if not 0 < self.top_p <= 1 or self.episode_frames < 2:
            raise InputError("top_p must be above 0 and at most 1, and episode_frames 2 or more")


class AdapterTraining(Algorithm[AdapterConfig]):
    CONFIG = AdapterConfig

    def __init__(
        self, config: AdapterConfig, dist: DistributedContext, resumed: dict[str, Any]
    ) -> None:
        super().__init__(config, dist, resumed)
        device, seed, self._lesson = dist.device, dist.seed(config.seed), LESSONS[config.task]
        self.base = base = FrozenModel(config.start_from, dist)
        tokeniser, self.transformer = load_networks(base.model)
        for network in (tokeniser, self.transformer):
            network.to(device).requires_grad_(False)
        task, sizes = self._lesson.TASK, self.transformer.sizes
        self._caption = as_tensor(vocabulary_of(base.model).encode(task.TEXT), device)
        self.adapter = Adapter(self.transformer.places, sizes.width, config.rank, task.SIZE).to(
            device
        )
        self.critic = nn.Sequential(
            *(nn.Linear(task.SIZE + FEATURES.size, _CRITIC_WIDTH), nn.SiLU()),
            *(nn.Linear(_CRITIC_WIDTH, _CRITIC_WIDTH), nn.SiLU(), nn.Linear(_CRITIC_WIDTH, 1)),
        ).to(device)
        self._standardise = base.encoder.to(device).standardise
        self._optimiser = Optimiser(self.adapter, dist)
        self._critic_optimiser = Optimiser(self.critic, dist)

        self._troupe = FrozenPolicyEnv(
            Robots(config.robots, config.sim, device, seed=seed), base.actor
        )
        self._random, self._rng = Draws(seed + 1, device), np.random.default_rng(seed)
        self._practice = Practice(self._lesson, self._troupe, base.model, tokeniser, self._rng)
        kept = ceil(config.warm_up_steps / config.robots / FRAME_STEPS) + config.episode_frames
        self._shown = Recording(config.robots, kept, tokeniser.scalars, task.SIZE, device)
        frozen = read_tokens_part(base.model).files[TRANSFORMER]
        self.saved |= {
            "inputs": Unchanged("the hash of the --from bundle's transformer", frozen),
            "adapter": self.adapter,
            "critic": self.critic,
            "optimiser": self._optimiser,
            "critic_optimiser": self._critic_optimiser,
            "rollouts": Attributes(self, "_troupe", "_shown", "_random", "_rng"),
        }

    def iterate(self, steps_done: int) -> tuple[int, Metrics]:
        config = self.config
        if steps_done < config.warm_up_steps:
            episodes = self._practice.demonstrated(config.episode_frames)
            metrics = self._warm_up(episodes, 1 - 0.9 * steps_done / config.warm_up_steps)
        else:
            episodes = self._try()
            left = (config.steps - steps_done) / (config.steps - config.warm_up_steps)
            metrics = self._improve(episodes, min(0.1 + 1.5 * left, 1))
        metrics["reward"] = episodes.reward[episodes.live].mean().item()
        metrics["failed"] = (episodes.failed & episodes.live).any(dim=1).float().mean().item()
        return episodes.live.numel() * FRAME_STEPS, metrics

    def export(self, folder: Path) -> None:
        self.base.copy_to(folder)
        name = self.config.name or self.config.task
        emphasis = as_tensor(self._lesson.EMPHASIS, self.dist.device).reshape(-1, 1)
        down, up, scale, shift = self.adapter.branches()
        branches = LoRAWeights(down, up, scale * emphasis, shift * emphasis)
        write_adapter(folder, self.base.model, name, self._lesson.TASK, branches)

    def close(self) -> None:
        self._troupe.robots.close()

    def _warm_up(self, episodes: Episodes, pace: float) -> Metrics:
        loss_mask = episodes.live & ~(episodes.failed & episodes.live).any(dim=1, keepdim=True)
        for frame, columns in enumerate(
            zip(*(each.unbind(1) for each in episodes[:4]), strict=True)
        ):
            recent, senses, condition, codes = columns
            age = torch.full_like(self._troupe.age, frame)
            self._shown.add(recent, senses, condition, age, codes, loss_mask[:, frame])
        losses = []
        for _ in range(self.config.warm_up_updates):
            losses.append((loss := self._imitation_loss(self.config.batch_frames)).item())
            self._optimiser.step(loss, pace * self.config.warm_up_rate)
        return {"imitation_loss": fmean(losses)}

    def _imitation_loss(self, frames: int) -> Tensor:
        inputs, codes, loss_mask = self._shown.draw(
            ceil(frames / _SEQUENCE_FRAMES), _SEQUENCE_FRAMES, self.config.most_doubt, self._random
        )
        captioned = inputs._replace(caption=self._caption.expand(*loss_mask.shape, -1))
        with self.dist.autocast():
            chances = self._log_prob(captioned, inputs.caption, codes)
        return (
            -(chances * loss_mask).sum()
            / loss_mask.sum().clamp(min=1)
            / self.transformer.sizes.tokens
        )

    def _log_prob(self, inputs: Inputs, condition: Tensor, codes: Tensor) -> Tensor:
        transformer = self.transformer
        memory = transformer.blank_memory(len(codes))
        context, guess, _ = transformer(inputs, memory, self.adapter.branches(), condition)
        return transformer.head.log_prob(context, guess, codes)

    def _inputs(self, recent: Tensor, senses: Tensor, first_frame: int = 0) -> Inputs:
        count, frames = senses.shape[:2]
        age = first_frame + torch.arange(frames, device=senses.device).expand(count, -1)
        caption, input_noise = (
            self._caption.expand(count, frames, -1),
            senses.new_full((*age.shape, 1), INPUT_NOISE),
        )
        return Inputs(recent, senses, caption, input_noise, age)

    def _try(self) -> Episodes:
        config, transformer = self.config, self.transformer
        memory, top_p = transformer.blank_memory(config.robots), torch.tensor(config.top_p)

        def sample(recent: Tensor, senses: Tensor, condition: Tensor, frame: int) -> Tensor:
            nonlocal memory
            inputs = self._inputs(recent[:, None], senses[:, None], frame)
            branches = self.adapter.branches()
            context, guess, memory = transformer(inputs, memory, branches, condition[:, None])
            draws = self._random.uniform(0, 1, config.robots, transformer.sizes.tokens)
            return transformer.head.sample(context[:, 0], guess[:, 0], draws, top_p)

        return self._practice.tried(config.episode_frames, sample)

    def _improve(self, episodes: Episodes, pace: float) -> Metrics:
        config, gains = self.config, self._advantages(episodes)
        inputs, live = self._inputs(episodes.recent, episodes.senses), episodes.live
        with torch.no_grad():
            before = self._log_prob(inputs, episodes.condition, episodes.codes)
        batches = min(ceil(live.numel() / config.batch_frames), config.robots)
        for _ in range(config.epochs):
            order = self._random.uniform(0, 1, config.robots).argsort()
            for rows in order.tensor_split(batches):
                some = Inputs(*(each[rows] for each in inputs))
                now = self._log_prob(some, episodes.condition[rows], episodes.codes[rows])
                change, gain = (
                    ((now - before[rows])[live[rows]]).clamp(-5, 5),
                    gains[rows][live[rows]],
                )
                ratio = change.exp()
                loss = clipped_loss(ratio, gain, _CLIP)
                loss = loss + config.imitation * self._imitation_loss(config.batch_frames // 4 + 1)
                self._optimiser.step(loss, pace * config.rate)
        return {"kl": (ratio - 1 - change).mean().item()}

    def _advantages(self, episodes: Episodes) -> Tensor:
        """Standardised, (N, T). The critic first learns from these episodes."""
        seen = torch.cat([episodes.condition, self._standardise(episodes.features) / 2], dim=-1)
        live = episodes.live

        def estimated() -> tuple[Tensor, Tensor]:
            values = 0.7 + 0.2 * self.critic(seen)[..., 0]
            steady = torch.cat([values, values[:, -1:]], dim=1).detach().T
            ends = episodes.failed.T, episodes.done.T
            return values, advantages(episodes.reward.T, steady, *ends, _DISCOUNT, _TRACE).T

        for _ in range(_CRITIC_UPDATES):
            values, gains = estimated()
            error = (values - values.detach() - gains)[live]
            self._critic_optimiser.step(100 * error.square().mean(), _CRITIC_RATE)
        gains = estimated()[1]
        return ((gains - gains[live].mean()) / (gains[live].std() + 1e-6)).clamp(-5, 5)
