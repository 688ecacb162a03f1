"""The way to the ground: the poses that the monitor's policy is prompted with in turn."""

import numpy as np

from bfm_core import Model
from bfm_core.arrays import Array
from bfm_core.motion.posture import floor_pose

# Damped, the robot folds forward, and something has to catch it. Its forearms do, with the wrists
# bent back: hands break, and without that prop it lands on its head. Sitting down backward or
# lying down lands three times as hard.
_ARMS = {
    "shoulder_pitch": -1.2,
    "shoulder_roll": 0.48,
    "shoulder_yaw": -0.48,
    "elbow": 0.27,
    "wrist_pitch": -1.55,
}
# Each pose, and the seconds from the start at which it is asked for in full.
STAND_TIME = 1.0
WAYPOINTS = {
    2.8: floor_pose(0.55, hip_pitch=-2.2, hip_roll=0.1, knee=2.4, ankle_pitch=-0.75, **_ARMS),
    5.3: floor_pose(
        0.8, hip_pitch=-2.3, hip_roll=0.18, knee=2.63, ankle_pitch=0.4, waist_pitch=0.47, **_ARMS
    ),
}


class Lowering:
    """Stands, so that a walk or a dance ends first; then squats, and bends over its knees."""

    def __init__(self, model: Model) -> None:
        self._times = [STAND_TIME, *WAYPOINTS]
        self._latents = np.array([model.stand, *map(model.goal, WAYPOINTS.values())])

    def latent(self, elapsed: float) -> Array:
        place = float(np.interp(elapsed, self._times, range(len(self._times))))
        index = min(int(place), len(self._times) - 2)
        start, end = self._latents[index : index + 2]
        return start + (place - index) * (end - start)
