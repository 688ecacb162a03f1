"""Ground that is not flat: an even slope, or bumps."""

from dataclasses import dataclass

import numpy as np

from bfm_core import robot
from bfm_core.arrays import Array
from bfm_core.simulation import REALISTIC, SimulatedRobot
from bfm_core.world import World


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
        world = World(slope=float(np.radians(self.slope)), bumps=self.bumps, seed=seed)
        body = SimulatedRobot(REALISTIC, seed, world=world, robot_spec=robot_spec)
        qpos = robot.stand_qpos()
        qpos[7:] += robot.per_joint(0.0, ankle_pitch=-world.slope)
        body.reset(qpos)
        return body

    def levelled(self, qpos: Array) -> Array:
        """Poses (..., 36), with heights that are above the slope."""
        lowered = qpos.copy()
        lowered[..., 2] -= np.tan(np.radians(self.slope)) * qpos[..., 0]
        return lowered
