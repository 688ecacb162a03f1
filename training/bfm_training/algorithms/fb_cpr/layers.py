"""Layers that run one network on (N, width), or an ensemble of them on (members, N, width)."""

import math

import torch
from torch import Tensor, nn
from torch.nn.functional import layer_norm


class _EnsembleLinear(nn.Module):
    def __init__(self, inputs: int, outputs: int, members: int, gain: float) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.empty(members, inputs, outputs))
        self.bias = nn.Parameter(torch.zeros(members, 1, outputs))
        for weight in self.weight.data:
            nn.init.orthogonal_(weight, gain)

    def forward(self, values: Tensor) -> Tensor:
        return torch.baddbmm(self.bias, values.expand(len(self.weight), -1, -1), self.weight)


class _EnsembleNorm(nn.Module):
    def __init__(self, width: int, members: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.ones(members, 1, width))
        self.bias = nn.Parameter(torch.zeros(members, 1, width))

    def forward(self, values: Tensor) -> Tensor:
        return torch.addcmul(self.bias, layer_norm(values, values.shape[-1:]), self.weight)


def linear(inputs: int, outputs: int, members: int | None = None, gain: float = 1.0) -> nn.Module:
    """`gain` scales the initial weights."""
    if members:
        return _EnsembleLinear(inputs, outputs, members, math.sqrt(2) * gain)
    layer = nn.Linear(inputs, outputs)
    nn.init.orthogonal_(layer.weight, gain)
    nn.init.zeros_(layer.bias)
    return layer


def norm(width: int, members: int | None = None) -> nn.Module:
    return _EnsembleNorm(width, members) if members else nn.LayerNorm(width)


class Normaliser(nn.Module):
    """Standardises by running moments, which only `track` changes."""

    _MOMENTUM, _EPSILON = 0.01, 1e-5

    def __init__(self, width: int) -> None:
        super().__init__()
        self.mean = nn.Buffer(torch.zeros(width))
        self.variance = nn.Buffer(torch.ones(width))

    def track(self, mean: Tensor, mean_square: Tensor) -> None:
        self.mean.lerp_(mean, self._MOMENTUM)
        self.variance.lerp_((mean_square - mean**2).clamp(min=0), self._MOMENTUM)

    def forward(self, values: Tensor) -> Tensor:
        return (values - self.mean) / torch.sqrt(self.variance + self._EPSILON)
