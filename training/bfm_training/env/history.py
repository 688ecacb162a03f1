"""The policy's memory in training: `bfm_core.model.observation.History`, in torch."""

from collections.abc import Sequence

import torch
from torch import Tensor

from bfm_core import robot
from bfm_core.model.observation import FRAME
from bfm_training.env.saving import Saveable
from bfm_training.sim import quaternions


class History(Saveable):
    """Observations hold the FRAMEs that are `lags` steps old, their fading mean, and a clock."""

    saved = ("previous_targets", "phase", "_frames", "_mean", "_fresh")

    def __init__(
        self, count: int, lags: Sequence[int], fading: float, device: torch.device | str = "cpu"
    ) -> None:
        self._lags, self._fading = torch.tensor(lags, device=device), fading
        self._frames = torch.zeros(count, max(lags) + 1, FRAME.size, device=device)
        self._mean = torch.zeros(count, FRAME.size, device=device)
        self._fresh = torch.ones(count, 1, dtype=torch.bool, device=device)
        self.previous_targets = torch.zeros(count, robot.NUM_JOINTS, device=device)
        self.phase = torch.zeros(count, device=device)  # strides, from 0 to 1

    def reset(self, env_ids: Tensor) -> None:
        """Forgets the past: the next frame will stand for all earlier ones."""
        self._fresh[env_ids] = True
        self.phase[env_ids] = 0.0

    def observe(self, quat: Tensor, gyro: Tensor, q: Tensor, dq: Tensor) -> Tensor:
        """Takes in new readings, each (count, width), and returns the observations."""
        fresh = self._fresh
        self.previous_targets = torch.where(fresh, q, self.previous_targets)
        frame = torch.cat([gyro, quaternions.gravity(quat), q, dq, self.previous_targets], dim=1)
        frames = torch.cat([frame[:, None], self._frames[:, :-1]], dim=1)
        self._frames = torch.where(fresh[:, None], frame[:, None], frames)
        self._mean = torch.where(fresh, frame, self._mean.lerp(frame, self._fading))
        self._fresh = torch.zeros_like(fresh)
        angle = 2 * torch.pi * self.phase[:, None]
        past = self._frames[:, self._lags].flatten(1)
        return torch.cat([past, self._mean, angle.sin(), angle.cos()], dim=1)

    def advance(self, targets: Tensor, cadence: Tensor | float) -> None:
        """Records what was commanded, and runs the clock at `cadence` (count,) strides a second."""
        self.previous_targets = targets.clone()
        self.phase = (self.phase + cadence / robot.CONTROL_RATE) % 1.0
