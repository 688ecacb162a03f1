"""The clips that a tracker learns, and where in them each robot is."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from bfm_core import robot
from bfm_core.model.features import FEATURES
from bfm_training.dataset import Clip
from bfm_training.env.saving import Saveable
from bfm_training.env.state import State
from bfm_training.sim.tables import STAND_QPOS, as_tensor

_CHUNK = 8192  # frames whose features are worked out at once


class References:
    """Clips at the control rate, end to end. Every tensor has a row for each frame."""

    def __init__(self, clips: Sequence[Clip], device: torch.device | str = "cpu") -> None:
        lengths = np.array([len(clip.motion) for clip in clips])
        ends = np.cumsum(lengths)
        self.first = as_tensor(np.repeat(ends - lengths, lengths), device)
        self.last = as_tensor(np.repeat(ends - 1, lengths), device)
        weights = [clip.weight for clip in clips] / lengths
        self.weight = torch.tensor(np.repeat(weights, lengths), device=device)
        self.qpos = as_tensor(np.concatenate([clip.motion.qpos for clip in clips]), device)
        self.qvel = as_tensor(np.concatenate([clip.motion.qvel for clip in clips]), device)
        chunks = zip(self.qpos.split(_CHUNK), self.qvel.split(_CHUNK), strict=True)
        self.features = torch.cat([State(*chunk).features for chunk in chunks])
        self.device = self.qpos.device
        standing = STAND_QPOS.on(self.device)[None]
        self.stand = State(standing, standing.new_zeros(1, robot.QVEL_SIZE)).features[0]
        # The frames that a blend with the stand can lead to or from.
        self.upright = (self.qpos[:, 2] > 0.5) & (
            self.features[:, FEATURES["gravity"]][:, 2] < -0.8
        )

    def __len__(self) -> int:
        return len(self.first)


class Playheads(Saveable):
    """Plays clips as the controller does.

    Before a clip's first frame, and after its last, the reference is a blend of that frame with
    the stand, which takes `lead` steps. `position` counts on through those.
    """

    saved = ("position", "first", "last", "lead")

    def __init__(self, references: References, count: int) -> None:
        self._references = references
        zeros = torch.zeros(4, count, dtype=torch.long, device=references.device)
        self.position, self.first, self.last, self.lead = zeros.clone().unbind()
        self.lead += 1

    def jump(self, env_ids: Tensor, frames: Tensor, early: Tensor, lead: Tensor) -> None:
        """Puts robots `early` steps before the frames."""
        self.position[env_ids], self.lead[env_ids] = frames - early, lead
        self.first[env_ids] = self._references.first[frames]
        self.last[env_ids] = self._references.last[frames]

    @property
    def frames(self) -> Tensor:
        return self.position.clamp(self.first, self.last)

    @property
    def in_clip(self) -> Tensor:
        return self.position == self.frames

    def features(self, ahead: Sequence[int]) -> Tensor:
        """(N, len(ahead), 77): the reference at some frames from now."""
        frames, references = self.frames, self._references
        share = (1 - (self.position - frames).abs() / self.lead).clamp(min=0)
        later = (frames[:, None] + frames.new_tensor(ahead)).minimum(self.last[:, None])
        eased = share.square() * (3 - 2 * share)
        return references.stand.lerp(references.features[later], eased[:, None, None])
