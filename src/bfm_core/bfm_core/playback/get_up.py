"""The latents that bring a sitting or lying robot to its feet, chosen from what it senses.

The standing prompt alone does that from flat on the floor. From a seat or from the elbows it often
stalls or rolls back, because a symmetric policy cannot choose a leg to tuck under the body.
"""

from functools import lru_cache

import numpy as np

from bfm_core import robot, rotations
from bfm_core.arrays import Array
from bfm_core.playback.playable import Playable
from bfm_core.robot.colliders import grounded
from bfm_core.robot.joint_names import joint_index
from bfm_core.simulation import Sensors

SEATED_HEIGHT = 0.33  # m of the pelvis, below which the robot must get up before it goes on
RISEN_HEIGHT, RISEN_TILT = 0.6, 0.5  # m and rad
TIMEOUT = 8.0  # s
_RECLINED, _FLAT = 0.55, 0.98  # sines of the pelvis's backward lean
_SEATED_TILT = 1.0  # rad
_LYING_BACK, _ATTEMPT = 1.2, 3.7  # s: the first part of each attempt, and all of it
_SMOOTHING = 0.15  # share of the way to the chosen latent that is gone in one control period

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
        self._model, self._began = model, now
        self._stand, self._off_the_seat, self._supine = latents_of(model)
        self._skipped = _LYING_BACK if _lean(sensors) > _FLAT else 0.0

    def is_over(self, now: float, sensors: Sensors) -> bool:
        is_up = rotations.tilt(sensors.quat) < RISEN_TILT and sensed_pose(sensors)[2] > RISEN_HEIGHT
        return bool(is_up) or not 0 <= now - self._began < TIMEOUT

    def step(self, now: float, sensors: Sensors, z: Array) -> Array:
        """The latent that follows `z`."""
        if _lean(sensors) > _RECLINED:
            lies_back = (now - self._began + self._skipped) % _ATTEMPT < _LYING_BACK
            wanted = self._supine if lies_back else self._stand
        else:
            is_seated = rotations.tilt(sensors.quat) < _SEATED_TILT
            wanted = self._off_the_seat if is_seated else self._stand
        return self._model.blend(z, wanted, _SMOOTHING)


@lru_cache(maxsize=2)
def latents_of(model: Playable) -> tuple[Array, Array, Array]:
    """The stand, the push off the seat, and lying on the back."""
    if "goal" not in model.prompts:
        return model.stand, model.stand, model.stand
    pushing, supine = robot.stand_qpos(), robot.stand_qpos()
    pushing[[7 + joint_index(name) for name in _OFF_THE_SEAT]] += list(_OFF_THE_SEAT.values())
    supine[3:7] = rotations.from_rotvec(np.array([0.0, -1.55, 0.0]))
    supine[7:] += robot.per_joint(0.0, knee=0.2, ankle_pitch=0.4, elbow=0.3)
    supine[[7 + joint_index(f"{side}_shoulder_roll") for side in ("left", "right")]] = 0.45, -0.45
    return model.stand, model.goal(grounded(pushing)), model.goal(grounded(supine))


def _lean(sensors: Sensors) -> float:
    return -float(rotations.gravity(sensors.quat)[0])
