"""The newest frames of each robot's rollouts, and the sequences that are drawn from them."""

from typing import NamedTuple

import torch
from torch import Tensor

from bfm_core.arrays import Array
from bfm_core.generative.tokens.layout import FRAME_RATE, RECENT_FRAMES, SENSES
from bfm_training.algorithms.tokens.transformer import PROPRIO_STD, Inputs
from bfm_training.env.draws import Draws
from bfm_training.env.saving import Saveable
from bfm_training.sim.tables import Table, as_array

_BLAMED = round(2 * FRAME_RATE)  # frames before a fall, which are not imitated
_PROPRIO_NOISE = Table(0.25 * PROPRIO_STD)  # for input noise of one level


class Sequences(NamedTuple):
    inputs: Inputs
    codes: Tensor  # (N, T, scalars): what came next
    loss_mask: Tensor  # (N, T): whether it is to be imitated


class Recording(Saveable):
    """A ring of `frames` for each robot. A frame's `told` is its caption, or its condition."""

    saved = ("_written", "_recent", "_senses", "_told", "_age", "_codes", "_worthy")

    def __init__(
        self, robots: int, frames: int, scalars: int, told: int, device: torch.device
    ) -> None:
        def blank(dtype: torch.dtype, *shape: int) -> Tensor:
            return torch.zeros(robots, frames, *shape, dtype=dtype, device=device)

        self._frames, self._written = frames, torch.tensor(0)
        self._recent = blank(torch.uint8, RECENT_FRAMES, scalars)
        self._senses, self._told = blank(torch.half, SENSES), blank(torch.half, told)
        self._age, self._codes = blank(torch.int32), blank(torch.uint8, scalars)
        self._worthy = blank(torch.bool)

    def __len__(self) -> int:
        return min(int(self._written), self._frames)

    def add(
        self,
        recent: Tensor,
        senses: Tensor,
        told: Tensor,
        age: Tensor,
        codes: Tensor,
        loss_mask: Tensor | bool = True,
    ) -> None:
        at = int(self._written) % self._frames
        self._recent[:, at], self._senses[:, at], self._told[:, at] = recent, senses, told
        self._age[:, at], self._codes[:, at], self._worthy[:, at] = age, codes, loss_mask
        self._written += 1

    def taught(self) -> tuple[Array, Array]:
        """What was told, and the codes, of every frame that is to be imitated."""
        return as_array(self._told[self._worthy]), as_array(self._codes[self._worthy])

    def blame(self, env_ids: Tensor) -> None:
        """These robots have just fallen."""
        frames = self._written - 1 - torch.arange(min(_BLAMED, len(self)))
        self._worthy[env_ids[:, None], frames.to(env_ids.device) % self._frames] = False

    def draw(self, count: int, length: int, most_doubt: float, random: Draws) -> Sequences:
        """With noise on what is known, so that the model learns to mend its own errors.

        The inputs' caption is what was told.
        """
        length = min(length, len(self))
        first = (
            random.integers(0, len(self) - length + 1, count, 1) + int(self._written) - len(self)
        )
        offsets = torch.arange(length, device=random.device)
        at = random.integers(0, len(self._age), count, 1), (first + offsets) % self._frames
        input_noise = most_doubt * random.uniform(0, 1, count, 1, 1)

        # Each frame keeps its noise when it is read again, and half of it drifts slowly.
        scalars = self._codes.shape[-1]
        noise = random.normal(count, length + RECENT_FRAMES - 1, scalars)
        noise = input_noise * (noise + random.normal(count, 1, scalars)) / 2**0.5
        recent = self._recent[at] + noise.unfold(1, RECENT_FRAMES, 1).mT
        senses = self._senses[at] + input_noise * _PROPRIO_NOISE.on(random.device) * (
            random.normal(count, length, SENSES) + random.normal(count, 1, SENSES)
        )
        age = self._age[at].minimum(offsets)
        inputs = Inputs(
            recent, senses, self._told[at].float(), input_noise.expand(-1, length, 1), age
        )
        return Sequences(inputs, self._codes[at].float(), self._worthy[at])
