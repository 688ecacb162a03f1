"""Collects rollouts, and keeps samples for later."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from bfm_training.env.vec_env import VecEnv
from bfm_training.runner.algorithm import Rollout

Act = Callable[[], tuple[tuple[Tensor, ...], Rollout]]  # the action, and what to note of the step


@torch.no_grad()
def collect(env: VecEnv, steps: int, act: Act, critic: str | None = None) -> Rollout:
    """With the fields of each `Step`. The group `critic` gets one more row, for bootstrapping."""
    record = defaultdict(list)
    for _ in range(steps):
        action, noted = act()
        noted |= {"critic": env.observe(critic)} if critic else {}
        outcome = env.step(*action)._asdict()
        for name, values in (noted | outcome.pop("extras") | outcome).items():
            record[name].append(values)
    if critic:
        record["critic"].append(env.observe(critic))
    return {name: torch.stack(values) for name, values in record.items()}


class ReplayBuffer:
    """The latest samples, in named columns."""

    def __init__(self, capacity: int, device: torch.device) -> None:
        self.capacity, self._device = capacity, device
        self.columns: Rollout = {}
        self.stored = 0

    def __len__(self) -> int:
        return min(self.stored, self.capacity)

    def add(self, samples: Rollout) -> None:
        count = len(next(iter(samples.values())))
        self._put((self.stored + torch.arange(count, device=self._device)) % self.capacity, samples)
        self.stored += count

    def take(self, rows: Tensor) -> Rollout:
        return {name: values[rows] for name, values in self.columns.items()}

    def state_dict(self) -> dict[str, Any]:
        columns = self.columns
        if self.stored < self.capacity:  # a mere slice would be saved with the empty rows too
            columns = {name: values[: self.stored].clone() for name, values in columns.items()}
        return {"stored": self.stored, "columns": columns}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.stored = state["stored"]
        self._put(slice(len(self)), {k: v[: len(self)] for k, v in state["columns"].items()})

    def _put(self, rows: Tensor | slice, samples: Rollout) -> None:
        for name, values in samples.items():
            if name not in self.columns:
                shape = self.capacity, *values.shape[1:]
                self.columns[name] = values.new_empty(shape, device=self._device)
            self.columns[name][rows] = values
