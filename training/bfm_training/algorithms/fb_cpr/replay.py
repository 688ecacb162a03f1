"""The replay buffer: the latest steps of every robot, in half precision on the device."""

from typing import Any

import torch
from torch import Tensor

from bfm_training.algorithms.fb_cpr.agent import Transitions
from bfm_training.algorithms.fb_cpr.behaviour import Spaces

LEAST_STEPS = 4  # of each robot, before anything can be drawn
_FELL = 2.0  # in the column of ends, where a time-out is 1


class TransitionBuffer:
    """A state is kept once, as the row after the one that led to it.

    So the last step of an episode cannot be replayed, and episodes must last two steps or more.
    The state from which a robot falls stands for the fall.
    """

    def __init__(
        self, capacity: int, robots: int, spaces: Spaces, latent: int, device: torch.device
    ) -> None:
        self._widths = [spaces.observation, spaces.features, latent, spaces.action, 1, 1]
        shape = (max(capacity // robots, LEAST_STEPS), robots, sum(self._widths))
        self._rows = torch.empty(shape, dtype=torch.float16, device=device)
        self.steps = 0  # of each robot, ever added

    def add(
        self,
        observation: Tensor,
        features: Tensor,
        z: Tensor,
        action: Tensor,
        penalty: Tensor,
        terminated: Tensor,
        truncated: Tensor,
    ) -> None:
        """One step of every robot. After either kind of end, a new episode begins."""
        ended = _FELL * terminated + truncated
        row = torch.cat([observation, features, z, action, penalty[:, None], ended[:, None]], dim=1)
        largest = torch.finfo(torch.float16).max
        self._rows[self.steps % len(self._rows)] = row.clamp(-largest, largest)
        self.steps += 1

    def sample(self, count: int) -> Transitions:
        length, robots, _ = self._rows.shape
        oldest, device = max(self.steps - length, 0), self._rows.device
        step = torch.randint(oldest + 1, self.steps - 1, (count,), device=device)
        robot = torch.randint(robots, (count,), device=device)
        is_last = self._rows[step % length, robot, -1] > 0
        step -= is_last.long()
        now, later = (
            self._rows[row % length, robot].float().split(self._widths, dim=1)
            for row in (step, step + 1)
        )
        absorbed = later[5][:, 0] == _FELL
        return Transitions(
            now[0], now[1], now[2], now[3], now[4][:, 0], later[0], later[1], absorbed
        )

    def state_dict(self) -> dict[str, Any]:
        rows = self._rows
        if self.steps < len(rows):  # a slice would be saved with all the storage behind it
            rows = rows[: self.steps].to("cpu", copy=True)
        return {"rows": rows, "steps": self.steps}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._rows[: len(state["rows"])] = state["rows"]
        self.steps = state["steps"]
