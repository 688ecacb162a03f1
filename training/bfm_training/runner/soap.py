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
        self._dist.average_gradients(self.param_groups[0]["params"])
        torch.nn.utils.clip_grad_norm_(self.param_groups[0]["params"], 1.0)
        self.descend()

    @torch.no_grad()
    def descend(self) -> None:
        """One step down the gradients as they are. A stack of matrices is an ensemble's."""
        (group,) = self.param_groups
        for parameter in (each for each in group["params"] if each.grad is not None):
            direction = _direction(parameter.grad, self.state[parameter], *group["betas"])
            parameter -= group["lr"] * (direction + group["weight_decay"] * parameter)


def _direction(gradient: Tensor, state: dict[str, Any], beta1: float, beta2: float) -> Tensor:
    if not state:
        state.update(count=0, mean=torch.zeros_like(gradient), square=torch.zeros_like(gradient))
    if is_matrix := gradient.ndim == 2 or (gradient.ndim == 3 and gradient.shape[1] > 1):
        _track_bases(gradient, state)
        gradient = state["left"].mT @ gradient @ state["right"]
    state["count"] += 1
    mean = state["mean"].lerp_(gradient, 1 - beta1) / (1 - beta1 ** state["count"])
    square = state["square"].lerp_(gradient**2, 1 - beta2) / (1 - beta2 ** state["count"])
    direction = mean / (square.sqrt() + 1e-10)
    return state["left"] @ direction @ state["right"].mT if is_matrix else direction


def _track_bases(gradient: Tensor, state: dict[str, Any]) -> None:
    count = state["count"]
    if count % _COVARIANCE_STEPS == 0:
        for side, outer in (("rows", gradient @ gradient.mT), ("columns", gradient.mT @ gradient)):
            state[side] = state[side].lerp_(outer, 0.05) if count else outer
    if count % _REFRESH_STEPS == 0:
        left, right = (_eigenvectors(state[side]) for side in ("rows", "columns"))
        if count:
            turn_left, turn_right = left.mT @ state["left"], state["right"].mT @ right
            state["mean"] = turn_left @ state["mean"] @ turn_right
            state["square"] = turn_left**2 @ state["square"] @ turn_right**2
        state["left"], state["right"] = left, right


def _eigenvectors(covariance: Tensor) -> Tensor:
    scaled = covariance / (covariance.diagonal(0, -2, -1).sum(dim=-1)[..., None, None] + 1e-30)
    return torch.linalg.eigh(scaled + 1e-9 * torch.eye(scaled.shape[-1], device=scaled.device))[1]
