"""The way to the ground: the poses that the monitor's policy is prompted with in turn."""

import numpy as np

from bfm_core import Model
from bfm_core.arrays import Array
from bfm_core.motion.posture import floor_pose

# Each pose, and the seconds from the start at which it is asked for in full. Of the ways tried in
# simulation this was the gentlest: sitting down backward or lying down lands twice as hard.
STAND_TIME = 1.0
WAYPOINTS = {
    2.8: floor_pose(0.55, hip_pitch=-2.2, hip_roll=0.1, knee=2.4, ankle_pitch=-0.75),
    3.8: floor_pose(
        0.3, hip_pitch=-1.3, hip_roll=0.1, ankle_pitch=-0.6, knee=2.7, shoulder_pitch=-0.8
    ),
    5.3: floor_pose(
        0.55,
        hip_pitch=-2.0,
        hip_roll=0.2,
        knee=2.85,
        ankle_pitch=0.4,
        waist_pitch=0.3,
        shoulder_pitch=-0.8,
        elbow=0.8,
    ),
}


class Lowering:
    """Stands, so that a walk or a dance ends first; then squats, kneels, and sits on its heels."""

    def __init__(self, model: Model) -> None:
        self._times = [STAND_TIME, *WAYPOINTS]
        self._latents = np.array([model.stand, *map(model.goal, WAYPOINTS.values())])

    def latent(self, elapsed: float) -> Array:
        place = float(np.interp(elapsed, self._times, range(len(self._times))))
        index = min(int(place), len(self._times) - 2)
        start, end = self._latents[index : index + 2]
        return start + (place - index) * (end - start)
