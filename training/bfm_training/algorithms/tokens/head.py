"""The distribution of a frame's tokens, each given the frame's context and the tokens before it."""

import numpy as np
import torch
from torch import Tensor, nn

from bfm_core.generative.tokens.layout import LEVELS, to_codes
from bfm_training.sim.tables import constant

_SHAPE = 4  # numbers that describe a token's distribution: two centres and two log widths
_HIDDEN = 28  # units for each token
_LOG_WIDTH = 2.5  # the most, either way
_LARGEST_NUCLEUS = 64  # tokens; ranking all of them would take a quarter of the graph's time
_TAILS = 3.0  # widths from the centre, beyond which the log chance falls linearly


class TokenHead(nn.Module):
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

        digits = to_codes(np.arange(LEVELS**2)[:, None])
        self.digits = constant(digits)
        self.to_pairs = constant(
            -_TAILS * np.eye(LEVELS)[digits.astype(int)].reshape(-1, 2 * LEVELS).T
        )
        self.spread = constant(np.eye(2).repeat(LEVELS, axis=1))  # a scalar's number, to its levels
        self.unbent = constant(np.tile(np.eye(_SHAPE), (tokens, 1, 1)))
        self.least_units = constant(np.r_[[-1e30] * _SHAPE, [0.0] * _HIDDEN])

    def log_prob(self, context: Tensor, guess: Tensor, codes: Tensor) -> Tensor:
        """(...,), of whole frames."""
        units = self.from_context(context) + (codes - guess) @ (self.from_earlier * self.is_earlier)
        units = units.unflatten(-1, (self.tokens, -1))
        bent = torch.einsum("...kh,khs->...ks", units[..., _SHAPE:].relu(), self.to_shape)
        logits = self._logits(units[..., :_SHAPE].float() + bent, guess.unflatten(-1, (-1, 2)))
        chosen = logits.flatten(-3, -2).log_softmax(-1).gather(-1, codes.long()[..., None])
        return chosen.sum((-2, -1))

    def sample(self, context: Tensor, guess: Tensor, draws: Tensor, top_p: Tensor) -> Tensor:
        """Codes (N, scalars), by uniform `draws` (N, tokens) within each token's nucleus.

        It draws from the distribution of `log_prob`, in few operations for each token: their
        number sets the graph's time. What depends on weights alone is worked out once, at load.
        """
        width, earlier = _SHAPE + _HIDDEN, self.from_earlier * self.is_earlier
        own = (self.from_context(context).float() - guess @ earlier).split(width, dim=1)
        weights, shares = earlier.split(width, dim=1), draws.split(1, dim=1)
        from_guess = (self.levels[0] - guess[..., None]).flatten(1).split(2 * LEVELS, dim=1)
        to_shape = torch.cat([self.unbent, self.to_shape], dim=1)
        to_shifts, to_widths = (-(each @ self.spread) for each in to_shape.split(2, dim=2))
        codes = guess[:, :0]
        for token, units in enumerate(own):
            if token:
                units = torch.addmm(units, codes, weights[token][: 2 * token])
            units = units.maximum(self.least_units)
            precision = (units @ to_widths[token]).clamp(-_LOG_WIDTH, _LOG_WIDTH).exp()
            away = precision * torch.addmm(from_guess[token], units, to_shifts[token])
            chances = ((1 + away * away).sqrt() @ self.to_pairs).softmax(dim=1)
            chosen = _from_nucleus(chances, shares[token], top_p)
            codes = torch.cat([codes, self.digits[chosen].flatten(1)], dim=1)
        return codes

    def _logits(self, shape: Tensor, guess: Tensor) -> Tensor:
        """(..., 2, LEVELS)."""
        shift, log_width = shape.split(2, dim=-1)
        precision = torch.exp(-log_width.clamp(-_LOG_WIDTH, _LOG_WIDTH))
        line = torch.stack([precision, -precision * (guess + shift)], dim=-1)
        with torch.autocast(line.device.type, enabled=False):
            away = line @ self.levels  # in widths
        return -_TAILS * torch.sqrt(1 + away * away)


def _from_nucleus(chances: Tensor, share: Tensor, top_p: Tensor) -> Tensor:
    """(N, 1): among the likeliest tokens that together reach `top_p`, the one at `share`."""
    ranked, order = chances.topk(_LARGEST_NUCLEUS, dim=1)
    reached = ranked.cumsum(dim=1)
    mass = reached.gather(1, _first_to_reach(reached, reached[:, -1:].minimum(top_p)))
    return order.gather(1, _first_to_reach(reached, share * mass))


def _first_to_reach(rising: Tensor, level: Tensor) -> Tensor:
    """Its index (N, 1)."""
    return (rising >= level).float().argmax(dim=1, keepdim=True)
