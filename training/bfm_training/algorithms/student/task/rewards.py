"""The reward: how well a robot matches its reference, less what that costs its motors."""

from dataclasses import dataclass

from torch import Tensor

from bfm_core import robot
from bfm_core.model.features import FEATURES, SOLE_HEIGHTS
from bfm_training.motion_lib.library import Kind
from bfm_training.sim.tables import LOWER, TORQUE_LIMIT, UPPER, Table

_ANKLES = Table(robot.per_joint(0.0, ankle=1 / 4))  # weights that give their mean

# The weight of each term for a motion, a gait, a pose and a get-up. Each column sums to 1.
_WEIGHTS = {
    "legs": (0.22, 0.10, 0.20, 0.0),
    "upper_body": (0.18, 0.10, 0.18, 0.0),
    "posture": (0.12, 0.10, 0.12, 0.0),
    "velocity": (0.12, 0.06, 0.05, 0.0),
    "steadiness": (0.0, 0.08, 0.0, 0.0),
    "mean_velocity": (0.08, 0.20, 0.10, 0.0),
    "mean_yaw_rate": (0.06, 0.14, 0.05, 0.0),
    "feet": (0.12, 0.10, 0.05, 0.0),
    "contact": (0.10, 0.12, 0.13, 0.0),
    "stillness": (0.0, 0.0, 0.12, 0.0),
    "risen": (0.0, 0.0, 0.0, 1.0),
}
_WEIGHT_TABLE = Table(list(_WEIGHTS.values()))


@dataclass(frozen=True)
class Outcome:
    """What one control step did to a batch of robots."""

    kind: Tensor
    features: Tensor
    reference: Tensor  # the features that were asked for
    drift: Tensor  # (N, 3): the low-passed error in forward, sideways and turning speed
    target_change: Tensor  # rad
    torque: Tensor  # N m
    foot_speed: Tensor  # (N, 2), m/s along the floor


def _near(distance: Tensor, width: float) -> Tensor:
    return (-distance / width).exp()


def reward_terms(outcome: Outcome) -> dict[str, Tensor]:
    """The weighted terms, which sum to the reward: at most 1."""
    matches, weights = _matches(outcome), _WEIGHT_TABLE.on(outcome.kind.device)[:, outcome.kind]
    terms = {name: row * matches[name] for name, row in zip(_WEIGHTS, weights, strict=True)}
    return terms | {name: -cost for name, cost in _costs(outcome).items()}


def _matches(outcome: Outcome) -> dict[str, Tensor]:
    state, error = outcome.features, outcome.features - outcome.reference

    def size(term: str) -> Tensor:
        return error[:, FEATURES[term]].norm(dim=1)

    joints = error[:, FEATURES["joint_angles"]].abs()
    torso_height = state[:, FEATURES["torso_height"]][:, 0]
    torso_upright = -state[:, FEATURES["torso_gravity"]][:, 2]
    return {
        "legs": _near(joints[:, robot.LEGS].mean(dim=1), 0.15),
        "upper_body": _near(joints[:, robot.LEGS.stop :].mean(dim=1), 0.12),
        "posture": _near(
            2.5 * size("height") + 0.5 * (size("gravity") + size("torso_gravity")), 0.3
        ),
        "velocity": _near(size("linear_velocity") + 0.2 * size("angular_velocity"), 0.7),
        "steadiness": _near(size("angular_velocity") + size("torso_angular_velocity"), 2.0),
        "mean_velocity": _near(outcome.drift[:, :2].norm(dim=1), 0.2),
        "mean_yaw_rate": _near(outcome.drift[:, 2].abs(), 0.25),
        "feet": _near(size("feet"), 0.15),
        "contact": 1 - error[:, FEATURES["foot_contact"]].abs().amax(dim=1),
        "stillness": _near(size("torso_angular_velocity") + size("leg_activity"), 1.0),
        "risen": (0.45 * torso_height / 0.8 + 0.15 * torso_upright).clamp(0.0, 0.6),
    }


def _costs(outcome: Outcome) -> dict[str, Tensor]:
    angles, device = outcome.features[:, FEATURES["joint_angles"]], outcome.kind.device
    past_limit = (LOWER.on(device) - angles).maximum(angles - UPPER.on(device)) + 0.02
    planted = outcome.features[:, SOLE_HEIGHTS] < 0.004
    ankle_heat = (outcome.torque / 8.0).square() @ _ANKLES.on(device)
    return {
        "action_rate": 0.5 * outcome.target_change.square().mean(dim=1).clamp(max=0.3),
        "torque": 0.3 * (outcome.torque / TORQUE_LIMIT.on(device)).square().mean(dim=1),
        "ankle_heat": 0.03 * ankle_heat.clamp(max=3.0) * (outcome.kind == Kind.POSE),
        "joint_limits": 0.3 * past_limit.clamp(min=0.0).sum(dim=1).clamp(max=0.3),
        "slip": 0.08 * (outcome.foot_speed.clamp(max=1.0) * planted).sum(dim=1),
    }
