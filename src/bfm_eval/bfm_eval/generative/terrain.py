"""Ground that is not flat: an even slope, or bumps."""

from dataclasses import dataclass

import mujoco
import numpy as np

from bfm_core import robot, rotations
from bfm_core.arrays import Array
from bfm_core.robot import mjcf
from bfm_core.simulation import REALISTIC, TIMESTEP, SimulatedRobot

_HALF_WIDTH, _CELL = 12.0, 0.2  # m, of the bumps' field and between its heights


@dataclass(frozen=True)
class Terrain:
    """`slope` is in degrees, rising along x. `bumps` is their full height, in metres."""

    slope: float = 0.0
    bumps: float = 0.0

    def __str__(self) -> str:
        if self.slope:
            return f"{abs(self.slope):g} degree slope"
        return f"{100 * self.bumps:g} cm bumps" if self.bumps else "flat"

    def body(self, seed: int, robot_spec: robot.RobotSpec) -> SimulatedRobot:
        """A robot that stands at the origin."""
        spec, tilt = mjcf.build_spec(TIMESTEP, robot_spec=robot_spec), -np.radians(self.slope)
        floor = spec.geom("floor")
        floor.quat = rotations.from_rotvec(np.array([0, tilt, 0]))
        if self.bumps:
            _add_bumps(spec, self.bumps, np.random.default_rng(seed))
        body = SimulatedRobot(REALISTIC, seed, world=spec.compile(), robot_spec=robot_spec)
        qpos = robot.stand_qpos()
        qpos[7:] += robot.per_joint(0.0, ankle_pitch=tilt)
        body.reset(qpos)
        return body

    def levelled(self, qpos: Array) -> Array:
        """Poses (..., 36), with heights that are above the slope."""
        lowered = qpos.copy()
        lowered[..., 2] -= np.tan(np.radians(self.slope)) * qpos[..., 0]
        return lowered


def _add_bumps(spec: mujoco.MjSpec, height: float, rng: np.random.Generator) -> None:
    middle = round(_HALF_WIDTH / _CELL)
    heights = rng.random((2 * middle + 1,) * 2)
    heights[middle - 1 : middle + 2, middle - 1 : middle + 2] = 0.0  # where the robot starts
    spec.add_hfield(
        name="bumps",
        size=[_HALF_WIDTH, _HALF_WIDTH, height, 0.1],
        nrow=len(heights),
        ncol=len(heights),
        userdata=heights.ravel(),
    )
    floor = spec.geom("floor")
    floor.type, floor.hfieldname = mujoco.mjtGeom.mjGEOM_HFIELD, "bumps"
