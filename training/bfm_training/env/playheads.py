"""Where each robot is in the library: a frame, and an earlier prompt that is fading out."""

import numpy as np

from bfm_core.arrays import Array
from bfm_training.references.gaits import PHASES
from bfm_training.references.library import Kind, Library


class Playheads:
    def __init__(self, library: Library, count: int) -> None:
        self._library = library
        self.frames = np.zeros(count, int)
        self._fading = np.zeros(count, int)
        self.share = np.ones(count)  # of `frames` in the mixture
        self._final_share = np.ones(count)
        self._fade_steps = np.ones(count)

    @property
    def kind(self) -> Array:
        return self._library.kind[self.frames]

    @property
    def ended(self) -> Array:
        timed = (self.kind == Kind.MOTION) | (self.kind == Kind.GET_UP)
        return timed & (self.frames == self._library.last[self.frames])

    def mix(self, table: Array, steps_ahead: int = 0) -> Array:
        """The robots' rows of a table that has one row for each frame of the library."""
        new, old = self.frames, self._fading
        if steps_ahead:
            new, old = (self._library.later(frames, steps_ahead) for frames in (new, old))
        share = self.share[:, None].astype(np.float32)
        return share * table[new] + (1 - share) * table[old]

    def jump(self, which: Array, frames: Array) -> None:
        self.frames[which] = self._fading[which] = frames
        self.share[which] = self._final_share[which] = 1.0

    def fade_to(self, which: Array, frames: Array, steps: Array, final_share: Array) -> None:
        """Blends to new frames. A final share below 1 leaves a lasting mixture."""
        dominant = np.where(self.share[which] > 0.5, self.frames[which], self._fading[which])
        self._fading[which], self.frames[which] = dominant, frames
        self.share[which], self._final_share[which] = 0.0, final_share
        self._fade_steps[which] = steps

    def advance(self, phase: Array) -> None:
        """One control step on; strides go wherever each robot's clock now points."""
        self.share = np.minimum(self.share + 1 / self._fade_steps, self._final_share)
        in_stride = np.rint(phase * PHASES).astype(int) % PHASES
        library = self._library
        for frames in (self.frames, self._fading):
            clocked = library.kind[frames] == Kind.GAIT
            frames[:] = np.where(
                clocked, library.first[frames] + in_stride, library.later(frames, 1)
            )
