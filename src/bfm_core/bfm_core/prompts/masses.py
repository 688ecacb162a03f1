"""Where the robot's mass is, and how it moves."""

import numpy as np

from bfm_core import rotations
from bfm_core.arrays import Array
from bfm_core.robot.kinematics import (
    BODY_NAMES,
    JOINT_AXES,
    PARENTS,
    TORSO,
    BodyPoses,
    body_velocity,
)
from bfm_core.robot.urdf import links


def _merged_inertials() -> tuple[Array, Array]:
    """Each body's mass (kg) and centre in its own frame (m), with the links fixed to it."""
    masses, moments = np.zeros(len(BODY_NAMES)), np.zeros((len(BODY_NAMES), 3))
    for link in links().values():
        if link.inertial is None:
            continue
        mass, centre = link.inertial.mass, link.inertial.centre
        while link.name not in BODY_NAMES:
            centre = link.position + rotations.rotate(link.quat, centre)
            link = links()[str(link.parent)]
        masses[BODY_NAMES.index(link.name)] += mass
        moments[BODY_NAMES.index(link.name)] += mass * centre
    return masses, moments / masses[:, None]


MASSES, _CENTRES = _merged_inertials()
_UPPER_BODY = np.arange(TORSO, len(BODY_NAMES))  # the torso, then both arms


def centre_of_mass(poses: BodyPoses) -> Array:
    """The whole robot's centre of mass (..., 3) in the world, in metres."""
    return MASSES @ poses.points(np.arange(len(BODY_NAMES)), _CENTRES) / MASSES.sum()


def upper_body_velocity(poses: BodyPoses, qvel: Array) -> Array:
    """World velocity (N, 3), in m/s, of the centre of mass of the torso, head and arms."""
    # Summed from the wrists inward, so that each body ends with all that it carries.
    carried = MASSES.copy()
    centres = poses.points(_UPPER_BODY, _CENTRES[_UPPER_BODY])
    moments = {body: MASSES[body] * centres[:, body - TORSO] for body in _UPPER_BODY}
    arm_momentum = np.zeros((len(qvel), 3))
    for body in _UPPER_BODY[:0:-1]:
        joint = body - 1
        spin = (poses.rotations[:, body] @ JOINT_AXES[joint]) * qvel[:, 6 + joint, None]
        arm_momentum += np.cross(spin, moments[body] - carried[body] * poses.positions[:, body])
        moments[PARENTS[joint]] += moments[body]
        carried[PARENTS[joint]] += carried[body]
    linear, angular = body_velocity(poses, qvel, TORSO)
    lever = moments[TORSO] / carried[TORSO] - poses.positions[:, TORSO]
    return linear + np.cross(angular, lever) + arm_momentum / carried[TORSO]
