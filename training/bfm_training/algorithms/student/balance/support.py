"""How robots stand on their feet, and the torques that press on the floor at chosen points."""

from collections.abc import Sequence
from functools import cache

import mujoco
import numpy as np

from bfm_core import robot, rotations
from bfm_core.arrays import Array
from bfm_core.robot import mjcf
from bfm_core.robot.colliders import MID_SOLE
from bfm_core.robot.kinematics import FEET

SOLE_BACK, SOLE_FRONT = np.array([[-0.065, -0.018, 0], [0.08, 0.018, 0]])  # corners, from there
_FOOT_BODIES = [foot + 1 for foot in FEET]  # body 0 is the world


@cache
def _scratch() -> mujoco.MjData:
    return mujoco.MjData(mjcf.build_model())


def fade(distance: Array, whole: float | Array, gone: float | Array) -> Array:
    """1 up to `whole`, falling evenly to 0 at `gone`."""
    return np.clip((gone - distance) / (gone - whole), 0.0, 1.0)


class Support:
    """One row a robot, in metres. Pairs are left, right.

    Points are measured from a mix of the soles' middles, along the same mix of their headings;
    `shares` gives that mix.
    """

    def __init__(
        self, models: Sequence[mujoco.MjModel], qpos: Array, qvel: Array, shares: Sequence[float]
    ) -> None:
        count, data = len(qpos), _scratch()
        centre, velocity = np.zeros((2, count, 3))
        ankles, quats = np.zeros((count, 2, 3)), np.zeros((count, 2, 4))
        self._bias = np.zeros((count, robot.QVEL_SIZE))
        self._linear, self._angular = np.zeros((2, count, 2, 3, robot.QVEL_SIZE))
        for row, model in enumerate(models):
            data.qpos[:], data.qvel[:] = qpos[row], qvel[row]
            for stage in (mujoco.mj_kinematics, mujoco.mj_comPos, mujoco.mj_comVel):
                stage(model, data)
            mujoco.mj_subtreeVel(model, data)
            mujoco.mj_rne(model, data, 0, self._bias[row])
            centre[row], velocity[row] = data.subtree_com[1], data.subtree_linvel[1]
            for side, body in enumerate(_FOOT_BODIES):
                ankles[row, side], quats[row, side] = data.xpos[body], data.xquat[body]
                linear, angular = self._linear[row, side], self._angular[row, side]
                mujoco.mj_jacBody(model, data, linear, angular, body)

        soles = ankles + rotations.rotate(quats, MID_SOLE)
        origin = np.einsum("s,nsi->ni", shares, soles) * [1, 1, 0]
        self._heading = rotations.from_yaw(np.angle(np.exp(1j * rotations.yaw(quats)) @ shares))
        self._weight = robot.GRAVITY * np.array([model.body_subtreemass[0] for model in models])
        self._ankles = rotations.rotate_inverse(self._heading[:, None], ankles - origin[:, None])
        self.soles = rotations.rotate_inverse(self._heading[:, None], soles - origin[:, None])
        self.centre = rotations.rotate_inverse(self._heading, centre - origin)  # of mass
        self.centre[:, 2] = np.maximum(self.centre[:, 2], 0.1)
        lead = velocity * np.sqrt(self.centre[:, 2:] / robot.GRAVITY)
        self.capture = (self.centre + rotations.rotate_inverse(self._heading, lead)) * [1, 1, 0]
        self.planted = fade(rotations.tilt(quats), 0.2, 0.3) * fade(soles[..., 2], 0.008, 0.02)

    def offsets(self, points: Array, loads: Array) -> Array:
        """What to add to the targets (N, 29) to put shares (N, 2) of the weight on (N, 2, 3)."""
        pressure = np.einsum("ns,nsi->ni", loads, points) * [1, 1, 0]
        force = self._weight[:, None] * (self.centre - pressure) / self.centre[:, 2:]
        forces = loads[..., None] * force[:, None]
        moments = np.cross(points - self._ankles, forces)
        torque = self._bias.copy()
        for jacobian, push in ((self._linear, forces), (self._angular, moments)):
            in_world = rotations.rotate(self._heading[:, None], push)
            torque -= np.einsum("nsij,nsi->nj", jacobian, in_world)
        return torque[:, 6:] / robot.KP
