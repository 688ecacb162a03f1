"""Between arrays and tensors. A Table is a constant, copied once to each device that asks."""

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from bfm_core import robot
from bfm_core.arrays import Array


def as_tensor(values: ArrayLike, device: torch.device | str) -> Tensor:
    """Real numbers become float32. On the CPU, an array of the right type is shared."""
    array = np.asarray(values)
    dtype = torch.float32 if array.dtype.kind == "f" else None
    return torch.as_tensor(array, dtype=dtype, device=device)


def as_array(values: Tensor) -> Array:
    """A copy on the host, for code in numpy. Real numbers become float64."""
    array = values.numpy(force=True)
    return array.astype(float if array.dtype.kind == "f" else array.dtype)


class Table:
    def __init__(self, values: ArrayLike) -> None:
        self._values = np.array(values)
        self._copies: dict[torch.device, Tensor] = {}

    def on(self, device: torch.device) -> Tensor:
        if device not in self._copies:
            self._copies[device] = as_tensor(self._values, device)
        return self._copies[device]


KP, KD, TORQUE_LIMIT = Table(robot.KP), Table(robot.KD), Table(robot.TORQUE_LIMIT)
LOWER, UPPER = Table(robot.LOWER), Table(robot.UPPER)


def constant(values: Array) -> Tensor:
    """A buffer that the code defines, and so one that checkpoints leave out."""
    tensor = torch.tensor(values)
    return torch.nn.Buffer(
        tensor.float() if tensor.is_floating_point() else tensor, persistent=False
    )
