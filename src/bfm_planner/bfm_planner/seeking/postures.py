"""The two postures that seeing needs: leaning back to see far, and pointing."""

import numpy as np

from bfm_core import Model, robot, rotations
from bfm_core.arrays import Array
from bfm_core.errors import InputError
from bfm_core.prompts import joint_goal
from bfm_core.robot.kinematics import BODY_NAMES, HANDS, forward_kinematics
from bfm_planner.skills.cues import Cue

WAIST_LEAN, HIP_LEAN = 0.5, 0.15  # rad; the camera's upper edge then lies on the horizon
LEANING_TIME = 0.8  # s
POINTING_TIME = 3.0  # s
STRAIGHT_ELBOW = 1.4  # rad
_ARM = ("right_shoulder_pitch", "right_shoulder_roll", "right_elbow")
_SHOULDER = BODY_NAMES.index("right_shoulder_roll_link")


class Postures:
    """`lean` is None for a model that takes no goals."""

    def __init__(self, model: Model) -> None:
        self._model = model
        try:
            self.lean: Cue | None = Cue(
                model.goal(_leaning())[None], 0.0, LEANING_TIME, LEANING_TIME
            )
        except InputError:
            self.lean = None

    def pointing(self, forward: float, height: float) -> Cue:
        """The right arm, straight, at a point so many metres ahead of the pelvis and so high."""
        joints = dict(zip(_ARM, pointing_angles(np.array([forward, 0.0, height])), strict=True))
        latents = joint_goal(self._model, joints)[None]
        return Cue(latents, POINTING_TIME, 1.0, 1.0, steered=False, held=True)


def _leaning() -> Array:
    qpos = robot.stand_qpos()
    qpos[3:7] = rotations.from_rpy(np.array([0.0, -HIP_LEAN, 0.0]))
    qpos[7:] += robot.per_joint(0.0, hip_pitch=HIP_LEAN, waist_pitch=-WAIST_LEAN)
    return qpos


def pointing_angles(target: Array) -> Array:
    """The angles of _ARM that best put the hand on the line from the shoulder to the target."""
    pitches, rolls = np.meshgrid(np.arange(-2.4, -0.2, 0.04), np.arange(-0.6, 0.25, 0.05))
    angles = np.c_[pitches.ravel(), rolls.ravel(), np.full(rolls.size, STRAIGHT_ELBOW)]
    qpos = np.tile(robot.stand_qpos(), (len(angles), 1))
    qpos[:, [7 + robot.JOINT_NAMES.index(f"{name}_joint") for name in _ARM]] = angles
    bodies = forward_kinematics(qpos).positions
    arm, line = bodies[:, HANDS[1]] - bodies[:, _SHOULDER], target - bodies[:, _SHOULDER]
    cosines = (arm * line).sum(axis=1) / np.linalg.norm(arm, axis=1) / np.linalg.norm(line, axis=1)
    return angles[cosines.argmax()]
