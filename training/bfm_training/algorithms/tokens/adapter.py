"""LoRA: low-rank branches beside a frozen transformer's layers, modulated by a task's condition."""

from typing import NamedTuple

import torch
from torch import Tensor, nn


class LoRAWeights(NamedTuple):
    """One for each of B places. The graph takes them as inputs, so that adapters share it."""

    down: Tensor  # (B, width, rank)
    up: Tensor  # (B, rank, width)
    scale: Tensor  # (B, condition, rank): how the condition scales the rank's units
    shift: Tensor  # likewise

    def at(self, place: int, values: Tensor, condition: Tensor) -> Tensor:
        scale, shift = condition @ self.scale[place], condition @ self.shift[place]
        return ((values @ self.down[place]) * (1 + scale) + shift) @ self.up[place]


class Adapter(nn.Module):
    """It starts as no change at all."""

    def __init__(self, places: int, width: int, rank: int, condition: int) -> None:
        super().__init__()
        self.down = nn.Parameter(torch.randn(places, width, rank) / width**0.5)
        self.up = nn.Parameter(torch.zeros(places, rank, width))
        self.scale = nn.Parameter(torch.zeros(places, condition, rank))
        self.shift = nn.Parameter(torch.randn(places, condition, rank) / condition**0.5)

    def weights(self) -> LoRAWeights:
        return LoRAWeights(self.down, self.up, self.scale, self.shift)
