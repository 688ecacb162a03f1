"""The one sampler of reference frames. It can favour what goes badly, as GMT does."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor

from bfm_training.env.draws import Draws
from bfm_training.env.saving import Saveable
from bfm_training.motion_lib.library import MotionLibrary

_MEMORY = 40  # passes through a segment that weigh as much as all earlier ones


class _Pool(NamedTuple):
    frames: Tensor  # by kind, and so by segment
    starts: Tensor  # of each segment, in `frames`
    sizes: Tensor


class MotionSampler(Saveable):
    """Clips are cut into segments, each with its recent `failures` a pass and mean `errors`.

    `priority` of those is a factor on a segment's weight. Each kind of frame gets its share of
    the draws, or without `shares` as much as it weighs.
    """

    saved = ("failures", "errors")

    def __init__(
        self,
        library: MotionLibrary,
        segment_frames: int,
        priority: Callable[[Tensor, Tensor], Tensor] | None = None,
        shares: Sequence[float] | None = None,
        untried: tuple[float, float] = (0.0, 0.0),
    ) -> None:
        self._library, self._length, self._priority = library, segment_frames, priority
        self._shares = None if shares is None else library.weight.new_tensor(shares)
        begins = (library.frames - library.first) % segment_frames == 0
        begins |= library.kind != library.kind.roll(1)
        self.segment = begins.cumsum(0) - 1
        self.failures, self.errors = (
            library.qpos.new_full((int(begins.sum()),), value) for value in untried
        )
        self._pools: dict[str, _Pool] = {}
        self._tables: dict[str, tuple[Tensor, Tensor]] = {}
        self.set_pool("all", library.frames >= 0)

    def set_pool(self, name: str, mask: Tensor) -> None:
        """Names some frames to draw from. A pool of none is a pool of all."""
        frames = self._library.frames[mask | ~mask.any()]
        frames = frames[self._library.kind[frames].argsort(stable=True)]
        _, sizes = self.segment[frames].unique_consecutive(return_counts=True)
        self._pools[name] = _Pool(frames, sizes.cumsum(0) - sizes, sizes)
        self.refresh()

    def sample(
        self, count: int, rng: Draws, pool: str = "all", kinds: Tensor | None = None
    ) -> Tensor:
        """Frames (count,); of the given kinds (count,), where the pool has those."""
        (frames, starts, sizes), (cumulative, bounds) = self._pools[pool], self._tables[pool]
        low, high = (0.0, bounds[-1]) if kinds is None else (bounds[kinds], bounds[kinds + 1])
        where, within = cumulative.new_empty(2, count).uniform_(generator=rng.generator)
        chosen = torch.searchsorted(cumulative, low + where * (high - low), right=True)
        chosen = chosen.clamp(max=len(sizes) - 1)
        return frames[starts[chosen] + (within * sizes[chosen]).long()]

    def update(
        self, frames: Tensor, failed: Tensor, errors: Tensor, total: Callable[[Tensor], Tensor]
    ) -> None:
        """Takes in steps. `total` sums over the processes, so that their samplers stay alike."""
        frames, failed, errors = frames.flatten(), failed.flatten(), errors.flatten()
        causes = (frames - self._length // 2).maximum(self._library.first[frames])
        tally = self.errors.new_zeros(3, len(self.errors))
        tally[0].index_add_(0, self.segment[frames], torch.ones_like(errors))
        tally[1].index_add_(0, self.segment[causes], failed * float(self._length))
        tally[2].index_add_(0, self.segment[frames], errors)
        (steps, failures, error), memory = total(tally), _MEMORY * self._length
        self.failures = (memory * self.failures + failures) / (memory + steps)
        self.errors = (memory * self.errors + error) / (memory + steps)
        self.refresh()

    def refresh(self) -> None:
        """Takes in a change of `failures` or `errors`."""
        library = self._library
        priority = self._priority(self.failures, self.errors) if self._priority else None
        kinds = int(library.kind.max()) + 1 if self._shares is None else len(self._shares)
        for name, (frames, starts, sizes) in self._pools.items():
            first = frames[starts]
            weight, kind = library.weight[first] * sizes, library.kind[first]
            if priority is not None:
                weight = weight * priority[self.segment[first]]
            totals = kind.bincount(weight, kinds)
            if self._shares is not None:
                factors = self._shares / totals.clamp(min=1e-12)
                weight, totals = weight * factors[kind], totals * factors
            bounds = torch.cat([totals.new_zeros(1), totals.cumsum(0)])
            self._tables[name] = weight.cumsum(0), bounds

    def load_state_dict(self, state: dict[str, Any]) -> None:
        super().load_state_dict(state)
        self.refresh()
