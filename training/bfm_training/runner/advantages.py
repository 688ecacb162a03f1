"""Generalised advantage estimation (Schulman et al., 2016)."""

import torch
from torch import Tensor


def advantages(
    reward: Tensor,
    values: Tensor,
    fell: Tensor,
    cut: Tensor,
    discount: float = 0.98,
    trace: float = 0.9,
) -> Tensor:
    """(T, N), for values (T + 1, N) on the scale of a mean reward.

    A fall ends all reward. An episode that was cut short is taken to go on as it was.
    """
    following = torch.where(cut, values[:-1], values[1:]) * ~fell
    result = (1 - discount) * reward + discount * following - values[:-1]
    for step in reversed(range(len(result) - 1)):
        result[step] += discount * trace * result[step + 1] * ~(fell | cut)[step]
    return result
