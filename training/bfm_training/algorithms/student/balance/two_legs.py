"""Stands on both feet, gently, with the weight where the ankles stay cool."""

import numpy as np
import torch
from torch import Tensor

from bfm_core import robot
from bfm_training.algorithms.student.balance.support import (
    LEVEL,
    SOLE_BACK,
    SOLE_FRONT,
    Balance,
    Support,
    fade,
)
from bfm_training.sim.tables import Table

_BALANCE_POINT = -0.008  # m ahead of the soles' middle
_CAPTURE_GAIN = 0.9
_LARGEST_MOVE = 0.45  # rad from any joint to its target
_BUT_ANKLES = Table(robot.per_joint(1, ankle=0))
_HIPS_AND_KNEES = Table(np.flatnonzero(robot.per_joint(0, hip=1, knee=1)))


def on_two_legs(support: Support, poses: Tensor) -> Balance:
    """Toward poses (N, 36)."""
    device, q = poses.device, support.state.q
    left = support.soles[:, 0] * LEVEL.on(device)
    # Sideways the legs' own springs hold the pose, and pressing at the capture point damps them.
    wanted = support.capture.clone()
    wanted[:, 0] += _CAPTURE_GAIN * (wanted[:, 0] - _BALANCE_POINT)
    leftward = (wanted[:, 1:2] / left[:, 1:2].clamp(min=0.03)).clamp(-0.9, 0.9)
    within_sole = (wanted - leftward * left).clamp(SOLE_BACK.on(device), SOLE_FRONT.on(device))
    loads = torch.cat([1 + leftward, 1 - leftward], dim=1) / 2

    error = poses[:, 7:] - q
    posture = q + error.clamp(-_LARGEST_MOVE, _LARGEST_MOVE) * _BUT_ANKLES.on(device)
    leg_error = error[:, _HIPS_AND_KNEES.on(device)].abs()
    trust = support.planted.prod(dim=1) * fade(support.capture[:, 0].abs(), 0.045, 0.075)
    trust *= fade(leftward[:, 0].abs(), 0.6, 0.9)
    trust *= fade(leg_error.mean(dim=1), 0.12, 0.18) * fade(leg_error.amax(dim=1), 0.3, 0.45)
    return Balance(posture, support.soles + within_sole[:, None], loads, trust)
