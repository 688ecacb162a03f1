"""Where the robot's mass is."""

import numpy as np

from bfm_core import rotations
from bfm_core.arrays import Array
from bfm_core.robot.kinematics import BODY_NAMES, BodyPoses, mounting
from bfm_core.robot.urdf import links

GRAVITY = 9.81  # m/s^2, as in MuJoCo and Isaac Lab


def _body_masses() -> tuple[Array, Array]:
    """Each body's mass and centre, with the links that are fixed to it."""
    masses, moments = np.zeros(len(BODY_NAMES)), np.zeros((len(BODY_NAMES), 3))
    for link in links().values():
        if inertial := link.inertial:
            body, position, quat = mounting(link.name)
            masses[body] += inertial.mass
            moments[body] += inertial.mass * (position + rotations.rotate(quat, inertial.centre))
    return masses, moments / masses[:, None]


MASSES, CENTRES = _body_masses()  # kg, and m in each body's frame


def centre_of_mass(poses: BodyPoses) -> Array:
    """The whole robot's, (..., 3), in the world."""
    return MASSES @ poses.points(np.arange(len(MASSES)), CENTRES) / MASSES.sum()
