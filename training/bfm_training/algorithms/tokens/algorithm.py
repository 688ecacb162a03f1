"""`bfm train tokens`: first the tokeniser, then the transformer on rollouts through its tokens."""

from dataclasses import dataclass, field
from math import ceil
from pathlib import Path
from statistics import fmean
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor

from bfm_core import InputError
from bfm_core.generative.tokens.layout import (
    DECODED_FRAMES,
    FRAME_RATE,
    FRAME_STEPS,
    RECENT_FRAMES,
)
from bfm_training.algorithms.frozen import FrozenModel
from bfm_training.algorithms.tokens.export import write_tokens
from bfm_training.algorithms.tokens.frozen_policy_env import FrozenPolicyEnv
from bfm_training.algorithms.tokens.library import IDLE, Library
from bfm_training.algorithms.tokens.optimiser import Optimiser, scheduled
from bfm_training.algorithms.tokens.playlist import Playlist
from bfm_training.algorithms.tokens.recording import Recording
from bfm_training.algorithms.tokens.tokeniser import Tokeniser
from bfm_training.algorithms.tokens.transformer import Sizes, Transformer
from bfm_training.algorithms.tokens.walks import strolls
from bfm_training.dataset.loading import load_motions
from bfm_training.env.draws import Draws
from bfm_training.env.robots import Robots
from bfm_training.generative.captions import mentioned
from bfm_training.generative.vocabulary import VOCABULARY
from bfm_training.runner.algorithm import Algorithm, Metrics
from bfm_training.runner.config import RunConfig
from bfm_training.runner.distributed import DistributedContext
from bfm_training.runner.heap import keep_freed_memory
from bfm_training.runner.state import Attributes, Unchanged
from bfm_training.sim.tables import as_tensor

_TOKENISED_FRAMES = 8  # in each run that the tokeniser learns from
_EPISODE_SECONDS = 20.0  # on average
_REELING = round(1.5 * FRAME_RATE)  # frames after a push, in which a fall is not the motion's fault


@dataclass(frozen=True)
class TokensConfig(RunConfig):
    PRESETS: ClassVar[dict[str, dict[str, Any]]] = {
        "smoke": {
            **{"steps": 800, "tokeniser_steps": 320, "robots": 8, "rollout_frames": 4},
            **{"tokeniser_updates": 2, "updates": 2, "batch_frames": 64, "kept_frames": 16},
            **{"strolls": 2, "stroll_seconds": 3},
            "sizes": {"tokens": 4, "tokeniser_width": 32, "width": 32, "layers": 1},
        },
        "workstation": {
            **{"steps": 20_000_000, "tokeniser_steps": 2_000_000, "robots": 1024},
            **{"batch_frames": 16_384, "sizes": {"width": 256, "layers": 6}},
        },
    }
    FIXED = (*RunConfig.FIXED, "sizes", "tokeniser_steps", "kept_frames")

    steps: int = 720_000
    robots: int = 128
    sizes: Sizes = field(default_factory=Sizes)
    strolls: int = 32  # walks of the policy's own, which join the motions
    stroll_seconds: float = 20.0
    rollout_frames: int = 8  # of each robot between updates
    push_seconds: float = 8.0  # between pushes, on average
    push_speed: float = 0.7  # m/s, at most
    batch_frames: int = 2048

    tokeniser_steps: int = 60_000  # of the steps: the tokeniser learns, and is then frozen
    tokeniser_updates: int = 120  # after each rollout
    tokeniser_rate: float = 4e-3

    kept_frames: int = 1400  # of each robot
    sequence_frames: int = 32
    updates: int = 28  # after each rollout, on average: few at first, when little is recorded
    rate: float = 3e-3
    weight_decay: float = 0.1
    most_doubt: float = 1.0  # levels of noise on the codes that the transformer reads

    def check(self) -> None:
        super().check()
        if self.steps <= self.tokeniser_steps:
            raise InputError("--steps must exceed tokeniser_steps, or no transformer is trained")
        if self.sizes.width % self.sizes.heads or self.sizes.span < 2:
            raise InputError("sizes.heads must divide sizes.width, and sizes.span be 2 or more")
        if self.stroll_seconds < 1 or self.sizes.tokeniser_width < 2:
            raise InputError("stroll_seconds must be 1 or more, and sizes.tokeniser_width 2")


