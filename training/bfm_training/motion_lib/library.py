"""The one motion library: every reference frame, end to end, on the simulator's device."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from bfm_core import Motion, robot
from bfm_core.arrays import Array
from bfm_training.env.state import State
from bfm_training.sim.tables import as_tensor

TRACKING_HORIZON = 5  # frames; looking 40 ms ahead on average makes up for the motors' lag
RAISED_FOOT = 0.04  # m; in a pose on one leg, it is always the left
_CHUNK = 2048  # frames that are worked on at once


class PromptKind(IntEnum):
    MOTION = 0  # played in time; the latent follows it
    GAIT = 1  # one stride, played by the policy's clock; the latent is its mean
    POSE = 2  # one frame, held
    GET_UP = 3  # played in time; the latent is the stand that it ends in


@dataclass(frozen=True)
class Reference:
    """States (T, 36) and (T, 35), and how often to pick them among their kind."""

    qpos: Array
    qvel: Array
    weight: float = 1.0
    kind: int = PromptKind.MOTION  # or of its own task; a column `frame_kind` overrides it
    loops: bool = False
    columns: dict[str, Array] = field(default_factory=dict)  # more that is known of each frame

    @classmethod
    def of_motion(cls, motion: Motion, weight: float, kind: int = 0) -> "Reference":
        motion = motion.resampled(robot.CONTROL_RATE)
        return cls(motion.qpos, motion.qvel, weight, kind)

    @classmethod
    def of_pose(cls, qpos: Array, weight: float = 1.0) -> "Reference":
        return cls(qpos[None], np.zeros((1, robot.QVEL_SIZE)), weight, PromptKind.POSE)

    @classmethod
    def of_stride(cls, qpos: Array, qvel: Array) -> "Reference":
        return cls(qpos, qvel, kind=PromptKind.GAIT, loops=True)


def packed(references: Sequence[Reference]) -> dict[str, Array]:
    """The arrays that a library is made from, and that its cache holds."""
    frames = [{"qpos": each.qpos, "qvel": each.qvel} | each.columns for each in references]
    arrays = {
        name: np.concatenate(
            [each[name] for each in frames], dtype=np.float32 if rows.dtype.kind == "f" else None
        )
        for name, rows in frames[0].items()
    }
    for name in ("weight", "kind", "loops"):
        arrays[name] = np.array([getattr(each, name) for each in references])
    return arrays | {"lengths": np.array([len(each.qpos) for each in references])}


class MotionLibrary:
    """`starts` and `lengths` have a row for each clip, and the other tensors one for each frame."""

    def __init__(self, arrays: dict[str, Array], device: torch.device | str = "cpu") -> None:
        self.columns = columns = {name: as_tensor(each, device) for name, each in arrays.items()}
        self.qpos, self.qvel = columns.pop("qpos"), columns.pop("qvel")
        self.device, self.lengths = self.qpos.device, columns.pop("lengths")
        self.starts = self.lengths.cumsum(0) - self.lengths
        self.clip = torch.repeat_interleave(self.lengths)
        self.first, self.last = self.starts[self.clip], (self.starts + self.lengths - 1)[self.clip]
        self.kind, self._loops = columns.pop("kind")[self.clip], columns.pop("loops")[self.clip]
        self.kind = columns.pop("frame_kind", self.kind)
        self.weight = (columns.pop("weight").double() / self.lengths)[self.clip]
        self.frames = torch.arange(len(self.clip), device=self.device)

    def __len__(self) -> int:
        return len(self.clip)

    @cached_property
    def features(self) -> Tensor:
        return self.measure(lambda state: state.features)

    def measure(self, function: Callable[[State], Tensor]) -> Tensor:
        """A function of the state, for every frame."""
        return in_chunks(lambda *state: function(State(*state)), self.qpos, self.qvel)

    def later(self, frames: Tensor, steps: Tensor | int) -> Tensor:
        """The frames `steps` further on: strides wrap round, other clips stop at their end."""
        first, last = self.first[frames], self.last[frames]
        wrapped = first + (frames + steps - first) % (last - first + 1)
        return torch.where(self._loops[frames], wrapped, last.minimum(frames + steps))

    def clip_means(self, values: Tensor) -> Tensor:
        """For each frame, the mean over its clip of values (frames, width)."""
        return torch.segment_reduce(values, "mean", lengths=self.lengths)[self.clip]

    def windows(self, frames: Tensor, length: int) -> Tensor:
        """(..., length): each frame and those that follow it."""
        return self.later(frames[..., None], torch.arange(length, device=self.device))


@torch.no_grad()
def in_chunks(function: Callable[..., Tensor], *tensors: Tensor) -> Tensor:
    chunks = zip(*(tensor.split(_CHUNK) for tensor in tensors), strict=True)
    return torch.cat([function(*chunk) for chunk in chunks])
