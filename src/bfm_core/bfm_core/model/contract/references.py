"""What a tracker can be told of its reference motion. None of it depends on place or heading."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from bfm_core import robot, rotations
from bfm_core.arrays import Array
from bfm_core.model.features import FEATURES, state_features
from bfm_core.robot.kinematics import (
    JOINT_AXES,
    TORSO,
    BodyPoses,
    body_velocity,
    forward_kinematics,
)


class States:
    """Reference states, (N, 36) and (N, 35), which place their bodies once if asked to."""

    def __init__(self, qpos: Array, qvel: Array, consecutive: bool) -> None:
        self.qpos, self.qvel, self.quat = qpos, qvel, qpos[:, 3:7]
        self._consecutive = consecutive

    @property
    def turns(self) -> Array:
        """By how much the heading changes from each frame to the next, (N, 1) in rad."""
        headings = rotations.twist(self.quat) * self._consecutive
        return rotations.wrap_angle(np.diff(headings, append=headings[-1]))[:, None]

    @property
    def lean(self) -> Array:
        """The pelvis's orientation without its heading, signed so that leans can be blended."""
        lean = rotations.without_twist(self.quat)
        return np.where(lean[:, :1] < 0, -lean, lean)

    @cached_property
    def poses(self) -> BodyPoses:
        return forward_kinematics(self.qpos)

    @cached_property
    def torso_velocities(self) -> list[Array]:
        """Linear and angular, in its own frame."""
        torso = self.poses.rotations[:, TORSO]
        world = body_velocity(self.poses, self.qvel, TORSO)
        return [np.einsum("nij,ni->nj", torso, velocity) for velocity in world]


def torso_orientation(pelvis: Array, q: Array) -> Array:
    """From the pelvis's, through the waist's yaw, roll and pitch. Both are quaternions."""
    for joint in range(robot.WAIST.start, robot.WAIST.stop):
        turn = rotations.from_rotvec(q[..., joint, None] * JOINT_AXES[joint])
        pelvis = rotations.multiply(pelvis, turn)
    return pelvis


# Each term's width, and its value. Vectors are in the frame of the body that they belong to.
REFERENCES: dict[str, tuple[int, Callable[[States], Array]]] = {
    "reference_joint_angles": (robot.NUM_JOINTS, lambda s: s.qpos[:, 7:]),
    "reference_joint_speeds": (robot.NUM_JOINTS, lambda s: s.qvel[:, 6:]),
    "reference_pelvis_height": (1, lambda s: s.qpos[:, 2:3]),
    "reference_pelvis_gravity": (3, lambda s: rotations.gravity(s.quat)),
    "reference_pelvis_roll_pitch": (2, lambda s: rotations.to_rpy(s.quat)[:, :2]),
    "reference_pelvis_linear_velocity": (
        3,
        lambda s: rotations.rotate_inverse(s.quat, s.qvel[:, :3]),
    ),
    "reference_pelvis_angular_velocity": (3, lambda s: s.qvel[:, 3:6]),
    "reference_torso_height": (1, lambda s: s.poses.positions[:, TORSO, 2:]),
    "reference_torso_gravity": (3, lambda s: -s.poses.rotations[:, TORSO, 2]),
    "reference_torso_linear_velocity": (3, lambda s: s.torso_velocities[0]),
    "reference_torso_angular_velocity": (3, lambda s: s.torso_velocities[1]),
    "reference_features": (FEATURES.size, lambda s: state_features(s.qpos, s.qvel)),
}
# A policy that minds its heading sums the turns, so that a motion starts the way the robot faces.
_SLOTS = REFERENCES | {
    "turn": (1, lambda s: s.turns),
    "pelvis_lean": (4, lambda s: s.lean),
    "torso_lean": (4, lambda s: torso_orientation(s.lean, s.qpos[:, 7:])),
}


class ReferenceLayout:
    """The layout of a tracker's latent: each reference term, at each look-ahead, once."""

    def __init__(self) -> None:
        self._slots: dict[tuple[str, int], slice] = {}
        self.size = 0

    def slot(self, term: str, ahead: int) -> slice:
        """Where a term lies; one that is new goes at the end."""
        if (term, ahead) not in self._slots:
            self._slots[term, ahead] = slice(self.size, self.size + _SLOTS[term][0])
            self.size = self._slots[term, ahead].stop
        return self._slots[term, ahead]

    def of_states(self, qpos: Array, qvel: Array) -> Array:
        """The references (..., size) of states (..., 36) and (..., 35), each as if it were held."""
        rows = qpos.reshape(-1, robot.QPOS_SIZE), qvel.reshape(-1, robot.QVEL_SIZE)
        values = self._values(States(*rows, consecutive=False))
        return np.hstack([values[term] for term, _ in self._slots]).reshape(*qpos.shape[:-1], -1)

    def of_motion(self, qpos: Array, qvel: Array) -> Array:
        """The references (T, size) of consecutive frames; the last stands for any after it."""
        values, frames = self._values(States(qpos, qvel, consecutive=True)), np.arange(len(qpos))
        return np.hstack(
            [values[term][np.minimum(frames + ahead, frames[-1])] for term, ahead in self._slots]
        )

    def _values(self, states: States) -> dict[str, Array]:
        return {term: _SLOTS[term][1](states) for term in {term for term, _ in self._slots}}
