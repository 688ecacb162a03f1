"""Stands on the right leg. The policy is symmetric, so it learns the left from that.

The weight shifts before the free foot lifts, and that foot comes down again when the balance is
lost toward it. What the sole is too small for is got by swinging the trunk.
"""

from collections.abc import Sequence

import mujoco
import numpy as np

from bfm_core import robot, rotations
from bfm_core.arrays import Array
from bfm_training.algorithms.student.balance.support import SOLE_BACK, SOLE_FRONT, Support, fade

_CAPTURE_GAIN = 3.0
_HIP_PITCH_GAIN, _HIP_ROLL_GAIN, _WAIST_ROLL_GAIN = 1.1, 3.2, 2.4  # rad per m past the sole
_LEAN_GAIN, _LEAN_DAMPING = 0.27, 0.075
_LIFT_AT, _LOWER_AT, _LIFT_BAND = 0.018, 0.07, 0.025  # m of the capture point, toward the free foot
_LARGEST_MOVE = 0.45  # rad from any joint of the free limbs to its target
_HIP_PITCH, _HIP_ROLL, _ANKLE, _ROLLS = 0, 1, slice(4, 6), [1, 5]  # within a leg
_WAIST_ROLL = robot.JOINT_NAMES.index("waist_roll_joint")


def on_one_leg(
    models: Sequence[mujoco.MjModel], qpos: Array, qvel: Array, poses: Array
) -> tuple[Array, Array]:
    """Joint targets (N, 29) toward poses (N, 36), and the trust (N,) in each, from 0 to 1."""
    support = Support(models, qpos, qvel, shares=(0.0, 1.0))
    free_foot, (ahead, inward, _) = support.soles[:, 0], support.capture.T
    touching = fade(free_foot[:, 2:], 0.005, 0.02)
    width = np.maximum(free_foot[:, 1:2], 0.08)

    wanted = (1 + _CAPTURE_GAIN) * support.capture
    load = touching * np.clip((wanted[:, 1:2] - SOLE_FRONT[1]) / width, 0, 0.9)
    pressure = np.clip((wanted - load * free_foot) / (1 - load), SOLE_BACK, SOLE_FRONT)
    shortfall = np.clip((wanted - pressure) * (1 - touching), -0.08, 0.08)
    offsets = support.offsets(np.stack([free_foot, pressure], axis=1), np.hstack([load, 1 - load]))

    posture, arms = poses[:, 7:].copy(), qpos[:, 7:][:, robot.ARMS]
    posture[:, robot.LEFT_LEG] = _free_leg(qpos[:, 7:], poses[:, 7:], touching, inward[:, None])
    posture[:, robot.RIGHT_LEG] = _standing_leg(qpos, qvel, poses, shortfall)
    posture[:, robot.ARMS] = posture[:, robot.ARMS].clip(arms - _LARGEST_MOVE, arms + _LARGEST_MOVE)
    posture[:, _WAIST_ROLL] -= _WAIST_ROLL_GAIN * shortfall[:, 1]

    reach = np.maximum(touching * width, 0.1)[:, 0]
    trust = support.planted[:, 1] * fade(np.abs(ahead), 0.09, 0.13)
    trust *= fade(-inward, 0.045, 0.07) * fade(inward, reach, reach + 0.03)
    return posture + offsets, trust


def _free_leg(q: Array, posture: Array, touching: Array, inward: Array) -> Array:
    leg = q[:, robot.LEFT_LEG]
    lowered = posture[:, robot.RIGHT_LEG].copy()
    lowered += 0.7 * touching * (leg - lowered)
    lowered[:, _ROLLS] = touching * leg[:, _ROLLS]
    threshold = _LOWER_AT + touching * (_LIFT_AT - _LOWER_AT)
    lift = fade(inward, threshold - _LIFT_BAND, threshold)
    move = lowered + lift * (posture[:, robot.LEFT_LEG] - lowered) - leg
    return leg + move / np.maximum(np.abs(move).max(axis=1, keepdims=True) / _LARGEST_MOVE, 1)


def _standing_leg(qpos: Array, qvel: Array, poses: Array, shortfall: Array) -> Array:
    leg, posture = qpos[:, 7:][:, robot.RIGHT_LEG], poses[:, 7:][:, robot.RIGHT_LEG].copy()
    lean = np.cross(rotations.gravity(poses[:, 3:7]), rotations.gravity(qpos[:, 3:7]))
    roll, pitch, _ = (_LEAN_DAMPING * qvel[:, 3:6] - _LEAN_GAIN * lean).T
    posture[:, _HIP_PITCH] = leg[:, _HIP_PITCH] + pitch - _HIP_PITCH_GAIN * shortfall[:, 0]
    posture[:, _HIP_ROLL] = leg[:, _HIP_ROLL] + roll + _HIP_ROLL_GAIN * shortfall[:, 1]
    # The ankle gives only the computed torque, and keeps a little of its damping.
    damping = (robot.KD / robot.KP * qvel[:, 6:])[:, robot.RIGHT_LEG]
    posture[:, _ANKLE] = leg[:, _ANKLE] + 0.7 * damping[:, _ANKLE]
    return posture
