"""MuJoCo as a simulator. It steps on the CPU, whichever device the tensors are on."""

from collections.abc import Sequence

import mujoco
import numpy as np
import torch
from mujoco import rollout
from torch import Tensor

from bfm_core import robot
from bfm_core.simulation import SUBSTEPS
from bfm_training.sim.tables import as_tensor

_UNNEEDED = mujoco.mjtDisableBit.mjDSBL_ISLAND, mujoco.mjtDisableBit.mjDSBL_WARMSTART


def _coarsen(body: mujoco.MjModel, timestep: float) -> None:
    """MuJoCo's implicit damping comes after its contacts, so at 10 ms a loaded ankle chatters.

    As armature it is the same backward Euler step, but one that the contacts know of.
    """
    joints, options = slice(6, robot.QVEL_SIZE), body.opt
    body.dof_armature[joints] += timestep * (body.dof_damping[joints] - body.actuator_biasprm[:, 2])
    options.timestep, options.integrator = timestep, mujoco.mjtIntegrator.mjINT_EULER
    options.solver, options.jacobian = mujoco.mjtSolver.mjSOL_PGS, mujoco.mjtJacobian.mjJAC_DENSE
    options.disableflags |= sum(map(int, [*_UNNEEDED, mujoco.mjtDisableBit.mjDSBL_EULERDAMP]))


class MujocoSimulator:
    """Nothing but qpos and qvel passes from step to step, so they alone resume it exactly."""

    def __init__(self, bodies: Sequence[mujoco.MjModel], physics_steps: int, threads: int) -> None:
        self._bodies, self._steps = list(bodies), physics_steps
        if physics_steps < SUBSTEPS:
            for body in {id(body): body for body in bodies}.values():
                _coarsen(body, 1 / (robot.CONTROL_RATE * physics_steps))
        self._scratch = [mujoco.MjData(bodies[0]) for _ in range(threads)]
        self._stepper = rollout.Rollout(nthread=threads if threads > 1 else 0)

    def step(
        self, qpos: Tensor, qvel: Tensor, targets: Tensor, forces: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        start = torch.cat([qpos[:, :1] * 0, qpos, qvel], dim=1)  # the time comes first
        controls = targets.unflatten(1, (self._steps, -1)).mean(dim=2)
        kinds = int(mujoco.mjtState.mjSTATE_CTRL)
        if forces is not None:  # a wrench on each body, the world's first
            objects = self._bodies[0].nbody - 1 - forces.shape[1]
            wrenches = torch.nn.functional.pad(forces, (0, 3, 1, objects)).flatten(1)
            controls = torch.cat([controls, wrenches[:, None].expand(-1, self._steps, -1)], dim=2)
            kinds |= int(mujoco.mjtState.mjSTATE_XFRC_APPLIED)
        states = np.empty((len(start), self._steps, start.shape[1]))
        self._stepper.rollout(
            self._bodies,
            self._scratch,
            start.double().numpy(force=True),
            controls.double().contiguous().numpy(force=True),
            control_spec=kinds,
            nstep=self._steps,
            state=states,
            skip_checks=True,  # they loop over the robots
        )
        ends = as_tensor(states[:, -1, 1:], qpos.device)
        return ends[:, : qpos.shape[1]], ends[:, qpos.shape[1] :]

    def close(self) -> None:
        self._stepper.close()
