"""What training asks of a physics engine. Everything else is worked out from qpos and qvel."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Protocol

import mujoco
import torch
from torch import Tensor

from bfm_core import InputError
from bfm_core.robot import RobotSpec
from bfm_core.world import World
from bfm_training.sim import SIMULATORS
from bfm_training.sim.mujoco_simulator import MujocoSimulator


@dataclass(frozen=True)
class SimulatorCfg:
    bodies: Sequence[mujoco.MjModel]  # one for each robot, with its world
    world: World
    robot_spec: RobotSpec
    device: torch.device
    physics_steps: int  # of MuJoCo, in a control step
    threads: int  # of MuJoCo


class Simulator(Protocol):
    """N robots, each alone in its copy of the world. Tensors are float32, on the device."""

    def step(
        self, qpos: Tensor, qvel: Tensor, targets: Tensor, forces: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """The states 20 ms later, for the motors' targets (N, SUBSTEPS, 29) in each 5 ms.

        `forces` (N, 30, 3) act throughout at the links' centres of mass, in the world frame.
        """

    def close(self) -> None: ...


Opener = Callable[[SimulatorCfg], Simulator]


def opener(name: str) -> Opener:
    """How to start one of SIMULATORS. It refuses one that is not installed."""
    if name not in SIMULATORS:
        raise InputError(f"unknown simulator {name!r}: choose from {', '.join(SIMULATORS)}")
    if name == "mujoco":
        return lambda cfg: MujocoSimulator(cfg.bodies, cfg.physics_steps, cfg.threads)
    if not find_spec("isaaclab"):
        raise InputError("Isaac Lab is not installed: add --sim isaaclab, and ./bfm installs it")
    from bfm_training.sim.isaac.motors_env import G1MotorsEnv

    return lambda cfg: G1MotorsEnv.start(cfg.bodies, cfg.world, cfg.robot_spec, cfg.device)
