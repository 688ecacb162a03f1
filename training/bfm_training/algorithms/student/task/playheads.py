"""Where each robot is in the library: a frame, and an earlier prompt that is fading out."""

import torch
from torch import Tensor

from bfm_training.algorithms.student.task.frames import Frames
from bfm_training.env.saving import Saveable
from bfm_training.motion_lib.gaits import PHASES
from bfm_training.motion_lib.library import Kind


class Playheads(Saveable):
    saved = ("frames", "share", "_fading", "_final_share", "_fade_steps")

    def __init__(self, library: Frames, count: int) -> None:
        self._library = library
        self.frames = torch.zeros(count, dtype=torch.long, device=library.device)
        self._fading = torch.zeros_like(self.frames)
        self.share = torch.ones(count, device=library.device)  # of `frames` in the mixture
        self._final_share = torch.ones_like(self.share)
        self._fade_steps = torch.ones_like(self.frames)

    @property
    def kind(self) -> Tensor:
        return self._library.kind[self.frames]

    @property
    def ended(self) -> Tensor:
        timed = (self.kind == Kind.MOTION) | (self.kind == Kind.GET_UP)
        return timed & (self.frames == self._library.last[self.frames])

    def mix(self, table: Tensor, steps_ahead: int = 0) -> Tensor:
        """The robots' rows of a table that has one row for each frame of the library."""
        new, old = self.frames, self._fading
        if steps_ahead:
            new, old = (self._library.later(frames, steps_ahead) for frames in (new, old))
        return table[old].lerp(table[new], self.share[:, None])

    def jump(self, env_ids: Tensor, frames: Tensor) -> None:
        self.frames[env_ids] = self._fading[env_ids] = frames
        self.share[env_ids] = self._final_share[env_ids] = 1.0

    def fade_to(self, env_ids: Tensor, frames: Tensor, steps: Tensor, final_share: Tensor) -> None:
        """Blends to new frames. A final share below 1 leaves a lasting mixture."""
        dominant = torch.where(self.share > 0.5, self.frames, self._fading)[env_ids]
        self._fading[env_ids], self.frames[env_ids] = dominant, frames
        self.share[env_ids], self._final_share[env_ids] = 0.0, final_share
        self._fade_steps[env_ids] = steps

    def advance(self, phase: Tensor) -> None:
        """One control step on; strides go wherever each robot's clock now points."""
        self.share = self._final_share.minimum(self.share + 1 / self._fade_steps)
        in_stride = (phase * PHASES).round().long() % PHASES
        library = self._library
        for frames in (self.frames, self._fading):
            clocked = library.kind[frames] == Kind.GAIT
            frames[:] = torch.where(
                clocked, library.first[frames] + in_stride, library.later(frames, 1)
            )
