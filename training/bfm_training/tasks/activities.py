"""The task of `tokens`: endless bouts of one activity, spliced from clips. A step is a frame."""

import torch
from torch import Tensor

from bfm_core.generative.tokens.layout import FRAME_RATE, FRAME_STEPS
from bfm_core.rollout import steps_in
from bfm_training.env.env_ids import EnvIds
from bfm_training.env.task import ObservationTerm, TaskCfg, TermCfg
from bfm_training.env.vec_env import CommandTerm, VecEnv
from bfm_training.generative.vocabulary import ACTIVITIES as LABELS
from bfm_training.mdp import actions, events, observations, terminations
from bfm_training.mdp.commands import MotionCommand
from bfm_training.motion_lib.library import MotionLibrary
from bfm_training.motion_lib.sampler import MotionSampler

_BOUT = (4.0, 14.0)  # s
_CANDIDATES = 24  # a splice goes to the likest of so many steps
_AHEAD = steps_in(0.8)  # that must be playable after a splice
_FADE = steps_in(0.5)  # over which a splice's jump is spread
_BLAMED = steps_in(1.2)  # before a fall
_REELING = steps_in(1.5)  # after a push, in which a fall is not the motion's fault


class SpliceCommand(MotionCommand):
    """Splices teach the way from any state into any activity, which no clip shows.

    A frame's kind is its finest activity. `importance` weighs a latent's numbers in a splice.
    """

    saved = (*MotionCommand.saved, "playable", "_activity", "_jump", "_since", "_played")

    def __init__(self, env: VecEnv, library: MotionLibrary, importance: Tensor) -> None:
        super().__init__(env, library, MotionSampler(library, len(library)))
        self._latents, self._importance = library.columns["latents"], importance
        self.playable = library.columns["playable"].clone()
        self._activity = self._since = self.frames
        self._played = self._latents[self.frames]
        self._jump = torch.zeros_like(self._played)
        self.refresh()

    def refresh(self) -> None:
        """Takes in what has become unplayable."""
        self.sampler.set_pool("all", self.playable)
        sizes = self.library.kind[self.playable].bincount(minlength=len(LABELS) + 1)
        self._odds = sizes.double().sqrt().cumsum(0)  # as in a data set

    def next_frame(self) -> tuple[Tensor, Tensor]:
        """Latents (N, FRAME_STEPS, latent), and their captions (N, labels)."""
        library = self.library
        ending = ~self.playable[library.windows(self.frames, FRAME_STEPS)].all(dim=1)
        if ids := EnvIds(ending | (self.steps_left <= 0)):
            self._splice(ids)
        steps = library.windows(self.frames, FRAME_STEPS + 1)
        since = self._since[:, None] + torch.arange(1, FRAME_STEPS + 1, device=steps.device)
        share = (since / _FADE).clamp(max=1)[..., None]
        fading = self._jump[:, None] * (1 - share**2 * (3 - 2 * share))
        latents = self._latents[steps[:, :-1]] + fading
        self.frames, self._since, self._played = steps[:, -1], since[:, -1], latents[:, -1]
        return latents, library.columns["captions"][steps[:, 0]]

    def resample(self, terminated: Tensor, truncated: Tensor) -> tuple[Tensor, Tensor]:
        """What toppled a robot is never played again, unless a push or a splice may be to blame."""
        unpushed = self.env.robots.steps_since_push > _REELING
        blamed = terminated & unpushed & (self._since > _BLAMED + _FADE)
        steps = self.frames[:, None] - torch.arange(1, _BLAMED + 1, device=self.env.device)
        never_playable = len(self.playable) - 1
        self.playable.index_fill_(0, steps.where(blamed[:, None], never_playable).flatten(), False)
        return super().resample(terminated, truncated)

    def reset(self, ids: EnvIds) -> tuple[Tensor, Tensor]:
        ids.assign(self, _played=self._latents[:1].expand(ids.count, -1), steps_left=0)
        return CommandTerm.reset(self, ids)

    def _splice(self, ids: EnvIds) -> None:
        rng, count, left = self.rng, ids.count, ids.take(self.steps_left)
        activity = torch.where(left > 0, ids.take(self._activity), rng.choice(self._odds, count))
        left = torch.where(left > 0, left, (rng.uniform(*_BOUT, count) * FRAME_RATE).long())
        kinds = activity[:, None].expand(-1, _CANDIDATES).flatten()
        candidates = self.sampler.sample(len(kinds), rng, kinds=kinds).view(count, -1)
        played = ids.take(self._played)
        cost = (played[:, None] - self._latents[candidates]).square() @ self._importance
        cost += 1e4 * ~self.playable[self.library.windows(candidates, _AHEAD)].all(dim=-1)
        frames = candidates.gather(1, cost.argmin(dim=1, keepdim=True))[:, 0]
        jump = played - self._latents[frames]
        ids.assign(self, frames=frames, _jump=jump, _since=0, _activity=activity, steps_left=left)


ACTIVITIES = TaskCfg(
    name="activities",
    command=TermCfg(SpliceCommand),
    action=TermCfg(actions.latents),
    observations={"proprio": {"proprio": ObservationTerm(observations.last_readings)}},
    terminations={"fallen": TermCfg(terminations.fallen)},
    truncations={"time_out": TermCfg(terminations.random_time_out, steps=20 * FRAME_RATE)},
    events={"push": TermCfg(events.push, interval=8 * FRAME_RATE, speed=(0.23, 0.7))},
)
