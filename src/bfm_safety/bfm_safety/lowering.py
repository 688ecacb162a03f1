"""The way to the ground: the poses that the monitor's policy is prompted with in turn."""

import numpy as np

from bfm_core import Model
from bfm_core.arrays import Array
from bfm_core.motion.posture import floor_pose
from bfm_core.playback.playable import segment_at
from bfm_core.world import SCAN_POINTS

# Damped, the robot folds forward, and something has to catch it. Its forearms do, with the wrists
# bent back: hands break, and without that prop it lands on its head. On level ground,
# sitting back or lying down lands three times as hard.
_ARMS = {
    "shoulder_pitch": -1.2,
    "shoulder_roll": 0.48,
    "shoulder_yaw": -0.48,
    "elbow": 0.27,
    "wrist_pitch": -1.55,
}
_SEATED_ARMS = {"shoulder_pitch": -0.6, "shoulder_roll": 0.3, "elbow": 0.3}
_SQUAT = {"hip_pitch": -2.2, "hip_roll": 0.1, "knee": 2.4, "ankle_pitch": -0.75}
_FOLD = (
    floor_pose(0.55, **_SQUAT, **_ARMS),
    floor_pose(
        0.8, hip_pitch=-2.3, hip_roll=0.18, knee=2.63, ankle_pitch=0.4, waist_pitch=0.47, **_ARMS
    ),
)
# Facing downhill a fold would tumble, and the ground behind is near.
_SIT = (
    floor_pose(0.55, **_SQUAT, **_SEATED_ARMS),
    floor_pose(-0.1, hip_pitch=-2.1, hip_roll=0.2, knee=1.6, waist_pitch=0.3, **_SEATED_ARMS),
)
_TIMES = (1.0, 2.8, 5.3)  # s at which the stand, and each of those poses, is asked for in full
_DOWNHILL = -0.08  # m for each m ahead
_NEAR = SCAN_POINTS[:, 0] < 0.61


class Lowering:
    """Stands, so that a walk or a dance ends first; then squats, and bends over its knees.

    Facing down stairs or a slope it sits back instead.
    """

    def __init__(self, model: Model) -> None:
        self._fold, self._sit = ([model.stand, *map(model.goal, way)] for way in (_FOLD, _SIT))
        self._way = self._fold

    def latent(self, elapsed: float, heights: Array | None) -> Array:
        """`elapsed` is in s since the lowering began. `heights` is a scan, or None if level."""
        if elapsed <= _TIMES[0]:
            self._way = self._sit if heights is not None and _is_downhill(heights) else self._fold
        start, end, fraction = segment_at(elapsed, _TIMES, self._way)
        return start + fraction * (end - start)


def _is_downhill(heights: Array) -> bool:
    return bool(np.polyfit(SCAN_POINTS[_NEAR, 0], heights[_NEAR], 1)[0] < _DOWNHILL)
