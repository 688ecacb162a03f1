"""SOAP (Vyas et al., 2024): Adam in the eigenbasis of each weight matrix's gradient covariance.

On two cores samples are dear, and this gets more out of each than Adam does.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

from bfm_training.runner.distributed import DistributedContext

_REFRESH_STEPS = 64  # between eigendecompositions
_COVARIANCE_STEPS = 4  # between updates of the covariances


class Soap(torch.optim.Optimizer):
    def __init__(
        self,
        parameters: Iterable[Tensor],
        lr: float,
        weight_decay: float = 0.0,
        dist: DistributedContext | None = None,
    ) -> None:
        self._dist = dist or DistributedContext()
        super().__init__(parameters, {"lr": lr, "betas": (0.9, 0.99), "weight_decay": weight_decay})

    @property
    def lr(self) -> float:
        return self.param_groups[0]["lr"]

    @lr.setter
    def lr(self, lr: float) -> None:
        self.param_groups[0]["lr"] = lr

    def step(self, loss: Tensor) -> None:  # type: ignore[override]
        """One step down the processes' mean loss, with the gradient's norm held to 1."""
        self.zero_grad()
        loss.backward()
        for group in self.param_groups:
            self._dist.average_gradients(group["params"])
            torch.nn.utils.clip_grad_norm_(group["params"], 1.0)
            with torch.no_grad():
                for parameter in group["params"]:
                    direction = _direction(parameter.grad, self.state[parameter], *group["betas"])
                    parameter -= group["lr"] * (direction + group["weight_decay"] * parameter)


def _direction(gradient: Tensor, state: dict[str, Any], beta1: float, beta2: float) -> Tensor:
    if not state:
        state.update(count=0, mean=torch.zeros_like(gradient), square=torch.zeros_like(gradient))
    if gradient.ndim == 2:
        _track_bases(gradient, state)
        gradient = state["left"].T @ gradient @ state["right"]
    state["count"] += 1
    mean = state["mean"].lerp_(gradient, 1 - beta1) / (1 - beta1 ** state["count"])
    square = state["square"].lerp_(gradient**2, 1 - beta2) / (1 - beta2 ** state["count"])
    direction = mean / (square.sqrt() + 1e-10)
    return state["left"] @ direction @ state["right"].T if gradient.ndim == 2 else direction


def _track_bases(gradient: Tensor, state: dict[str, Any]) -> None:
    count = state["count"]
    if count % _COVARIANCE_STEPS == 0:
        for side, outer in (("rows", gradient @ gradient.T), ("columns", gradient.T @ gradient)):
            state[side] = state[side].lerp_(outer, 0.05) if count else outer
    if count % _REFRESH_STEPS == 0:
        left, right = (_eigenvectors(state[side]) for side in ("rows", "columns"))
        if count:
            turn_left, turn_right = left.T @ state["left"], state["right"].T @ right
            state["mean"] = turn_left @ state["mean"] @ turn_right
            state["square"] = turn_left**2 @ state["square"] @ turn_right**2
        state["left"], state["right"] = left, right


def _eigenvectors(covariance: Tensor) -> Tensor:
    scaled = covariance / (covariance.trace() + 1e-30)
    return torch.linalg.eigh(scaled + 1e-9 * torch.eye(len(scaled), device=scaled.device))[1]
