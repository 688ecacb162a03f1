"""The way to the ground: the poses that the monitor's policy is prompted with in turn."""

import numpy as np

from bfm_core import Model, robot, rotations
from bfm_core.arrays import Array
from bfm_core.robot.colliders import grounded


def _pose(lean: float, **joints: float) -> Array:
    """A symmetric pose on the floor, with the pelvis pitched forward by `lean` (rad)."""
    angles = robot.per_joint(np.nan, **joints)
    angles = np.where(np.isnan(angles), robot.STAND_POSE, angles)
    for limb in (robot.RIGHT_LEG, robot.RIGHT_ARM):
        angles[limb] = robot.mirror_joints(angles)[limb]
    quat = rotations.from_rotvec(np.array([0.0, lean, 0.0]))
    return grounded(np.concatenate([np.zeros(3), quat, angles]))


def waypoints() -> list[tuple[float, Array]]:
    """Each pose, and the seconds from the start at which it is asked for in full."""
    squat = _pose(0.55, hip_pitch=-2.2, hip_roll=0.1, knee=2.4, ankle_pitch=-0.75)
    seat = _pose(-0.1, hip_pitch=-2.0, hip_roll=0.2, knee=1.2, ankle_pitch=0.0, waist_pitch=0.2)
    return [(3.0, squat), (5.0, seat)]


class Lowering:
    """Stands for a moment, so that a walk or a dance ends first; then squats, and sits."""

    STAND_TIME = 1.0  # s

    def __init__(self, model: Model) -> None:
        times, poses = zip(*waypoints(), strict=True)
        self._times = [self.STAND_TIME, *times]
        self._latents = np.array([model.stand, *map(model.goal, poses)])

    def latent(self, elapsed: float) -> Array:
        place = float(np.interp(elapsed, self._times, range(len(self._times))))
        index = min(int(place), len(self._times) - 2)
        start, end = self._latents[index : index + 2]
        return start + (place - index) * (end - start)