class TokenTraining(Algorithm[TokensConfig]):
    CONFIG = TokensConfig
    HEADLINE = "loss"

    def __init__(
        self, config: TokensConfig, dist: DistributedContext, resumed: dict[str, Any]
    ) -> None:
        super().__init__(config, dist, resumed)
        keep_freed_memory()
        sizes, device, seed = config.sizes, dist.device, dist.seed(config.seed)
        self.base = base = FrozenModel(config.start_from, dist)
        clips = load_motions(config.motions) if config.motions else []
        clips += strolls(base, config.strolls, config.stroll_seconds, config.seed)
        self.library = Library(base.model, clips, device)
        self.tokeniser = Tokeniser(sizes.tokens, sizes.tokeniser_width).to(device)
        self.transformer = Transformer(sizes, len(VOCABULARY)).to(device)
        self._tokeniser_optimiser = Optimiser(self.tokeniser, dist)
        self._optimiser = Optimiser(self.transformer, dist, config.weight_decay)

        count, scalars = config.robots, self.tokeniser.scalars
        self._troupe = FrozenPolicyEnv(Robots(count, config.sim, device, seed=seed), base.actor)
        self._playlist = Playlist(self.library, count, seed + 1)
        self._recording = Recording(count, config.kept_frames, scalars, len(VOCABULARY), device)
        self._random, self._rng = Draws(seed + 2, device), np.random.default_rng(seed)
        self._codes = torch.zeros(count, DECODED_FRAMES, scalars, device=device)
        self._since_push = torch.zeros(count, dtype=torch.long, device=device)
        self.saved |= {
            "inputs": Unchanged("the number of steps in the motions", len(self.library)),
            "policy": Unchanged("the hash of the --from bundle", base.model.hash),
            "tokeniser": self.tokeniser,
            "transformer": self.transformer,
            "tokeniser_optimiser": self._tokeniser_optimiser,
            "optimiser": self._optimiser,
            "rollouts": Attributes(
                self,
                *("library", "_troupe", "_playlist", "_recording"),
                *("_random", "_rng", "_codes", "_since_push"),
            ),
        }

    def iterate(self, steps_done: int) -> tuple[int, Metrics]:
        config = self.config
        taken = config.robots * config.rollout_frames * FRAME_STEPS
        reached = steps_done + taken * self.dist.size / 2
        tokenising = steps_done < config.tokeniser_steps
        if not tokenising and not len(self._recording):
            self._restart(self._troupe.robots.all_env_ids)
        falls = sum(self._perform(not tokenising) for _ in range(config.rollout_frames))
        metrics = {"falls_per_minute": 60 * FRAME_RATE * FRAME_STEPS * falls / taken}
        if tokenising:
            done = min(reached / config.tokeniser_steps, 1)
            losses = [self._teach_tokeniser(done) for _ in range(config.tokeniser_updates)]
            return taken, metrics | {"tokeniser_loss": fmean(losses)}
        done = min((reached - config.tokeniser_steps) / (config.steps - config.tokeniser_steps), 1)
        losses = [self._teach_transformer(done**2) for _ in range(ceil(2 * done * config.updates))]
        return taken, metrics | {"loss": fmean(losses)}

    def export(self, folder: Path) -> None:
        self.base.copy_to(folder)
        vocabulary = VOCABULARY.only(self.library.taught_labels())
        networks = self.tokeniser, self.transformer
        write_tokens(folder, self.base.model, *networks, vocabulary, self._recording.taught())

    def close(self) -> None:
        self._troupe.robots.close()

    @torch.no_grad()
    def _perform(self, through_tokens: bool) -> int:
        """One frame. Before there are tokens it only finds what topples the policy."""
        env, config = self._troupe, self.config
        latents, caption = self._playlist.next_frame()
        if through_tokens:
            codes, before = self.tokeniser.encoder(latents), self._codes
            self._recording.add(before[:, -RECENT_FRAMES:], env.senses, caption, env.age, codes)
            self._codes = torch.cat([before[:, 1:], codes[:, None]], dim=1)
            latents = self.tokeniser.decoder(self._codes)
        pushed = env.jostle(config.push_seconds, config.push_speed)
        self._since_push = (self._since_push + 1) * ~pushed
        env.perform(latents)

        fallen = env.fallen
        self._recording.blame(fallen.nonzero()[:, 0])
        self._playlist.avoid((fallen & (self._since_push > _REELING)).nonzero()[:, 0])
        ended = fallen | self._random.chance(1 / (_EPISODE_SECONDS * FRAME_RATE), len(fallen))
        self._restart(ended.nonzero()[:, 0])
        return int(fallen.sum())

    @torch.no_grad()
    def _restart(self, env_ids: Tensor) -> None:
        self._troupe.stand_up(env_ids)
        self._playlist.restart(env_ids)
        self._codes[env_ids] = self.tokeniser.encoder(self.library.latents[:FRAME_STEPS])

    def _teach_tokeniser(self, done: float) -> float:
        count = ceil(self.config.batch_frames / _TOKENISED_FRAMES)
        with self.dist.autocast():
            loss = self.tokeniser.loss(
                self.library.varied_runs(count, _TOKENISED_FRAMES, self._random)
            )
        self._tokeniser_optimiser.step(loss, scheduled(self.config.tokeniser_rate, done))
        return loss.item()

    def _teach_transformer(self, done: float) -> float:
        """Returns the cross-entropy of a token, in nats."""
        config, transformer = self.config, self.transformer
        count = ceil(config.batch_frames / config.sequence_frames)
        inputs, codes, loss_mask = self._recording.draw(
            count, config.sequence_frames, config.most_doubt, self._random
        )
        said = mentioned(count, self._rng)
        said[:, IDLE] = True  # so that it never idles unasked
        inputs = inputs._replace(caption=inputs.caption * as_tensor(said, codes.device)[:, None])
        with self.dist.autocast():
            context, guess, _ = transformer(inputs, transformer.blank_memory(count))
            chances = transformer.head.log_prob(context, guess, codes)
        loss = -(chances * loss_mask).sum() / loss_mask.sum().clamp(min=1) / config.sizes.tokens
        self._optimiser.step(loss, scheduled(config.rate, done))
        return loss.item()
