"""MuJoCo as a simulator. It steps on one CPU core, whichever device the tensors are on."""

from collections.abc import Sequence

import mujoco
import numpy as np
import torch
from mujoco import rollout
from torch import Tensor

from bfm_core import robot
from bfm_training.sim.tables import as_tensor


class MujocoSimulator:
    """Nothing but qpos and qvel passes from step to step, so they alone resume it exactly."""

    def __init__(self, bodies: Sequence[mujoco.MjModel], device: torch.device) -> None:
        self._bodies, self._scratch = list(bodies), mujoco.MjData(bodies[0])
        self._stepper = rollout.Rollout(nthread=0)
        self._states = torch.zeros(len(bodies), robot.QPOS_SIZE + robot.QVEL_SIZE, device=device)

    def read(self) -> tuple[Tensor, Tensor]:
        return self._states[:, : robot.QPOS_SIZE], self._states[:, robot.QPOS_SIZE :]

    def write(self, env_ids: Tensor, qpos: Tensor, qvel: Tensor) -> None:
        self._states = self._states.index_copy(0, env_ids, torch.cat([qpos, qvel], dim=1))

    def step(self, targets: Tensor) -> None:
        start = np.zeros((len(self._bodies), 1 + self._states.shape[1]))  # the time comes first
        start[:, 1:] = self._states.numpy(force=True)
        controls = targets.numpy(force=True)
        states, _ = self._stepper.rollout(self._bodies, self._scratch, start, controls)
        self._states = as_tensor(states[:, -1, 1:], self._states.device)

    def close(self) -> None:
        self._stepper.close()
