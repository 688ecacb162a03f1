"""The reference library, on the simulator's device."""

import torch
from torch import Tensor

from bfm_training.motion_lib.library import Kind, Library
from bfm_training.sim.tables import as_tensor


class Frames:
    """The arrays of a Library as tensors, with one row a frame."""

    def __init__(self, library: Library, device: torch.device | str = "cpu") -> None:
        self.first, self.last = as_tensor(library.first, device), as_tensor(library.last, device)
        self.kind, self.weight = as_tensor(library.kind, device), as_tensor(library.weight, device)
        self.qpos, self.qvel = as_tensor(library.qpos, device), as_tensor(library.qvel, device)
        self.features = as_tensor(library.features, device)
        self.cues = as_tensor(library.cues, device)
        self.device = self.kind.device

    def __len__(self) -> int:
        return len(self.kind)

    def later(self, frames: Tensor, steps: Tensor | int) -> Tensor:
        """The frames `steps` further on: strides wrap round, other clips stop at their end."""
        first, last = self.first[frames], self.last[frames]
        wrapped = first + (frames + steps - first) % (last - first + 1)
        return torch.where(self.kind[frames] == Kind.GAIT, wrapped, last.minimum(frames + steps))
