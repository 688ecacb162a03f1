"""The networks of FB-CPR. With the default sizes they have the shapes of BFM-Zero's."""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn

from bfm_training.algorithms.fb_cpr.layers import linear, norm
from bfm_training.algorithms.fb_cpr.settings import FbSizes

_PLAIN_VALUE_GAIN = 10.0  # values are sums over dozens of steps, which small weights reach slowly
_QUIET = 0.01  # the initial gain of a last layer whose output should start near 0


class _Shape(NamedTuple):
    state: int
    latent: int
    action: int
    width: int
    layers: int
    outputs: int
    members: int | None


def project(latents: Tensor) -> Tensor:
    """Onto the sphere on which each entry has a mean square of 1."""
    return latents / torch.sqrt((latents * latents).mean(dim=-1, keepdim=True) + 1e-12)


def _block(inputs: int, outputs: int, members: int | None) -> nn.Module:
    return nn.Sequential(norm(inputs, members), linear(inputs, outputs, members), nn.Mish())


class _Residual(nn.Module):
    def __init__(self, width: int, members: int | None) -> None:
        super().__init__()
        self.block = _block(width, width, members)

    def forward(self, values: Tensor) -> Tensor:
        return values + self.block(values)


def _embedding(inputs: int, width: int, layers: int, members: int | None) -> nn.Module:
    middle = [_Residual(width, members) for _ in range(layers - 2)]
    return nn.Sequential(
        _block(inputs, width, members), *middle, _block(width, width // 2, members)
    )


class _ResidualNet(nn.Module):
    """Embeds the state with the action, and the state with the latent, then joins the two."""

    def __init__(self, shape: _Shape, embedding_layers: int, initial_gain: float) -> None:
        super().__init__()
        state, latent, action, width, layers, outputs, members = shape
        self.with_action = _embedding(state + action, width, embedding_layers, members)
        self.with_latent = _embedding(state + latent, width, embedding_layers, members)
        self.joint = nn.Sequential(
            *[_Residual(width, members) for _ in range(layers)],
            norm(width, members),
            linear(width, outputs, members, initial_gain),
        )

    def forward(self, state: Tensor, z: Tensor, *action: Tensor) -> Tensor:
        acted = self.with_action(torch.cat([state, *action], dim=-1))
        prompted = self.with_latent(torch.cat([state, z], dim=-1))
        return self.joint(torch.cat([acted, prompted], dim=-1)).float()


class _PlainNet(nn.Module):
    """An MLP with a linear path beside it: much of what is to be learned is linear."""

    def __init__(self, shape: _Shape, output_gain: float) -> None:
        super().__init__()
        state, latent, action, width, layers, outputs, members = shape
        inputs, self._output_gain = state + latent + action, output_gain
        first = linear(inputs, width, members), nn.LayerNorm(width, elementwise_affine=False)
        self.deep = nn.Sequential(*first, nn.ReLU())
        for _ in range(layers - 1):
            self.deep.extend([linear(width, width, members), nn.ReLU()])
        self.deep.append(linear(width, outputs, members, _QUIET))
        self.direct = linear(inputs, outputs, members, _QUIET)

    def forward(self, state: Tensor, z: Tensor, *action: Tensor) -> Tensor:
        inputs = torch.cat([state, z, *action], dim=-1)
        return self._output_gain * (self.deep(inputs).float() + self.direct(inputs))


class FbActor(nn.Module):
    """Actions from -1 to 1. They start near 0, so an untrained robot holds its default pose."""

    def __init__(self, observation: int, action: int, sizes: FbSizes) -> None:
        super().__init__()
        shape = _Shape(observation, sizes.latent, 0, sizes.width, sizes.layers, action, None)
        self.net = (
            _PlainNet(shape, output_gain=1.0)
            if sizes.trunk == "plain"
            else _ResidualNet(shape, sizes.actor_embedding_layers, _QUIET)
        )

    def forward(self, observation: Tensor, z: Tensor) -> Tensor:
        return torch.tanh(self.net(observation, z))


def values(
    state: int, action: int, outputs: int, members: int, width: int, sizes: FbSizes
) -> nn.Module:
    """F, or the critics: from a state, a latent and an action to (members, N, outputs)."""
    shape = _Shape(state, sizes.latent, action, width, sizes.layers, outputs, members)
    if sizes.trunk == "plain":
        return _PlainNet(shape, _PLAIN_VALUE_GAIN)
    return _ResidualNet(shape, sizes.layers, initial_gain=1.0)


class Backward(nn.Module):
    """B: from a state to the sphere of latents."""

    def __init__(self, features: int, sizes: FbSizes) -> None:
        super().__init__()
        width = sizes.backward_width
        hidden = linear(features, width), norm(width), nn.Tanh()
        self.net = nn.Sequential(*hidden, linear(width, sizes.latent))

    def forward(self, features: Tensor) -> Tensor:
        return project(self.net(features).float())


class Discriminator(nn.Module):
    """The log odds (N,) that a state and its latent, end to end, come from the motions."""

    LIMIT = math.log(1e7)  # the odds at a probability of 1 - 1e-7

    def __init__(self, features: int, sizes: FbSizes) -> None:
        super().__init__()
        width = sizes.discriminator_width
        self.net = nn.Sequential(linear(features + sizes.latent, width), norm(width), nn.Tanh())
        for _ in range(sizes.discriminator_layers - 1):
            self.net.extend([linear(width, width), nn.ReLU()])
        self.net.append(linear(width, 1))

    def forward(self, pairs: Tensor) -> Tensor:
        return self.net(pairs)[:, 0].float()
