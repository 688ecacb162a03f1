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
_SQUAT = {"hip_pitch": -2.2, "hip_roll": 0.1, "knee": 2.4, "ankle_pitch": -0.75}
_BENT = {"hip_pitch": -2.3, "hip_roll": 0.18, "knee": 2.63, "ankle_pitch": 0.4, "waist_pitch": 0.47}
_JOINTS = (*_BENT, "shoulder_pitch", "shoulder_roll", "elbow")


def _pose(lean: float, *angles: float, **others: float) -> Array:
    return floor_pose(lean, **others | dict(zip(_JOINTS, angles, strict=True)))


# Each way's poses, by the second at which they are asked for in full. The numbers of those for
# stairs and slopes are from a search by the cross-entropy method.
_FOLD = {2.8: floor_pose(0.55, **_SQUAT, **_ARMS), 5.3: floor_pose(0.8, **_BENT, **_ARMS)}
# Facing uphill, a squat sends the robot backward down the flight: it kneels into the steps.
_KNEEL = {
    3.5: _pose(0.93, -1.4, 0.03, 2.58, -0.66, 0.23, -1.7, 0.22, 0.19, **_ARMS),
    4.5: _pose(0.98, -1.91, 0.21, 2.77, 0.46, 0.44, -1.16, 0.51, -0.08, **_ARMS),
}
# Facing downhill a fold would tumble, and the ground behind is near.
_SIT = {
    2.6: _pose(0.32, -2.24, 0.31, 2.17, -0.59, -0.04, -2.02, 0.53, -0.4),
    4.9: _pose(-0.63, -2.3, 0.25, 1.44, -0.19, 0.45, -0.38, 0.28, 0.59),
}
_STANDING_TIME = 1.0  # s
_STEEP = 0.08  # m for each m ahead
_NEAR = SCAN_POINTS[:, 0] < 0.61


class Lowering:
    """Stands, so that a walk or a dance ends first; then squats, and bends over its knees.

    Facing up stairs or a slope it kneels instead, and facing down it sits back.
    """

    def __init__(self, model: Model) -> None:
        self._fold, self._kneel, self._sit = (
            ((_STANDING_TIME, *way), [model.stand, *map(model.goal, way.values())])
            for way in (_FOLD, _KNEEL, _SIT)
        )
        self._way = self._fold

    def latent(self, elapsed: float, heights: Array | None) -> Array:
        """`elapsed` is in s since the lowering began. `heights` is a scan, or None if level."""
        if elapsed <= _STANDING_TIME:
            rise = 0.0 if heights is None else _gradient(heights)
            self._way = (
                self._kneel if rise > _STEEP else self._sit if rise < -_STEEP else self._fold
            )
        start, end, fraction = segment_at(elapsed, *self._way)
        return start + fraction * (end - start)


def _gradient(heights: Array) -> float:
    return float(np.polyfit(SCAN_POINTS[_NEAR, 0], heights[_NEAR], 1)[0])
