"""The latents that bring a sitting or lying robot to its feet, chosen from what it senses.

The standing prompt alone does that from flat on the floor. From a seat or from the elbows it
stalls or drops onto its back, so there the robot is first laid down.
"""

import math
from functools import lru_cache

import numpy as np

from bfm_core import rotations
from bfm_core.arrays import Array
from bfm_core.motion.posture import floor_pose
from bfm_core.playback.playable import Playable, segment_at
from bfm_core.robot.colliders import grounded
from bfm_core.simulation import Sensors

SEATED_HEIGHT = 0.33  # m of the pelvis, below which the robot must get up before it goes on
RISEN_HEIGHT, RISEN_TILT = 0.6, 0.5  # m and rad
TIMEOUT = 8.0  # s
_SEAT_HEIGHT = 0.2  # m
# Sines of the pelvis's backward lean: the range of a seat, on the elbows, and lying.
_SEATED, _RECLINED, _FLAT = (-0.4, 0.75), 0.55, 0.98
# s at which a seated robot is asked for the seat, its elbows, its back
_RECLINING = (0.5, 1.7, 2.6)
_LYING_BACK, _ATTEMPT = 1.4, 2.5  # s to lie back, and to sit up from there before trying again
_SMOOTHING = 0.15  # share of the way to the chosen latent that is gone in one control period

_SEAT = {"hip_pitch": -2.06, "hip_roll": 0.33, "knee": 1.14, "ankle_pitch": 0.44, "elbow": 1.14}
_SEAT |= {"waist_pitch": 0.44, "shoulder_pitch": -0.45, "shoulder_roll": 0.35}
_ELBOWS = {"hip_pitch": -1.2, "hip_roll": 0.14, "knee": 1.4, "ankle_pitch": 0.3, "elbow": 0.0}
_ELBOWS |= {"waist_pitch": 0.29, "shoulder_pitch": 1.0, "shoulder_roll": 0.5}
_SUPINE = {"knee": 0.5, "ankle_pitch": 0.2, "shoulder_roll": 0.45, "elbow": 1.2}


def sensed_pose(sensors: Sensors) -> Array:
    """The pose (36,) that the readings show, on a flat floor at the origin."""
    return grounded(np.concatenate([np.zeros(3), rotations.normalize(sensors.quat), sensors.q]))


class GetUp:
    """One rise, begun at `now` (s). A seated, reclining or stalled robot first lies back."""

    def __init__(self, model: Playable, now: float, sensors: Sensors) -> None:
        self._model, self._began, lean = model, now, _lean(sensors)
        self._way_back = latents_of(model)
        self._reclines = _SEATED[0] < lean < _SEATED[1] and sensed_pose(sensors)[2] < _SEAT_HEIGHT
        self._flat_by = now if lean > _FLAT else -math.inf
        if self._reclines:
            self._flat_by = now + _RECLINING[-1] + _RECLINING[0]

    def is_over(self, now: float, sensors: Sensors) -> bool:
        is_up = rotations.tilt(sensors.quat) < RISEN_TILT and sensed_pose(sensors)[2] > RISEN_HEIGHT
        return bool(is_up) or not 0 <= now - self._began < TIMEOUT

    def step(self, now: float, sensors: Sensors, z: Array) -> Array:
        """The latent that follows `z`."""
        model, elapsed = self._model, now - self._began
        if self._reclines and elapsed < _RECLINING[-1]:
            wanted = model.blend(*segment_at(elapsed, _RECLINING, self._way_back))
            return model.blend(z, wanted, _SMOOTHING)
        if _lean(sensors) > _RECLINED and now > self._flat_by + _ATTEMPT:
            self._flat_by = now + _LYING_BACK
        if now < self._flat_by:
            return model.blend(z, self._way_back[-1], _SMOOTHING / 2)
        return model.blend(z, model.stand, _SMOOTHING)


@lru_cache(maxsize=2)
def latents_of(model: Playable) -> list[Array]:
    """The seat, resting on the elbows, and lying on the back."""
    if "goal" not in model.prompts:
        return [model.stand] * 3
    poses = floor_pose(0.06, **_SEAT), floor_pose(-1.1, **_ELBOWS), floor_pose(-1.55, **_SUPINE)
    return [model.goal(pose) for pose in poses]


def _lean(sensors: Sensors) -> float:
    return -float(rotations.gravity(sensors.quat)[0])
