"""What training asks of a physics engine. Everything else is worked out from qpos and qvel."""

from collections.abc import Callable, Sequence
from importlib.util import find_spec
from typing import Protocol

import mujoco
import torch
from torch import Tensor

from bfm_core import InputError
from bfm_training.sim import SIMULATORS
from bfm_training.sim.mujoco_simulator import MujocoSimulator


class Simulator(Protocol):
    """N robots, each alone on its floor. Tensors are float32, on the device that it was given."""

    def read(self) -> tuple[Tensor, Tensor]:
        """qpos (N, 36) and qvel (N, 35), which later calls leave as they are."""

    def write(self, env_ids: Tensor, qpos: Tensor, qvel: Tensor) -> None:
        """Puts the robots with these indices in new states."""

    def step(self, targets: Tensor) -> None:
        """Advances 20 ms, with the motors' targets (N, SUBSTEPS, 29) for each 5 ms of it."""

    def close(self) -> None: ...


Opener = Callable[[Sequence[mujoco.MjModel], torch.device], Simulator]  # given each robot's body


def opener(name: str) -> Opener:
    """How to start one of SIMULATORS. It refuses one that is not installed."""
    if name not in SIMULATORS:
        raise InputError(f"unknown simulator {name!r}: choose from {', '.join(SIMULATORS)}")
    if name == "mujoco":
        return MujocoSimulator
    if not find_spec("isaaclab"):
        raise InputError("Isaac Lab is not installed: add --sim isaaclab, and ./bfm installs it")

    from bfm_training.env.isaac.simulator import IsaacLabSimulator

    return IsaacLabSimulator.start
