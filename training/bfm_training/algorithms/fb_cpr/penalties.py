"""The auxiliary reward: what a real robot should not do, whatever it is asked."""

from dataclasses import dataclass, fields

import numpy as np
import torch
from torch import Tensor

from bfm_core import robot
from bfm_core.model.bfm_zero.conventions import ACTION_GAIN
from bfm_core.robot.kinematics import BODY_NAMES, FEET
from bfm_training.env.state import State
from bfm_training.sim.tables import Table

_MIDDLE = Table((robot.LOWER + robot.UPPER) / 2)
_FREE_PLAY = Table(0.95 * (robot.UPPER - robot.LOWER) / 2)
_ANKLE_ROLLS = Table(np.flatnonzero(robot.per_joint(0.0, ankle_roll=1.0)))
_FEET = Table(FEET)
_TENDER = Table(
    [
        i
        for i, name in enumerate(BODY_NAMES)
        if any(p in name for p in ("pelvis", "shoulder", "hip"))
    ]
)


@dataclass(frozen=True)
class Penalties:
    """The weight of each."""

    action_rate: float = 0.1
    joint_limits: float = 10.0
    contact: float = 1.0
    foot_tilt: float = 0.4
    ankle_roll: float = 4.0
    slip: float = 2.0

    def reward(self, state: State, action_change: Tensor) -> Tensor:
        """(N,), at most 0, for the state that a step ended in."""
        terms = _terms(state, action_change)
        weighted = [getattr(self, field.name) * terms[field.name] for field in fields(self)]
        return -torch.stack(weighted).sum(dim=0)


def _terms(state: State, action_change: Tensor) -> dict[str, Tensor]:
    device, planted = state.device, state.foot_contact
    past_limits = (state.q - _MIDDLE.on(device)).abs() - _FREE_PLAY.on(device)
    up_in_feet = state.rotations[:, _FEET.on(device)][:, :, 2]
    return {
        "action_rate": (ACTION_GAIN * action_change).square().sum(dim=1),
        "joint_limits": past_limits.clamp(min=0).sum(dim=1),
        "contact": state.touching[:, _TENDER.on(device)].any(dim=1).float(),
        "foot_tilt": (up_in_feet[..., :2].norm(dim=-1) * planted).sum(dim=1),
        "ankle_roll": state.q[:, _ANKLE_ROLLS.on(device)].square().sum(dim=1),
        "slip": (state.foot_speed * planted).sum(dim=1),
    }
