"""The unlabelled motions, cut into pieces that are drawn more often the worse they are tracked."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from bfm_core import Motion
from bfm_training.algorithms.fb_cpr.wiring import Wiring
from bfm_training.env.saving import Saveable
from bfm_training.env.state import State

PIECE_FRAMES = 500  # at most: 10 s
_CHUNK = 4096


class Motions(Saveable):
    """`qpos`, `qvel`, `features` and `last` have a row a frame; the rest have one a piece."""

    saved = ("distances",)

    def __init__(
        self, clips: Sequence[tuple[Motion, float]], wiring: type[Wiring], device: torch.device
    ) -> None:
        """Each clip is at the control rate, and comes with the chance of drawing it."""
        lengths, weights = [], []
        for motion, weight in clips:
            pieces = np.array_split(np.arange(len(motion)), -(-len(motion) // PIECE_FRAMES))
            lengths += [len(piece) for piece in pieces]
            weights += [weight / len(pieces)] * len(pieces)
        self.lengths = torch.tensor(lengths, device=device)
        self.starts = self.lengths.cumsum(0) - self.lengths
        self.last = (self.starts + self.lengths - 1).repeat_interleave(self.lengths)
        self._weights = torch.tensor(weights, dtype=torch.float32, device=device)
        self.distances = torch.zeros_like(self._weights)  # earth mover's, rad; 0 until measured

        self.qpos, self.qvel = (
            torch.from_numpy(np.concatenate(arrays, dtype=np.float32)).to(device)
            for arrays in zip(*((motion.qpos, motion.qvel) for motion, _ in clips), strict=True)
        )
        chunks = zip(self.qpos.split(_CHUNK), self.qvel.split(_CHUNK), strict=True)
        self.features = torch.cat([wiring.features(State(*chunk)) for chunk in chunks])

    def __len__(self) -> int:
        return len(self.lengths)

    def chances(self) -> Tensor:
        """Of drawing each piece, up to a factor. One not yet measured counts as average."""
        measured = self.distances > 0
        average = self.distances.sum() / measured.sum().clamp(min=1)
        return self._weights * 4 ** torch.where(measured, self.distances, average).clamp(0.5, 2)

    def draw(self, count: int) -> Tensor:
        """Random frames."""
        pieces = torch.multinomial(self.chances(), max(count, 1), replacement=True)[:count]
        into = torch.rand(count, device=pieces.device) * self.lengths[pieces]
        return self.starts[pieces] + torch.minimum(into.long(), self.lengths[pieces] - 1)

    def windows(self, frames: Tensor, length: int) -> Tensor:
        """The features (N, length, F) from each frame on. A piece's last frame is repeated."""
        ahead = frames[:, None] + torch.arange(length, device=frames.device)
        return self.features[torch.minimum(ahead, self.last[frames, None])]

    def coming(self, frames: Tensor, length: int) -> Tensor:
        """The windows that a robot at each frame should pass through next."""
        return self.windows(frames, length + 1)[:, 1:]
