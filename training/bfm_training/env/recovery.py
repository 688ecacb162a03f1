"""Chooses the frame of a get-up clip that a fallen robot should follow."""

import numpy as np

from bfm_core import robot
from bfm_core.arrays import Array
from bfm_core.model.features import FEATURES
from bfm_training.references.library import Kind, Library

_SALIENCE = np.zeros(FEATURES.size, np.float32)  # of each feature in a distance between states
_SALIENCE[FEATURES["height"]] = 8.0
_SALIENCE[FEATURES["gravity"]] = _SALIENCE[FEATURES["torso_gravity"]] = 2.5
_SALIENCE[FEATURES["joint_angles"]] = robot.per_joint(0.5, wrist=0.0, ankle=0.2)

_LOOK_BACK = np.arange(0, 50, 2)  # frames
_MAX_LEAD = 14  # frames that a clip may run ahead of its robot


class GetUpIndex:
    """The library holds each get-up clip with its mirror image right after it."""

    def __init__(self, library: Library) -> None:
        self._frames = np.flatnonzero(library.kind == Kind.GET_UP)
        self.available = len(self._frames) > 0
        self._points = library.features[self._frames] * _SALIENCE
        self._library = library
        self._twins = np.arange(len(library))
        for clip, image in np.unique(library.first[self._frames]).reshape(-1, 2):
            self._twins[clip:image] += image - clip
            self._twins[image : 2 * image - clip] -= image - clip

    def nearest(self, features: Array) -> Array:
        closeness = (features * _SALIENCE) @ self._points.T - 0.5 * (self._points**2).sum(axis=1)
        return self._frames[closeness.argmax(axis=1)]

    def keep_pace(self, frames: Array, features: Array) -> Array:
        """The frames, with those of get-ups moved to where each robot can follow them from."""
        rising = self._library.kind[frames] == Kind.GET_UP
        frames, features = frames.copy(), features[rising]
        frames[rising] = self._held_back(self._nearer_side(frames[rising], features), features)
        return frames

    def _held_back(self, frames: Array, features: Array) -> Array:
        """The student cannot see the clip's time, so the clip waits for it."""
        earlier = np.maximum(frames[:, None] - _LOOK_BACK, self._library.first[frames, None])
        gaps = (self._library.features[earlier] - features[:, None]) * _SALIENCE
        lag = _LOOK_BACK[np.linalg.norm(gaps, axis=-1).argmin(axis=1)]
        held = frames - (lag > _MAX_LEAD) - (lag > 2 * _MAX_LEAD)
        return np.maximum(held, self._library.first[frames])

    def _nearer_side(self, frames: Array, features: Array) -> Array:
        """Each frame or its mirror image.

        A symmetric policy that lies flat cannot prefer a side, and the mean of rolling left and
        right is lying still. Following whichever side it leans to lets it commit.
        """
        twins = self._twins[frames]
        own, other = (
            np.linalg.norm((features - self._library.features[side]) * _SALIENCE, axis=1)
            for side in (frames, twins)
        )
        return np.where(other < own, twins, frames)
