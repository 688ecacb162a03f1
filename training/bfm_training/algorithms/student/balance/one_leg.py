"""Stands on the right leg. The policy is symmetric, so it learns the left from that.

The weight shifts before the free foot lifts, and that foot comes down again when the balance is
lost toward it. What the sole is too small for is got by swinging the trunk.
"""

import torch
from torch import Tensor

from bfm_core import robot
from bfm_training.algorithms.student.balance.support import (
    SOLE_BACK,
    SOLE_FRONT,
    Balance,
    Support,
    fade,
)
from bfm_training.env.state import State
from bfm_training.sim import quaternions
from bfm_training.sim.tables import KD, KP

_CAPTURE_GAIN = 3.0
_HIP_PITCH_GAIN, _HIP_ROLL_GAIN, _WAIST_ROLL_GAIN = 1.1, 3.2, 2.4  # rad per m past the sole
_LEAN_GAIN, _LEAN_DAMPING = 0.27, 0.075
_LIFT_AT, _LOWER_AT, _LIFT_BAND = 0.018, 0.07, 0.025  # m of the capture point, toward the free foot
_LARGEST_MOVE = 0.45  # rad from any joint of the free limbs to its target
_HIP_PITCH, _HIP_ROLL, _ANKLE, _ROLLS = 0, 1, slice(4, 6), slice(1, 6, 4)  # within a leg
_WAIST_ROLL = robot.JOINT_NAMES.index("waist_roll_joint")


def on_one_leg(support: Support, poses: Tensor) -> Balance:
    """Toward poses (N, 36)."""
    state, back, front = support.state, SOLE_BACK.on(poses.device), SOLE_FRONT.on(poses.device)
    free_foot, (ahead, inward, _) = support.soles[:, 0], support.capture.T
    touching, width = fade(free_foot[:, 2:], 0.005, 0.02), free_foot[:, 1:2].clamp(min=0.08)

    wanted = (1 + _CAPTURE_GAIN) * support.capture
    load = touching * ((wanted[:, 1:2] - front[1]) / width).clamp(0, 0.9)
    pressure = ((wanted - load * free_foot) / (1 - load)).clamp(back, front)
    shortfall = ((wanted - pressure) * (1 - touching)).clamp(-0.08, 0.08)

    posture, arms = poses[:, 7:].clone(), state.q[:, robot.ARMS]
    posture[:, robot.LEFT_LEG] = _free_leg(state.q, poses[:, 7:], touching, inward[:, None])
    posture[:, robot.RIGHT_LEG] = _standing_leg(state, poses, shortfall)
    posture[:, robot.ARMS].clamp_(arms - _LARGEST_MOVE, arms + _LARGEST_MOVE)
    posture[:, _WAIST_ROLL] -= _WAIST_ROLL_GAIN * shortfall[:, 1]

    reach = (touching * width).clamp(min=0.1)[:, 0]
    trust = support.planted[:, 1] * fade(ahead.abs(), 0.09, 0.13)
    trust *= fade(-inward, 0.045, 0.07) * fade(inward, reach, reach + 0.03)
    points, loads = torch.stack([free_foot, pressure], dim=1), torch.cat([load, 1 - load], dim=1)
    return Balance(posture, points, loads, trust)


def _free_leg(q: Tensor, posture: Tensor, touching: Tensor, inward: Tensor) -> Tensor:
    leg = q[:, robot.LEFT_LEG]
    lowered = posture[:, robot.RIGHT_LEG].lerp(leg, 0.7 * touching)
    lowered[:, _ROLLS] = touching * leg[:, _ROLLS]
    threshold = _LOWER_AT + touching * (_LIFT_AT - _LOWER_AT)
    lift = fade(inward, threshold - _LIFT_BAND, threshold)
    move = lowered.lerp(posture[:, robot.LEFT_LEG], lift) - leg
    return leg + move / (move.abs().amax(dim=1, keepdim=True) / _LARGEST_MOVE).clamp(min=1)


def _standing_leg(state: State, poses: Tensor, shortfall: Tensor) -> Tensor:
    leg, posture = state.q[:, robot.RIGHT_LEG], poses[:, 7:][:, robot.RIGHT_LEG].clone()
    lean = torch.linalg.cross(quaternions.gravity(poses[:, 3:7]), state.gravity)
    roll, pitch, _ = (_LEAN_DAMPING * state.qvel[:, 3:6] - _LEAN_GAIN * lean).T
    posture[:, _HIP_PITCH] = leg[:, _HIP_PITCH] + pitch - _HIP_PITCH_GAIN * shortfall[:, 0]
    posture[:, _HIP_ROLL] = leg[:, _HIP_ROLL] + roll + _HIP_ROLL_GAIN * shortfall[:, 1]
    # The ankle gives only the computed torque, and keeps a little of its damping.
    damping = (KD.on(state.device) / KP.on(state.device) * state.dq)[:, robot.RIGHT_LEG]
    posture[:, _ANKLE] = leg[:, _ANKLE] + 0.7 * damping[:, _ANKLE]
    return posture
