"""Chooses the frame of a get-up clip that a fallen robot should follow."""

import numpy as np

from bfm_core import robot, rotations
from bfm_core.arrays import Array
from bfm_core.model.features import FEATURES
from bfm_core.robot.colliders import grounded
from bfm_training.references.library import Kind, Library

_SALIENCE = np.zeros(FEATURES.size, np.float32)  # of each feature in a distance between states
_SALIENCE[FEATURES["height"]] = 8.0
_SALIENCE[FEATURES["gravity"]] = _SALIENCE[FEATURES["torso_gravity"]] = 2.5
_SALIENCE[FEATURES["joint_angles"]] = robot.per_joint(0.5, wrist=0.0, ankle=0.2)


def lying_poses(count: int, rng: np.random.Generator) -> Array:
    """Poses (count, 36) on the back, the front or a side, with the limbs anyhow."""
    qpos = np.tile(robot.stand_qpos(), (count, 1))
    sprawl = rng.random((count, 1)) * rng.normal(0, 0.5, (count, robot.NUM_JOINTS))
    qpos[:, 7:] = np.clip(robot.STAND_POSE + sprawl, robot.LOWER, robot.UPPER)
    face_down = rotations.from_rotvec(np.array([0, np.pi / 2, 0]))
    roll = rng.integers(4, size=count) * np.pi / 2 + rng.normal(0, 0.15, count)
    qpos[:, 3:7] = rotations.multiply(face_down, rotations.from_yaw(roll))
    return grounded(qpos)


class GetUpIndex:
    """The library holds each get-up clip with its mirror image right after it."""

    def __init__(self, library: Library) -> None:
        self._frames = np.flatnonzero(library.kind == Kind.GET_UP)
        self.available = len(self._frames) > 0
        self._points = library.features[self._frames] * _SALIENCE
        self._features = library.features
        self._twins = np.arange(len(library))
        for clip, image in np.unique(library.first[self._frames]).reshape(-1, 2):
            self._twins[clip:image] += image - clip
            self._twins[image : 2 * image - clip] -= image - clip

    def nearest(self, features: Array) -> Array:
        closeness = (features * _SALIENCE) @ self._points.T - 0.5 * (self._points**2).sum(axis=1)
        return self._frames[closeness.argmax(axis=1)]

    def nearer_side(self, frames: Array, features: Array) -> Array:
        """Each frame or its mirror image; other kinds of frame are kept.

        A symmetric policy that lies flat cannot prefer a side, and the mean of rolling left and
        right is lying still. Following whichever side it leans to lets it commit.
        """
        twins = self._twins[frames]
        own, other = (
            np.linalg.norm((features - self._features[side]) * _SALIENCE, axis=1)
            for side in (frames, twins)
        )
        return np.where(other < own, twins, frames)
