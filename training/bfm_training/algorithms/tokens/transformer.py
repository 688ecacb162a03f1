"""A causal transformer with one position for each frame of tokens."""

from dataclasses import dataclass
from typing import Annotated, NamedTuple

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn

from bfm_core import robot
from bfm_core.generative.tokens.layout import PROPRIO, RECENT_FRAMES
from bfm_training.algorithms.tokens.adapter import LoRAWeights
from bfm_training.algorithms.tokens.head import TokenHead
from bfm_training.algorithms.tokens.tokeniser import centred
from bfm_training.bounds import Count
from bfm_training.sim.tables import constant

INPUT_NOISE = 0.15  # levels of noise that it is told to allow for when it runs on its own tokens
PROPRIO_MEAN = np.r_[0, 0, 0, 0, 0, -1, robot.STAND_POSE, np.zeros(robot.NUM_JOINTS)]
PROPRIO_STD = np.repeat([1.0, 0.2, 0.4, 3.0], [3, 3, robot.NUM_JOINTS, robot.NUM_JOINTS])


@dataclass(frozen=True)
class TransformerSizes:
    tokens: Count = 24  # in a frame
    tokeniser_width: Annotated[Count, Field(ge=2)] = 384
    width: Count = 192
    layers: Count = 3
    heads: Count = 4
    span: Annotated[Count, Field(ge=2)] = (
        10  # frames that each layer attends to, the present one included
    )


class TransformerInputs(NamedTuple):
    """What is known before each of T frames of N robots."""

    recent: Tensor  # (N, T, RECENT_FRAMES, scalars): the codes that were played last
    proprio: Tensor  # (N, T, PROPRIO)
    caption: Tensor  # (N, T, labels)
    input_noise: Tensor  # (N, T, 1): the std, in levels, of the noise on `recent`
    age: Tensor  # (N, T): the earlier frames that belong to this episode


class _Layer(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads, self.scale = heads, (heads / width) ** 0.5
        self.attention_norm, self.mlp_norm = nn.LayerNorm(width), nn.LayerNorm(width)
        self.query = nn.Linear(width, width, bias=False)
        self.key_value = nn.Linear(width, 2 * width, bias=False)
        self.mix = nn.Linear(width, width, bias=False)
        self.widen, self.narrow = nn.Linear(width, 3 * width), nn.Linear(3 * width, width, False)
        nn.init.zeros_(self.mix.weight)
        nn.init.zeros_(self.narrow.weight)

    def forward(
        self, stream: Tensor, normed: Tensor, past: Tensor, bias: Tensor
    ) -> tuple[Tensor, Tensor]:
        new = self.key_value(normed)
        known = torch.cat([past.to(new.dtype), new], dim=1)
        query, key, value = (
            each.float().reshape(*each.shape[:2], self.heads, -1).transpose(1, 2)
            for each in (self.query(normed), *known.split(self.query.out_features, dim=-1))
        )
        # Written out, since on a CPU the fused kernel is slow for sequences this short.
        with torch.autocast(stream.device.type, enabled=False):
            scores = query @ key.transpose(2, 3) * self.scale + bias
            attended = scores.softmax(dim=-1) @ value
        stream = stream + self.mix(attended.transpose(1, 2).flatten(2))
        return stream + self.narrow(self.widen(self.mlp_norm(stream)).relu()), known


class Transformer(nn.Module):
    """Attention reaches back a fixed span and knows only distances (ALiBi).

    So a frame at a time with a rolling memory gives just what a whole sequence does, for ever.
    """

    def __init__(self, sizes: TransformerSizes, labels: int) -> None:
        super().__init__()
        self.sizes, scalars, width = sizes, 2 * sizes.tokens, sizes.width
        self.embed = nn.Linear(RECENT_FRAMES * scalars + PROPRIO + labels + 1, width)
        self.layers = nn.ModuleList(_Layer(width, sizes.heads) for _ in range(sizes.layers))
        self.norm = nn.LayerNorm(width)
        self.carry = nn.Parameter(torch.zeros(RECENT_FRAMES * scalars, scalars))
        self.head = TokenHead(width, sizes.tokens)
        self.proprio_mean, self.proprio_std = constant(PROPRIO_MEAN), constant(PROPRIO_STD)
        self.slopes = constant(0.5 ** np.arange(sizes.heads)[:, None, None])

    @property
    def places(self) -> int:
        """For an adapter's LoRA weights: beside each layer, and before the head."""
        return self.sizes.layers + 1

    def blank_memory(self, count: int) -> Tensor:
        """(N, layers, span - 1, 2 width): the keys and values of the frames before."""
        sizes = self.sizes
        return self.carry.new_zeros(count, sizes.layers, sizes.span - 1, 2 * sizes.width)

    def forward(
        self,
        inputs: TransformerInputs,
        memory: Tensor,
        weights: LoRAWeights | None = None,
        condition: Tensor | None = None,
    ) -> tuple[Tensor, Tensor, Tensor]:
        """The head's context and guess for each frame, and the memory after the last."""
        before, last = centred(inputs.recent).unbind(2)
        moves = torch.cat([last, 2 * (last - before)], dim=-1)
        proprio = (inputs.proprio - self.proprio_mean) / self.proprio_std
        known = torch.cat([moves, proprio, 3 * inputs.caption, inputs.input_noise], dim=-1)
        stream, bias, memories = self.embed(known).float(), self._bias(inputs.age), []
        for place, (layer, past) in enumerate(zip(self.layers, memory.unbind(1), strict=True)):
            normed = layer.get_submodule("attention_norm")(stream)
            if weights and condition is not None:
                stream = stream + weights.at(place, normed, condition)
            stream, seen = layer(stream, normed, past, bias)
            memories.append(seen[:, 1 - self.sizes.span :])
        context = self.norm(stream)
        if weights and condition is not None:
            context = context + weights.at(self.sizes.layers, context, condition)
        guess = inputs.recent[:, :, -1] + moves @ self.carry
        return context, guess, torch.stack(memories, dim=1).float()

    def _bias(self, age: Tensor) -> Tensor:
        """(N, heads, T, span - 1 + T)."""
        span, frames = self.sizes.span, torch.arange(age.shape[1], device=age.device)
        lag = frames[:, None] - torch.arange(1 - span, age.shape[1], device=age.device)
        hidden = (lag < 0) | (lag > age.clamp(max=span - 1)[:, None, :, None])
        return -self.slopes * lag - 1e4 * hidden
