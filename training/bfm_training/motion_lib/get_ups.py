"""Chooses the frame of a get-up clip that a fallen robot should follow."""

import numpy as np
import torch
from torch import Tensor

from bfm_core import robot
from bfm_core.model.features import FEATURES
from bfm_training.motion_lib.library import MotionLibrary, PromptKind
from bfm_training.sim.tables import as_tensor

_SALIENCE = np.zeros(FEATURES.size)  # of each feature in a distance between states
_SALIENCE[FEATURES["height"]] = 8.0
_SALIENCE[FEATURES["gravity"]] = _SALIENCE[FEATURES["torso_gravity"]] = 2.5
_SALIENCE[FEATURES["joint_angles"]] = robot.per_joint(0.5, wrist=0.0, ankle=0.2)

_LOOK_BACK = np.arange(0, 50, 2)  # frames
_MAX_LEAD = 14  # frames that a clip may run ahead of its robot


class GetUpIndex:
    """The library holds each get-up clip with its mirror image right after it."""

    def __init__(self, library: MotionLibrary) -> None:
        self._library = library
        self._salience = as_tensor(_SALIENCE, library.device)
        self._look_back = as_tensor(_LOOK_BACK, library.device)
        (self._frames,) = torch.where(library.kind == PromptKind.GET_UP)
        self.available = len(self._frames) > 0
        self._frames = self._frames if self.available else library.frames[:1]
        self._points = library.features[self._frames] * self._salience
        self._half_squares = 0.5 * self._points.square().sum(dim=1)
        self._twins = library.frames.clone()
        for clip, image in (
            library.starts[library.kind[library.starts] == PromptKind.GET_UP].view(-1, 2).tolist()
        ):
            self._twins[clip:image] += image - clip
            self._twins[image : 2 * image - clip] -= image - clip

    def nearest(self, features: Tensor) -> Tensor:
        closeness = (features * self._salience) @ self._points.T - self._half_squares
        return self._frames[closeness.argmax(dim=1)]

    def keep_pace(self, frames: Tensor, features: Tensor) -> Tensor:
        """Frames of get-ups, moved to where each robot can follow them from."""
        return self._held_back(self._nearer_side(frames, features), features)

    def _distances(self, frames: Tensor, features: Tensor) -> Tensor:
        return ((self._library.features[frames] - features) * self._salience).norm(dim=-1)

    def _held_back(self, frames: Tensor, features: Tensor) -> Tensor:
        """The student cannot see the clip's time, so the clip waits for it."""
        first = self._library.first[frames]
        earlier = first[:, None].maximum(frames[:, None] - self._look_back)
        lag = self._look_back[self._distances(earlier, features[:, None]).argmin(dim=1)]
        return first.maximum(frames - (lag > _MAX_LEAD).long() - (lag > 2 * _MAX_LEAD).long())

    def _nearer_side(self, frames: Tensor, features: Tensor) -> Tensor:
        """Each frame or its mirror image.

        A symmetric policy that lies flat cannot prefer a side, and the mean of rolling left and
        right is lying still. Following whichever side it leans to lets it commit.
        """
        twins = self._twins[frames]
        nearer = self._distances(twins, features) < self._distances(frames, features)
        return torch.where(nearer, twins, frames)
