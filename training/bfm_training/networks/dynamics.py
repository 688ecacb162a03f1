"""A learned model of one control step. It sees the simulator's truth, and is never exported."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from bfm_core import robot
from bfm_core.arrays import Layout
from bfm_core.model.features import FEATURES
from bfm_training import mirror
from bfm_training.env.state import State
from bfm_training.mirror import Mirror
from bfm_training.networks.actor import ACTION_SCALE
from bfm_training.networks.symmetric import SymmetricMlp
from bfm_training.networks.tracker import FEATURE_MEAN, FEATURE_STD
from bfm_training.sim.tables import constant

BODY = Layout({"features": FEATURES.size, "gyro": 3, "dq": robot.NUM_JOINTS, "foot_speed": 2})
_BODY = Mirror.join(mirror.STATE_FEATURES, mirror.SPIN, mirror.JOINTS, Mirror.pair(1))
_MEAN = np.r_[FEATURE_MEAN, np.zeros(BODY.size - FEATURES.size)]
_STD = np.r_[FEATURE_STD, np.full(3, 1.2), np.full(robot.NUM_JOINTS, 3.0), 1.0, 1.0]
_BUILD = Mirror.signs(1, 1, 1)
_MEMORY = 0.98  # of the size of a step's changes


def body_of(state: State) -> Tensor:
    return torch.cat([state.features, state.qvel[:, 3:], state.foot_speed], dim=1)


class Dynamics(nn.Module):
    def __init__(self, widths: Sequence[int]) -> None:
        super().__init__()
        inputs = Mirror.join(_BODY, mirror.JOINTS, mirror.JOINTS, _BUILD)
        self.net = SymmetricMlp(inputs, widths, _BODY)
        self.net.enable_bf16()
        self.mean, self.std, self.action_scale = map(constant, (_MEAN, _STD, ACTION_SCALE))
        self.twins = constant(_BODY.source)
        self.usual_change = nn.Buffer(torch.ones(BODY.size))
        self.rollouts = nn.Buffer(torch.zeros(()))

    def forward(self, body: Tensor, held: Tensor, targets: Tensor, build: Tensor) -> Tensor:
        """The change of a body over 20 ms, in which `targets` take over from those `held` (rad).

        `build` is the robot's friction, mass and delay.
        """
        angles = body[:, FEATURES["joint_angles"]]
        pulls = (2 * (each - angles) / self.action_scale for each in (held, targets))
        inputs = torch.cat([(body - self.mean) / self.std, *pulls, build], dim=1)
        return self.usual_change * self.net(inputs.clamp(-8, 8))

    def adapt_scales(self, mean_squares: Tensor) -> None:
        """To the changes that it is asked to learn."""
        symmetric = (mean_squares + mean_squares[self.twins]) / 2
        self.rollouts.add_(1)
        self.usual_change.lerp_(symmetric.sqrt() + 1e-4, (1 / self.rollouts).clamp(min=1 - _MEMORY))
