"""DeepMimic's reward (Peng et al., 2018): exp(-error / tolerance), summed over several errors.

None depends on place or heading, which the real robot does not know.
"""

import torch
from torch import Tensor

from bfm_core import robot
from bfm_core.model.features import FEATURES
from bfm_training.env.robots import Robots
from bfm_training.env.saving import Saveable
from bfm_training.runner.distributed import DistributedContext
from bfm_training.sim.tables import LOWER, TORQUE_LIMIT, UPPER

# Each error's weight and tolerance. The weights sum to 1.
TERMS = {
    "legs": (0.14, 0.15),  # rad
    "upper_body": (0.12, 0.15),  # rad
    "leg_speeds": (0.04, 2.0),  # rad/s
    "feet": (0.16, 0.12),  # m
    "hands": (0.04, 0.15),  # m
    "posture": (0.16, 0.3),  # about rad
    "velocity": (0.12, 0.5),  # m/s
    "spin": (0.04, 1.5),  # rad/s
    "course": (0.10, 0.3),  # m/s and rad/s, low-passed
    "contact": (0.08, 0.5),
}
_TIGHTEST = 0.2  # of the first tolerance: a few lucky rollouts must not flatten a term for good
_ADAPTATION = 0.02  # the share of each rollout in the mean errors


def tracking_errors(error: Tensor, drift: Tensor) -> Tensor:
    """(N, len(TERMS)), from the features less the reference's, and the low-passed velocity's."""

    def size(term: str) -> Tensor:
        return error[:, FEATURES[term]].norm(dim=1)

    joints = error[:, FEATURES["joint_angles"]].abs()
    errors = {
        "legs": joints[:, robot.LEGS].mean(dim=1),
        "upper_body": joints[:, robot.LEGS.stop :].mean(dim=1),
        "leg_speeds": error[:, FEATURES["leg_speeds"]].abs().mean(dim=1),
        "feet": size("feet"),
        "hands": size("hands"),
        "posture": 2.5 * size("height") + 0.5 * (size("gravity") + size("torso_gravity")),
        "velocity": size("linear_velocity"),
        "spin": size("angular_velocity"),
        "course": drift.norm(dim=1),
        "contact": error[:, FEATURES["foot_contact"]].abs().sum(dim=1),
    }
    return torch.stack([errors[name] for name in TERMS], dim=1)


def effort(robots: Robots) -> Tensor:
    """(N,): what the last step cost in jerky targets, torque, joint limits and slipping feet."""
    state, device = robots.state, robots.device
    past_limit = (torch.maximum(LOWER.on(device) - state.q, state.q - UPPER.on(device))).relu()
    slip = (state.foot_speed.clamp(max=1) * (state.sole_heights < 0.004)).sum(dim=1)
    return (
        0.5 * robots.target_change.square().mean(dim=1).clamp(max=0.2)
        + 0.2 * (robots.torque / TORQUE_LIMIT.on(device)).square().mean(dim=1)
        + 0.3 * past_limit.sum(dim=1).clamp(max=0.3)
        + 0.05 * slip
    )


class Tolerances(Saveable):
    """If adaptive, as in KungfuBot (Xie et al., 2025), each follows its mean error downward.

    That keeps a term steepest where the policy now is.
    """

    saved = ("values", "_mean_errors")

    def __init__(self, adaptive: bool, dist: DistributedContext) -> None:
        self._adaptive, self._dist = adaptive, dist
        self._weights, self._first = torch.tensor(list(TERMS.values()), device=dist.device).T
        self.values = self._mean_errors = self._first

    def reward(self, errors: Tensor) -> Tensor:
        """From 0 to 1, for errors (..., len(TERMS))."""
        return (self._weights * (-errors / self.values).exp()).sum(dim=-1)

    def learn(self, errors: Tensor) -> None:
        if self._adaptive:
            recent = self._dist.mean(errors.flatten(0, -2).mean(dim=0))
            self._mean_errors = self._mean_errors.lerp(recent, _ADAPTATION)
            self.values = self._mean_errors.clamp(_TIGHTEST * self._first, self.values)
