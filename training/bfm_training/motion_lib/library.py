"""Every reference frame in flat arrays, with what the teacher and the student are shown of it."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from bfm_core import Motion, robot
from bfm_core.arrays import Array
from bfm_core.model.features import state_features
from bfm_core.model.model import window_means
from bfm_training.baselines import Teacher

TRACKING_HORIZON = 5  # frames; looking 40 ms ahead on average makes up for the motors' lag
RAISED_FOOT = 0.04  # m; in a pose on one leg, it is always the left


class Kind(IntEnum):
    MOTION = 0  # played in time; the latent follows it
    GAIT = 1  # one stride, played by the policy's clock; the latent is its mean
    POSE = 2  # one frame, held
    GET_UP = 3  # played in time; the latent is the stand that it ends in


@dataclass(frozen=True)
class Reference:
    """States (T, 36) and (T, 35), and how often to pick them among their kind."""

    kind: Kind
    qpos: Array
    qvel: Array
    weight: float = 1.0

    @classmethod
    def of_motion(cls, motion: Motion, weight: float, kind: Kind = Kind.MOTION) -> "Reference":
        motion = motion.resampled(robot.CONTROL_RATE)
        return cls(kind, motion.qpos, motion.qvel, weight)

    @classmethod
    def of_pose(cls, qpos: Array, weight: float = 1.0) -> "Reference":
        return cls(Kind.POSE, qpos[None], np.zeros((1, robot.QVEL_SIZE)), weight)


def _in_chunks(function: Callable[..., Array], *arrays: Array) -> Array:
    starts = range(0, len(arrays[0]), 4096)
    chunks = [function(*(array[start : start + 4096] for array in arrays)) for start in starts]
    return np.concatenate(chunks, dtype=np.float32)


class Library:
    """All arrays have one row a frame. Frame 0 is the quiet stand."""

    STAND = 0

    def __init__(self, references: list[Reference], stand_weight: float) -> None:
        references = [Reference.of_pose(robot.stand_qpos(), stand_weight), *references]
        lengths = np.array([len(reference.qpos) for reference in references])
        ends = np.cumsum(lengths)
        self._clips = [
            (reference.kind, slice(end - length, end))
            for reference, end, length in zip(references, ends, lengths, strict=True)
        ]
        self.first = np.repeat(ends - lengths, lengths)
        self.last = np.repeat(ends - 1, lengths)
        self.kind = np.repeat([reference.kind for reference in references], lengths)
        self.weight = np.repeat([reference.weight for reference in references] / lengths, lengths)
        self.qpos = np.concatenate([reference.qpos for reference in references], dtype=np.float32)
        self.qvel = np.concatenate([reference.qvel for reference in references], dtype=np.float32)
        self.features = _in_chunks(state_features, self.qpos, self.qvel)
        self.cues = self._teacher_cues()

    def __len__(self) -> int:
        return len(self.kind)

    def later(self, frames: Array, steps: Array | int) -> Array:
        """The frames `steps` further on: strides wrap round, other clips stop at their end."""
        first, last = self.first[frames], self.last[frames]
        wrapped = first + (frames + steps - first) % (last - first + 1)
        return np.where(self.kind[frames] == Kind.GAIT, wrapped, np.minimum(frames + steps, last))

    def latents(self, encode: Callable[[Array], Array]) -> Array:
        """The prompt for each frame, given the backward encoder."""
        latents = _in_chunks(encode, self.features)
        for kind, clip in self._clips:
            if kind == Kind.MOTION:
                latents[clip] = window_means(latents[clip], TRACKING_HORIZON)
            elif kind == Kind.GET_UP:
                latents[clip] = latents[self.STAND]
            else:
                latents[clip] = latents[clip].mean(axis=0)
        for clip in [clip for kind, clip in self._clips if kind == Kind.GAIT][::2]:
            latents[clip] = self._as_sum(clip, encode) - latents[self.STAND]
        return latents

    def _as_sum(self, stride: slice, encode: Callable[[Array], Array]) -> Array:
        """The latent of a plain gait plus that of the arms' pose, as users compose them."""
        qpos, qvel = (
            np.vstack([part[stride], part[self.STAND]]) for part in (self.qpos, self.qvel)
        )
        arms = qpos[:, 7:][:, robot.ARMS]
        held = arms[:-1].mean(axis=0) - arms[-1]
        arms[:-1] -= held
        arms[-1] += held
        latents = encode(state_features(qpos, qvel))
        return latents[:-1].mean(axis=0) + latents[-1]

    def _teacher_cues(self) -> Array:
        """Averaged as the latents are, so that the teacher knows no more than its student."""
        views = _in_chunks(Teacher.reference, self.qpos, self.qvel)
        frames = np.arange(len(self))
        cues = np.zeros_like(views)
        for step in range(TRACKING_HORIZON):
            cues += views[self.later(frames, step)] / TRACKING_HORIZON
        return cues
