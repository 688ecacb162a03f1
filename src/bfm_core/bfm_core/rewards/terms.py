"""The terms of reward expressions. Each pays 1 on its target and falls off toward 0."""

from collections.abc import Callable

import numpy as np

from bfm_core.arrays import Array
from bfm_core.errors import InputError
from bfm_core.rewards.measures import Measures
from bfm_core.rewards.reward import Reward, bell
from bfm_core.robot.joint_names import joint_index


def _near(values: Array, target: float, half_width: float) -> Array:
    return bell(values, target, target, half_width, 0.5)


def _each_near(quantity: str, targets: dict[int, float | None], half_width: float) -> Reward:
    """Every column of a quantity that has a target is near it."""
    given = {column: target for column, target in targets.items() if target is not None}
    if not given:
        raise InputError("it needs at least one value")

    def score(states: Measures) -> Array:
        errors = getattr(states, quantity)[:, list(given)] - list(given.values())
        return _near(np.linalg.norm(errors, axis=1), 0, half_width)

    return Reward(score)


def move(vx: float = 0.0, vy: float = 0.0, yaw_rate: float = 0.0) -> Reward:
    """Goes forward and left (m/s) and turns left (rad/s)."""

    def score(states: Measures) -> Array:
        error = np.linalg.norm(states.heading_velocity - [vx, vy], axis=1)
        # Wide, because the torso swings with every step.
        turning = _near(states.torso_gyro[:, 2], yaw_rate, 0.8 + 0.1 * abs(yaw_rate))
        return _near(error, 0, 0.25 + 0.1 * np.hypot(vx, vy)) * turning

    return Reward(score)


def still() -> Reward:
    """Keeps the upper body at rest."""

    def score(states: Measures) -> Array:
        speed = np.linalg.norm(states.velocity, axis=1)
        return _near(speed, 0, 0.1) * _near(np.linalg.norm(states.torso_gyro, axis=1), 0, 0.4)

    return Reward(score)


def upright() -> Reward:
    """Keeps the torso vertical."""
    return Reward(lambda states: _near(np.arccos(np.clip(states.torso_up[:, 2], -1, 1)), 0, 0.3))


def height(pelvis: float) -> Reward:
    """Holds the pelvis at a height in metres."""
    return Reward(lambda states: _near(states.height, pelvis, 0.07))


def hands(left: float | None = None, right: float | None = None) -> Reward:
    """Holds either wrist, or both, at a height in metres."""
    return _each_near("wrists", {0: left, 1: right}, 0.12)


def feet(left: float | None = None, right: float | None = None) -> Reward:
    """Holds either sole, or both, at a height in metres."""
    return _each_near("soles", {0: left, 1: right}, 0.06)


def knees(left: float | None = None, right: float | None = None) -> Reward:
    """Holds either knee, or both, at a height in metres. One that kneels is at about 0.05."""
    return _each_near("knees", {0: left, 1: right}, 0.08)


def lean(forward: float = 0.0, left: float = 0.0) -> Reward:
    """Tilts the torso from the vertical, by so many radians."""

    def score(states: Measures) -> Array:
        return _near(np.linalg.norm(states.torso_lean - [forward, left], axis=1), 0, 0.2)

    return Reward(score)


def airborne() -> Reward:
    """Has both feet off the floor."""
    return Reward(lambda states: np.clip(states.soles.min(axis=1) / 0.02 - 0.25, 0, 1))


def joints(**angles: float) -> Reward:
    """Holds named joints at angles in radians."""
    return _each_near("joints", {joint_index(name): angles[name] for name in angles}, 0.35)


TERMS: dict[str, Callable[..., Reward]] = {
    "move": move,
    "still": still,
    "upright": upright,
    "height": height,
    "hands": hands,
    "feet": feet,
    "knees": knees,
    "lean": lean,
    "airborne": airborne,
    "joints": joints,
}
