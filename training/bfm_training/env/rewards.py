"""The reward: how well a robot matches its reference, less what that costs its motors."""

from dataclasses import dataclass

import numpy as np

from bfm_core import robot
from bfm_core.arrays import Array
from bfm_core.model.features import FEATURES
from bfm_training.references.library import Kind

_ANKLES = robot.per_joint(0.0, ankle=1.0) > 0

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


@dataclass(frozen=True)
class Outcome:
    """What one control step did to a batch of robots."""

    kind: Array
    features: Array
    reference: Array  # the features that were asked for
    drift: Array  # (N, 3): the low-passed error in forward, sideways and turning speed
    target_change: Array  # rad
    torque: Array  # N m
    foot_speed: Array  # (N, 2), m/s along the floor


def _near(distance: Array, width: float) -> Array:
    return np.exp(-distance / width)


def reward_terms(outcome: Outcome) -> dict[str, Array]:
    """The weighted terms, which sum to the reward: at most 1."""
    matches = _matches(outcome)
    terms = {name: np.array(row)[outcome.kind] * matches[name] for name, row in _WEIGHTS.items()}
    return terms | {name: -cost for name, cost in _costs(outcome).items()}


def _matches(outcome: Outcome) -> dict[str, Array]:
    state, error = outcome.features, outcome.features - outcome.reference

    def size(term: str) -> Array:
        return np.linalg.norm(error[:, FEATURES[term]], axis=1)

    joints = np.abs(error[:, FEATURES["joint_angles"]])
    torso_height = state[:, FEATURES["torso_height"]][:, 0]
    torso_upright = -state[:, FEATURES["torso_gravity"]][:, 2]
    return {
        "legs": _near(joints[:, robot.LEGS].mean(axis=1), 0.15),
        "upper_body": _near(joints[:, robot.LEGS.stop :].mean(axis=1), 0.12),
        "posture": _near(
            2.5 * size("height") + 0.5 * (size("gravity") + size("torso_gravity")), 0.3
        ),
        "velocity": _near(size("linear_velocity") + 0.2 * size("angular_velocity"), 0.7),
        "steadiness": _near(size("angular_velocity") + size("torso_angular_velocity"), 2.0),
        "mean_velocity": _near(np.linalg.norm(outcome.drift[:, :2], axis=1), 0.2),
        "mean_yaw_rate": _near(np.abs(outcome.drift[:, 2]), 0.25),
        "feet": _near(size("feet"), 0.15),
        "contact": 1 - np.abs(error[:, FEATURES["foot_contact"]]).max(axis=1),
        "stillness": _near(size("torso_angular_velocity") + size("leg_activity"), 1.0),
        "risen": np.clip(0.45 * torso_height / 0.8 + 0.15 * torso_upright, 0.0, 0.6),
    }


def _costs(outcome: Outcome) -> dict[str, Array]:
    angles = outcome.features[:, FEATURES["joint_angles"]]
    past_limit = np.maximum(np.maximum(robot.LOWER - angles, angles - robot.UPPER) + 0.02, 0.0)
    planted = outcome.features[:, FEATURES["feet"]][:, [2, 5]] < 0.004
    ankle_heat = np.mean((outcome.torque[:, _ANKLES] / 8.0) ** 2, axis=1)
    return {
        "action_rate": 0.5 * np.minimum(np.mean(outcome.target_change**2, axis=1), 0.3),
        "torque": 0.3 * np.mean((outcome.torque / robot.TORQUE_LIMIT) ** 2, axis=1),
        "ankle_heat": 0.03 * np.minimum(ankle_heat, 3.0) * (outcome.kind == Kind.POSE),
        "joint_limits": 0.3 * np.minimum(past_limit.sum(axis=1), 0.3),
        "slip": 0.08 * (np.minimum(outcome.foot_speed, 1.0) * planted).sum(axis=1),
    }
