"""The distribution of a frame's tokens, each given the frame's context and the tokens before it."""

import numpy as np
import torch
from torch import Tensor, nn

from bfm_core.generative.tokens.layout import LEVELS
from bfm_training.networks.symmetric import constant

_SHAPE = 4  # numbers that describe a token's distribution: two centres and two log widths
_HIDDEN = 28  # units for each token
_TAILS = 3.0  # widths from the centre, beyond which the log chance falls linearly


class Head(nn.Module):
    """Levels are ordered, so each scalar gets a bell over them: far less to learn than a table.

    `guess` (..., scalars) is a first estimate of the code, and `context` is (..., width).
    """

    def __init__(self, width: int, tokens: int) -> None:
        super().__init__()
        self.tokens, units = tokens, _SHAPE + _HIDDEN
        self.from_context = nn.Linear(width, tokens * units)
        with torch.no_grad():  # a level or two wide at first, about as far as a code moves
            self.from_context.bias.view(tokens, units)[:, 2:_SHAPE] = 1.0
        self.from_earlier = nn.Parameter(torch.randn(2 * tokens, tokens * units) * 0.02)
        self.to_shape = nn.Parameter(torch.zeros(tokens, _HIDDEN, _SHAPE))
        token_of_scalar, token_of_unit = (torch.arange(tokens * n) // n for n in (2, units))
        self.is_earlier = constant((token_of_scalar[:, None] < token_of_unit).numpy())
        self.levels = constant(np.stack([np.arange(LEVELS), np.ones(LEVELS)]))

    def log_chances(self, context: Tensor, guess: Tensor, codes: Tensor) -> Tensor:
        """(...,), of whole frames."""
        units = self.from_context(context) + (codes - guess) @ (self.from_earlier * self.is_earlier)
        units = units.unflatten(-1, (self.tokens, -1))
        bent = torch.einsum("...kh,khs->...ks", _activated(units), self.to_shape)
        logits = self._logits(units[..., :_SHAPE].float() + bent, guess.unflatten(-1, (-1, 2)))
        chosen = logits.flatten(-3, -2).log_softmax(-1).gather(-1, codes.long()[..., None])
        return chosen.sum((-2, -1))

    def sample(self, context: Tensor, guess: Tensor, draws: Tensor, top_p: Tensor) -> Tensor:
        """Codes (N, scalars), by uniform `draws` (N, tokens) within each token's nucleus."""
        width = _SHAPE + _HIDDEN
        own = self.from_context(context).float().split(width, dim=1)
        weights, to_shape = self.from_earlier.split(width, dim=1), self.to_shape.unbind()
        guesses, shares = guess.split(2, dim=1), draws.split(1, dim=1)
        codes = guess[:, :0]
        for token, units in enumerate(own):
            if token:
                units = units + (codes - guess[:, : 2 * token]) @ weights[token][: 2 * token]
            shape = units[:, :_SHAPE] + _activated(units) @ to_shape[token]
            low, high = self._logits(shape, guesses[token]).softmax(-1).split(1, dim=1)
            chosen = _from_nucleus((high.transpose(1, 2) * low).flatten(1), shares[token], top_p)
            upper = (chosen / LEVELS).floor()
            codes = torch.cat([codes, chosen - LEVELS * upper, upper], dim=1)
        return codes

    def _logits(self, shape: Tensor, guess: Tensor) -> Tensor:
        """(..., 2, LEVELS)."""
        shift, log_width = shape.split(2, dim=-1)
        precision = torch.exp(-log_width.clamp(-2.5, 2.5))
        line = torch.stack([precision, -precision * (guess + shift)], dim=-1)
        with torch.autocast(line.device.type, enabled=False):
            away = line @ self.levels  # in widths
        return -_TAILS * torch.sqrt(1 + away * away)


def _activated(units: Tensor) -> Tensor:
    return units[..., _SHAPE:].relu()


def _from_nucleus(chances: Tensor, share: Tensor, top_p: Tensor) -> Tensor:
    """(N, 1): among the likeliest tokens that together reach `top_p`, the one at `share`."""
    ranked, order = chances.topk(LEVELS**2, dim=1)
    reached = ranked.cumsum(dim=1)
    mass = (ranked * (reached - ranked < top_p)).sum(dim=1, keepdim=True)
    rank = (reached < share * mass).sum(dim=1, keepdim=True).clamp(max=LEVELS**2 - 1)
    return order.gather(1, rank).float()
