"""The latents and captions of all the clips, end to end, and which stretches may be performed."""

import numpy as np
import torch
from scipy.ndimage import maximum_filter1d, uniform_filter1d
from torch import Tensor

from bfm_core import Model, Motion, robot
from bfm_core.arrays import Array
from bfm_core.generative.tokens.layout import FRAME_STEPS
from bfm_core.model.features import FEATURES
from bfm_core.model.model import postures_of
from bfm_core.rollout import steps_in
from bfm_training.dataset.clips import Clip
from bfm_training.env.draws import Draws
from bfm_training.env.saving import Saveable
from bfm_training.generative.captions import captions
from bfm_training.generative.vocabulary import ACTIVITIES, VOCABULARY
from bfm_training.sim.tables import Table, as_tensor

IDLE = ACTIVITIES.index("idle")
_SECOND = steps_in(1)
_LOWEST, _LEAST_UPRIGHT = 0.4, 0.6  # m of the pelvis, and the cosine of its tilt
_STILL = 0.25  # rad/s: the joints' RMS speed over a second
# In a latent's units. Retargeted clips never turn a wrist, and users' motions do.
_WRIST_TURNS = Table(robot.per_joint(0.0, wrist=2.0, wrist_roll=3.5))
_LEAST_TAUGHT = 0.003  # of the playable steps: a label with fewer is not offered to users


class Library(Saveable):
    """The first clip is the stand. `group` is a step's finest activity, or one past the last.

    Floor work is never played, and stillness only as "idle": sampling from the nucleus cuts off
    rare events, so a model that had learned to wait could wait for ever.
    """

    saved = ("playable",)

    def __init__(self, model: Model, clips: list[Clip], device: torch.device) -> None:
        standing = Motion(np.tile(robot.stand_qpos(), (10 * _SECOND, 1)), robot.CONTROL_RATE)
        clips = [Clip("stand", "idle", standing), *clips]
        latents = [model.track(clip.motion) for clip in clips]
        latents[0][:] = model.stand
        labels = [_intended(captions(clip)) for clip in clips]
        lengths = [len(each) for each in latents]
        self.latents = as_tensor(np.concatenate(latents), device)
        self.captions = as_tensor(np.concatenate(labels), device).bool()
        self.playable = as_tensor(np.concatenate(list(map(_playable, clips, labels))), device)
        self._last = as_tensor(np.repeat(np.cumsum(lengths) - 1, lengths), device)
        activities = self.captions[:, : len(ACTIVITIES)]
        finest = len(ACTIVITIES) - 1 - activities.flip(1).byte().argmax(dim=1)
        self.group = torch.where(activities.any(dim=1), finest, len(ACTIVITIES))

    def __len__(self) -> int:
        return len(self.latents)

    def steps(self, first: Tensor, count: int) -> Tensor:
        """The indices (..., count) from each of `first` on. A clip's last step is held."""
        wanted = first[..., None] + torch.arange(count, device=first.device)
        return wanted.minimum(self._last[first][..., None])

    def varied_runs(self, count: int, frames: int, random: Draws) -> Tensor:
        """Latents (count, steps, latent) from anywhere, some bent toward unseen motions."""
        runs = self.latents[self.steps(random.integers(0, len(self), count), frames * FRAME_STEPS)]
        bend = random.uniform(-0.5, 0.5, count, 1, 1) * random.chance(0.3, count, 1, 1)
        runs = runs + bend * runs.roll(1, dims=0)
        ends = random.normal(count, 2, robot.NUM_JOINTS) * random.chance(0.25, count, 1, 1)
        start, end = (ends * _WRIST_TURNS.on(runs.device)).chunk(2, dim=1)
        share = torch.linspace(0, 0.5, runs.shape[1], device=runs.device)[:, None]
        runs[..., FEATURES["joint_angles"]] += start.lerp(end, share)
        return runs

    def taught_labels(self) -> list[str]:
        shares = self.captions[self.playable].float().mean(dim=0).tolist()
        pairs = zip(VOCABULARY.labels, shares, strict=True)
        return [label for label, share in pairs if share >= _LEAST_TAUGHT]


def _intended(labels: Array) -> Array:
    """An activity holds from a second before it shows: setting off is part of a run."""
    activities = labels[:, : len(ACTIVITIES)]
    soon = maximum_filter1d(activities, _SECOND, axis=0, origin=-(_SECOND // 2))
    activities[:] = np.where(activities.any(axis=1, keepdims=True), activities, soon)
    return labels


def _playable(clip: Clip, labels: Array) -> Array:
    height, upright = postures_of(clip.motion.qpos).T
    low = maximum_filter1d((height < _LOWEST) | (upright < _LEAST_UPRIGHT), _SECOND)
    squares = np.mean(clip.motion.qvel[:, 6:] ** 2, axis=1)
    still = (uniform_filter1d(squares, _SECOND) < _STILL**2) & (labels[:, IDLE] == 0)
    named = labels[:, : len(ACTIVITIES)].any(axis=1)
    playable = ~low & ~still & (named | ~named.any()) & (clip.category not in ("ground", "get_up"))
    playable[-FRAME_STEPS:] = False
    return playable
