"""The quantities of a state that rewards are written in."""

from dataclasses import dataclass

import numpy as np

from bfm_core import rotations
from bfm_core.arrays import Array
from bfm_core.robot.colliders import sole_heights
from bfm_core.robot.kinematics import (
    BODY_NAMES,
    JOINT_AXES,
    PARENTS,
    TORSO,
    BodyPoses,
    body_velocity,
    forward_kinematics,
)
from bfm_core.robot.mass import CENTRES, MASSES

_CHUNK = 1024  # states at once, to stay in the CPU's cache
_UPPER_BODY = list(range(TORSO, len(BODY_NAMES)))  # the torso, then both arms
_WRISTS = [BODY_NAMES.index(f"{side}_wrist_roll_link") for side in ("left", "right")]
_KNEES = [BODY_NAMES.index(f"{side}_knee_link") for side in ("left", "right")]


@dataclass(frozen=True)
class Measures:
    """One row a state, in m, rad and s. Pairs are left, right; heights are above the floor."""

    height: Array  # of the pelvis
    pelvis_up: Array  # the vertical part of its z axis
    torso_up: Array  # its z axis in the world, (N, 3)
    torso_lean: Array  # the tilt of that axis, forward and left of the pelvis's yaw, (N, 2)
    velocity: Array  # of the upper body's centre of mass in the world, (N, 3)
    heading_velocity: Array  # the same, forward and left of the pelvis's yaw, (N, 2)
    torso_gyro: Array  # its angular velocity in its own frame, (N, 3)
    wrists: Array  # heights of the wrist-roll links
    knees: Array
    soles: Array
    joints: Array


def measure(qpos: Array, qvel: Array) -> Measures:
    """Measures states (N, 36) and (N, 35)."""
    if len(qpos) > _CHUNK:
        starts = range(0, len(qpos), _CHUNK)
        parts = [vars(measure(qpos[at : at + _CHUNK], qvel[at : at + _CHUNK])) for at in starts]
        return Measures(**{key: np.concatenate([part[key] for part in parts]) for key in parts[0]})
    poses = forward_kinematics(qpos)
    torso = poses.rotations[:, TORSO]
    velocity = _upper_body_velocity(poses, qvel)
    heading = rotations.from_yaw(rotations.yaw(qpos[:, 3:7]))
    up = rotations.rotate_inverse(heading, torso[:, :, 2])
    return Measures(
        height=qpos[:, 2],
        pelvis_up=poses.rotations[:, 0, 2, 2].copy(),
        torso_up=torso[:, :, 2].copy(),
        torso_lean=np.arctan2(up[:, :2], up[:, 2:]),
        velocity=velocity,
        heading_velocity=rotations.rotate_inverse(heading, velocity)[:, :2],
        torso_gyro=np.einsum("nij,ni->nj", torso, body_velocity(poses, qvel, TORSO)[1]),
        wrists=poses.positions[:, _WRISTS, 2],
        knees=poses.positions[:, _KNEES, 2],
        soles=sole_heights(poses),
        joints=qpos[:, 7:],
    )


def _upper_body_velocity(poses: BodyPoses, qvel: Array) -> Array:
    """World velocity (N, 3), in m/s, of the centre of mass of the torso, head and arms."""
    # Summed from the wrists inward, so that each body ends with all that it carries.
    carried = MASSES.copy()
    centres = poses.points(_UPPER_BODY, CENTRES[_UPPER_BODY])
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
