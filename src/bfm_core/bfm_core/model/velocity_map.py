"""From a commanded velocity to a latent, through a grid that was calibrated in simulation."""

from dataclasses import dataclass

import numpy as np

from bfm_core.arrays import Array
from bfm_core.robot import CONTROL_RATE

ACCELERATION = np.array([2.0, 1.5, 5.0])  # forward and left in m/s^2, yaw in rad/s^2


@dataclass(frozen=True)
class VelocityMap:
    """`latents` (X, Y, W, D) lie on an even grid between `limits` (3, 2) of vx, vy and yaw rate."""

    limits: Array
    latents: Array

    def __call__(self, command: Array) -> Array:
        """Interpolates linearly along each axis; a command past the limits is clamped."""
        lowest, highest = self.limits.T
        last = np.array(self.latents.shape[:3]) - 1
        position = (np.clip(command, lowest, highest) - lowest) / (highest - lowest) * last
        x, y, w = corner = np.minimum(position.astype(int), last - 1)
        cell = self.latents[x : x + 2, y : y + 2, w : w + 2]
        for fraction in position - corner:
            cell = cell[0] + fraction * (cell[1] - cell[0])
        return cell


def accelerate(velocity: Array, wanted: Array) -> Array:
    """The velocity one control period later, on its way to `wanted`."""
    most = ACCELERATION / CONTROL_RATE
    return velocity + np.clip(wanted - velocity, -most, most)
