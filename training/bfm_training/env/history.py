"""The runtime's own observation history, on torch tensors."""

from collections.abc import Sequence

import torch

from bfm_core.model import observation
from bfm_training.env.saving import Saveable


class History(observation.History, Saveable):
    saved = observation.History.STATE

    def __init__(
        self, count: int, lags: Sequence[int], fading: float, device: torch.device | str = "cpu"
    ) -> None:
        super().__init__(count, lags, fading, device, torch)
