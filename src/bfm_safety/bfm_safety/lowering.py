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


# Each pose, and the seconds from the start at which it is asked for in full. Of the ways tried in
# simulation this was the gentlest: sitting down backward or lying down lands twice as hard.
STAND_TIME = 1.0
WAYPOINTS = {
    2.8: _pose(0.55, hip_pitch=-2.2, hip_roll=0.1, knee=2.4, ankle_pitch=-0.75),
    3.8: _pose(0.3, hip_pitch=-1.3, hip_roll=0.1, ankle_pitch=-0.6, knee=2.7, shoulder_pitch=-0.8),
    5.3: _pose(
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
