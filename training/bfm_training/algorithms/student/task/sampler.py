"""Picks reference frames, more often where the robot falls (as GMT does)."""

from typing import Any

import torch
from torch import Tensor

from bfm_core.model.features import FEATURES, SOLE_HEIGHTS
from bfm_training.algorithms.student.task.frames import Frames
from bfm_training.algorithms.student.task.regimen import Regimen
from bfm_training.env.draws import Draws
from bfm_training.env.saving import Saveable
from bfm_training.motion_lib.library import Kind

_SEGMENT = 100  # frames of a clip that share one record of falls
_MAX_BOOST = 4.0  # so that what cannot be done does not crowd out what can


class FrameSampler(Saveable):
    saved = ("difficulty", "_boost")

    def __init__(
        self, library: Frames, random: Draws, shares: tuple[float, ...] = Regimen.shares
    ) -> None:
        self._library, self._random, device = library, random, library.device
        self._shares = torch.tensor(shares, dtype=torch.float64, device=device)
        in_clip = torch.arange(len(library), device=device) - library.first
        self._segment = library.first + in_clip // _SEGMENT
        self.difficulty = torch.zeros(len(library), device=device)  # recent falls, by segment

        features, posed = library.features, library.kind == Kind.POSE
        speed = features[:, FEATURES["linear_velocity"]].norm(dim=1)
        upright = features[:, FEATURES["gravity"]][:, 2] < -0.6
        on_feet = features[:, SOLE_HEIGHTS].amin(dim=1) < 0.03
        squatting_or_higher = features[:, 0] > 0.5 - 0.2 * posed
        self.reachable = upright & on_feet & squatting_or_higher  # a blend leads to the stand
        self._enterable = self.reachable & ((library.kind != Kind.MOTION) | (speed < 1.0))
        self._enterable |= upright & posed  # it can sit down, too
        self._enterable &= library.kind != Kind.GET_UP
        self.refresh()

    def refresh(self) -> None:
        """Takes in the falls reported since the last call, and slowly forgets older ones."""
        self.difficulty *= 0.995
        self._boost = (1 + self.difficulty).clamp(max=_MAX_BOOST)
        self._tabulate()

    def report_falls(self, frames: Tensor) -> None:
        """The cause of a fall lies a little before it."""
        causes = self._library.first[frames].maximum(frames - 40)
        self.difficulty.index_add_(0, self._segment[causes], 0.5 * torch.ones_like(causes))

    def starts(self, count: int) -> Tensor:
        """Frames to put a robot in."""
        return self._random.choice(self._starts, count)

    def entries(self, count: int) -> Tensor:
        """Frames that an upright robot can be switched to."""
        return self._random.choice(self._entries, count)

    def steady_entries(self, count: int) -> Tensor:
        """The entries that are gaits or poses."""
        return self._random.choice(self._steady_entries, count)

    def gaits(self, count: int) -> Tensor:
        return self._random.choice(self._gaits, count)

    def load_state_dict(self, state: dict[str, Any]) -> None:
        super().load_state_dict(state)
        self._tabulate()

    def _tabulate(self) -> None:
        weight = (self._library.weight * self._boost[self._segment]).double()
        kind = self._library.kind
        self._starts = self._cumulative(weight)
        self._entries = self._cumulative(weight * self._enterable)
        self._steady_entries = self._cumulative(weight * (self._enterable & (kind != Kind.MOTION)))
        self._gaits = self._cumulative(weight * (kind == Kind.GAIT))

    def _cumulative(self, weight: Tensor) -> Tensor:
        totals = self._library.kind.bincount(weight, len(Kind))
        per_kind = self._shares / totals.clamp(min=1e-12)
        return (weight * per_kind[self._library.kind]).cumsum(dim=0)
