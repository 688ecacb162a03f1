"""What training asks of a physics engine. Everything else is worked out from qpos and qvel."""

from collections.abc import Sequence
from typing import Protocol

import mujoco
import torch
from torch import Tensor

from bfm_core import InputError
from bfm_training.env import SIMULATORS
from bfm_training.env.mujoco_simulator import MujocoSimulator


class Simulator(Protocol):
    """N robots, each alone on its floor. Tensors are float32, on the device that it was given."""

    def read(self) -> tuple[Tensor, Tensor]:
        """qpos (N, 36) and qvel (N, 35), which later calls leave as they are."""

    def write(self, which: Tensor, qpos: Tensor, qvel: Tensor) -> None:
        """Puts the robots with these indices in new states."""

    def step(self, targets: Tensor) -> None:
        """Advances 20 ms, with the motors' targets (N, SUBSTEPS, 29) for each 5 ms of it."""

    def close(self) -> None: ...


def open_simulator(name: str, bodies: Sequence[mujoco.MjModel], device: torch.device) -> Simulator:
    if name == "mujoco":
        return MujocoSimulator(bodies, device)
    raise InputError(f"unknown simulator {name!r}: choose from {', '.join(SIMULATORS)}")
