"""The latents that bring a sitting or lying robot to its feet, chosen from what it senses.

The standing prompt alone does that from flat on the floor. From a seat or from the elbows it often
stalls or rolls back, because a symmetric policy cannot choose a leg to tuck under the body.
"""

import math
from functools import lru_cache

import numpy as np

from bfm_core import robot, rotations
from bfm_core.arrays import Array
from bfm_core.motion.posture import floor_pose
from bfm_core.playback.playable import Playable
from bfm_core.robot.colliders import grounded
from bfm_core.robot.joint_names import joint_index
from bfm_core.simulation import Sensors

SEATED_HEIGHT = 0.33  # m of the pelvis, below which the robot must get up before it goes on
RISEN_HEIGHT, RISEN_TILT = 0.6, 0.5  # m and rad
TIMEOUT = 8.0  # s
# Sines of the pelvis's backward lean: on the seat, too far to sit up, on the elbows, and lying.
_SEATED, _TOO_FAR, _RECLINED, _FLAT = 0.2, 0.75, 0.55, 0.98
_STEADYING = 0.7  # s for which a seated robot is prompted with the seat, to end any rolling
_SEATED_TILT = 1.0  # rad
_LYING_BACK, _ATTEMPT = 1.4, 2.5  # s to lie back, and to sit up from there before trying again
_SMOOTHING = 0.15  # share of the way to the chosen latent that is gone in one control period

_SEAT = {"hip_pitch": -2.45, "hip_roll": 0.25, "knee": 2.35, "ankle_pitch": 0.1, "waist_pitch": 0.5}
_SEAT |= {"shoulder_pitch": 0.6, "shoulder_roll": 0.35, "elbow": 1.0}
_SUPINE = {"knee": 0.5, "ankle_pitch": 0.2, "shoulder_roll": 0.45, "elbow": 1.2}
_PUSH = 0.7  # of the way to the pose below; all of it makes the feet skid on a slippery floor
# Angles added to the stand's, in rad. A cross-entropy search over seated states found them.
_OFF_THE_SEAT = {
    "left_hip_pitch": -0.3,
    "left_hip_roll": -0.15,
    "left_knee": 0.55,
    "right_hip_pitch": -0.4,
    "right_hip_roll": 0.1,
    "right_hip_yaw": -0.8,
    "right_knee": 0.7,
    "waist_yaw": -0.35,
    "waist_pitch": 0.35,
    "left_shoulder_roll": -0.35,
}


def sensed_pose(sensors: Sensors) -> Array:
    """The pose (36,) that the readings show, on a flat floor at the origin."""
    return grounded(np.concatenate([np.zeros(3), rotations.normalize(sensors.quat), sensors.q]))


class GetUp:
    """One rise, begun at `now` (s). A reclining or stalled robot first lies back."""

    def __init__(self, model: Playable, now: float, sensors: Sensors) -> None:
        self._model, self._began, lean = model, now, _lean(sensors)
        self._stand, self._seat, self._off_the_seat, self._supine = latents_of(model)
        self._steady_by = now + (_STEADYING if _SEATED < lean < _TOO_FAR else 0.0)
        self._flat_by = now if lean > _FLAT else -math.inf

    def is_over(self, now: float, sensors: Sensors) -> bool:
        is_up = rotations.tilt(sensors.quat) < RISEN_TILT and sensed_pose(sensors)[2] > RISEN_HEIGHT
        return bool(is_up) or not 0 <= now - self._began < TIMEOUT

    def step(self, now: float, sensors: Sensors, z: Array) -> Array:
        """The latent that follows `z`."""
        if now < self._steady_by:
            return self._model.blend(z, self._seat, _SMOOTHING)
        is_reclined = _lean(sensors) > _RECLINED
        if is_reclined and now > self._flat_by + _ATTEMPT:
            self._flat_by = now + _LYING_BACK
        if now < self._flat_by:
            return self._model.blend(z, self._supine, _SMOOTHING / 2)
        is_seated = not is_reclined and rotations.tilt(sensors.quat) < _SEATED_TILT
        return self._model.blend(z, self._off_the_seat if is_seated else self._stand, _SMOOTHING)


@lru_cache(maxsize=2)
def latents_of(model: Playable) -> list[Array]:
    """The stand, the seat, the push off the seat, and lying on the back."""
    if "goal" not in model.prompts:
        return [model.stand] * 4
    pushing = robot.stand_qpos()
    pushing[[7 + joint_index(name) for name in _OFF_THE_SEAT]] += list(_OFF_THE_SEAT.values())
    off_the_seat = model.blend(model.stand, model.goal(grounded(pushing)), _PUSH)
    seat, supine = floor_pose(-0.15, **_SEAT), floor_pose(-1.55, **_SUPINE)
    return [model.stand, model.goal(seat), off_the_seat, model.goal(supine)]


def _lean(sensors: Sensors) -> float:
    return -float(rotations.gravity(sensors.quat)[0])
