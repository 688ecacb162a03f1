"""The postures that go with seeing: leaning back to see far, pointing and reaching."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import numpy as np

from bfm_core import Model, robot, rotations
from bfm_core.arrays import Array
from bfm_core.errors import InputError
from bfm_core.generative.inpainting.contract import PART as INPAINTING
from bfm_core.generative.parts import has_part
from bfm_core.interaction.solid import Solid
from bfm_core.prompts import joint_goal
from bfm_core.robot.kinematics import BODY_NAMES, HANDS, forward_kinematics
from bfm_planner.pose_controller import PoseController, Velocities
from bfm_planner.skills.step_prompt import StepPrompt

WAIST_LEAN, HIP_LEAN = 0.5, 0.15  # rad; the camera's upper edge then lies on the horizon
BOW = -0.9  # of that lean, to see what is at its feet
WATCHING = 0.5  # of that lean, to see the floor from 0.75 to 4 m ahead, also in a walk
LEANING_TIME = 0.8  # s
POINTING_TIME = 3.0  # s
STRAIGHT_ELBOW = 1.4  # rad
ARM_LENGTH = 0.38  # m from the shoulder to the wrist, nearly straight
HAND_LENGTH, SPARED = 0.17, 0.08  # m; a reach stops that far short of its thing
FARTHEST_REACH, REACHED_HEIGHTS = 0.5, (0.4, 1.4)  # m
REACHING_TIME = 4.0  # s
_ARM = ("right_shoulder_pitch", "right_shoulder_roll", "right_elbow")
_SHOULDER = BODY_NAMES.index("right_shoulder_roll_link")


class Postures:
    """`leans` has those back, at 1 and WATCHING, and forward, at -1, if the model takes goals."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self.leans: dict[float, StepPrompt] = {}
        with suppress(InputError):
            for way, share in ((1, 1.0), (WATCHING, WATCHING), (-1, BOW)):
                latents = model.goal(_leaning(share))[None]
                self.leans[way] = StepPrompt(
                    latents, 0.0, LEANING_TIME, LEANING_TIME, optional=True
                )

    def pointing(self, forward: float, height: float) -> StepPrompt:
        """The right arm, straight, at a point so many metres ahead of the pelvis and so high."""
        target = np.array([forward, 0.0, height])
        if has_part(self._model, INPAINTING):
            shoulder = forward_kinematics(robot.stand_qpos()).positions[_SHOULDER]
            line = (target - shoulder) / np.linalg.norm(target - shoulder)
            return self._with_hand_at(shoulder + ARM_LENGTH * line, POINTING_TIME)
        joints = dict(zip(_ARM, pointing_angles(target), strict=True))
        latents = joint_goal(self._model, joints)[None]
        return StepPrompt(latents, POINTING_TIME, 1.0, 1.0, steered=False, held=True)

    def reaching(self, forward: float, height: float) -> StepPrompt:
        """Likewise toward a thing's side, with the whole body."""
        ahead = np.clip(forward - HAND_LENGTH - SPARED, 0.2, FARTHEST_REACH)
        hand = np.array([ahead, -0.08, np.clip(height, *REACHED_HEIGHTS)])
        return self._with_hand_at(hand, REACHING_TIME)

    def _with_hand_at(self, hand: Array, seconds: float) -> StepPrompt:
        return StepPrompt(
            self._model.stand[None], seconds, 0.3, 1.2, steered=False, held=True, hand=hand
        )


class Leaning:
    """`play(prompt)` has the controller begin a prompt, and yields until it has.

    A robot that is not `free`, as it holds something, stays upright. So does one with no room.
    """

    def __init__(
        self,
        postures: Postures,
        controller: PoseController,
        play: Callable[[StepPrompt], Velocities],
        free: Callable[[], bool] = lambda: True,
    ) -> None:
        self._leans, self._controller, self._play = postures.leans, controller, play
        self._way, self._free = 0.0, free

    def __call__(self, way: float, *near: Solid) -> Velocities:
        """Back at 1 or WATCHING, upright at 0, and forward at -1. It may touch what is `near`."""
        if self._leans and way != self._way and self._free():
            self._way = way
            prompt = self._leans.get(way) or StepPrompt(blend_in=LEANING_TIME)
            yield from self._play(replace(prompt, objects=near if way else ()))
            yield from self._controller.stand(LEANING_TIME)


def _leaning(share: float) -> Array:
    qpos, hips = robot.stand_qpos(), share * HIP_LEAN
    qpos[3:7] = rotations.from_rpy(np.array([0.0, -hips, 0.0]))
    qpos[7:] += robot.per_joint(0.0, hip_pitch=hips, waist_pitch=-share * WAIST_LEAN)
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
