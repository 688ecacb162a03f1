"""Isaac Lab as a simulator."""

from collections.abc import Sequence
from typing import Any

import mujoco
from torch import Tensor

from bfm_training.sim.isaac.bodies import adopt_bodies


class IsaacLabSimulator:
    """It drives a `G1MotorsEnv`, of which a process can have one at a time."""

    def __init__(self, env: Any, bodies: Sequence[mujoco.MjModel]) -> None:
        self.env = env
        adopt_bodies(env, bodies)

    def step(
        self, qpos: Tensor, qvel: Tensor, targets: Tensor, forces: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        self.env.write(qpos, qvel)
        self.env.simulate(targets, forces)
        return self.env.read()

    def close(self) -> None:
        self.env.close()
