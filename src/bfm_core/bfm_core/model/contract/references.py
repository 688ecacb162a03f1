"""What a tracker can be told of its reference motion. None of it depends on place or heading."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from bfm_core import robot, rotations
from bfm_core.arrays import Array
from bfm_core.model.features import FEATURES, state_features
from bfm_core.robot.kinematics import TORSO, BodyPoses, body_velocity, forward_kinematics


class States:
    """Reference states, (N, 36) and (N, 35), which place their bodies once if asked to."""

    def __init__(self, qpos: Array, qvel: Array) -> None:
        self.qpos, self.qvel, self.quat = qpos, qvel, qpos[:, 3:7]

    @cached_property
    def poses(self) -> BodyPoses:
        return forward_kinematics(self.qpos)

    @cached_property
    def torso_velocities(self) -> list[Array]:
        """Linear and angular, in its own frame."""
        torso = self.poses.rotations[:, TORSO]
        world = body_velocity(self.poses, self.qvel, TORSO)
        return [np.einsum("nij,ni->nj", torso, velocity) for velocity in world]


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


class Cue:
    """The layout of a tracker's latent: each reference term, at each look-ahead, once."""

    def __init__(self) -> None:
        self._slots: dict[tuple[str, int], slice] = {}
        self.size = 0

    def slot(self, term: str, ahead: int) -> slice:
        """Where a term lies; one that is new goes at the end."""
        if (term, ahead) not in self._slots:
            self._slots[term, ahead] = slice(self.size, self.size + REFERENCES[term][0])
            self.size = self._slots[term, ahead].stop
        return self._slots[term, ahead]

    def of_states(self, qpos: Array, qvel: Array) -> Array:
        """The cues (..., size) of states (..., 36) and (..., 35), each as if it were held."""
        values = self._values(qpos.reshape(-1, qpos.shape[-1]), qvel.reshape(-1, qvel.shape[-1]))
        return np.hstack([values[term] for term, _ in self._slots]).reshape(*qpos.shape[:-1], -1)

    def of_motion(self, qpos: Array, qvel: Array) -> Array:
        """The cues (T, size) of consecutive frames; the last stands for any after it."""
        values, frames = self._values(qpos, qvel), np.arange(len(qpos))
        return np.hstack(
            [values[term][np.minimum(frames + ahead, frames[-1])] for term, ahead in self._slots]
        )

    def _values(self, qpos: Array, qvel: Array) -> dict[str, Array]:
        states = States(qpos, qvel)
        return {term: REFERENCES[term][1](states) for term in {term for term, _ in self._slots}}
