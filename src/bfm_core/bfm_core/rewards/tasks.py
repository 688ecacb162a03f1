"""The reward tasks of the BFM-Zero benchmark, by name. Each pays from 0 to 1."""

import re
from collections.abc import Callable

import numpy as np

from bfm_core.arrays import Array
from bfm_core.errors import InputError
from bfm_core.rewards.measures import Measures
from bfm_core.rewards.reward import Reward, bell, ramp

_ARM_PAIRS = ("l-l", "l-m", "m-l", "m-m")
_ARM_WALKS = ("0-0.7", "90-0.7", "180-0.4", "-90-0.7")
FLOOR_TASKS = ("crouch-0", "crouch-0.25", "sitonground")
TASK_NAMES = (
    "move-ego-0-0",
    "move-ego-low0.5-0-0",
    "move-ego-0-0.7",
    *(f"move-ego-{degrees}-0.3" for degrees in (0, 90, 180, -90)),
    *(f"rotate-z-{rate}-0.5" for rate in (5, -5)),
    *(f"raisearms-{arms}" for arms in _ARM_PAIRS),
    *(f"move-arms-{walk}-{arms}" for arms in _ARM_PAIRS for walk in _ARM_WALKS),
    *(f"spin-arms-{rate}-{arms}" for arms in _ARM_PAIRS[:3] for rate in (5, -5)),
    *FLOOR_TASKS,
)

_STANDING_HEIGHT = 0.5  # m: any pelvis above this stands
_STANDSTILL = 0.01  # m/s
_WRIST_BANDS = {"l": (0.6, 0.8, 0.2), "m": (1.0, np.inf, 0.1)}  # from, to and margin, in m


def _positive(value: float, meaning: str) -> float:
    if value <= 0:
        raise InputError(f"the task's {meaning} must not be zero")
    return value


def _near_zero(vectors: Array, margin: float) -> Array:
    return bell(vectors, 0, 0, margin, 0.1).mean(axis=1)


def _above(height: float) -> Reward:
    margin = _positive(height, "height")
    return Reward(lambda states: ramp(states.height, height, np.inf, margin, 0.01))


def _at_height(height: float) -> Reward:
    margin = _positive(height, "height") / 2
    return Reward(lambda states: ramp(states.height, 0.95 * height, 1.05 * height, margin, 0.01))


def _upright() -> Reward:
    def score(states: Measures) -> Array:
        return ramp(np.sum((states.torso_up - [0.073, 0, 1]) ** 2, axis=1), 0, 0.1, 3)

    return Reward(score)


def _still(axes: int, margin: float) -> Reward:
    def score(states: Measures) -> Array:
        return _near_zero(states.velocity[:, :axes], margin) * _near_zero(states.torso_gyro, 0.1)

    return Reward(score)


def _arms(left: str, right: str) -> Reward:
    def score(states: Measures) -> Array:
        left_arm = ramp(states.wrists[:, 0], *_WRIST_BANDS[left])
        right_arm = ramp(states.wrists[:, 1], *_WRIST_BANDS[right])
        return (1 + 4 * left_arm) * (1 + 4 * right_arm) / 25

    return Reward(score)


def _travel(degrees: float, speed: float) -> Reward:
    if speed <= _STANDSTILL:
        return _still(2, 0.2)
    direction = np.array([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])

    def score(states: Measures) -> Array:
        actual = np.linalg.norm(states.heading_velocity, axis=1)
        pace = bell(actual, 0.9 * speed, 1.1 * speed, speed / 2, 0.5)
        cosine = states.heading_velocity @ direction / (actual + 1e-6)
        return (1 + 5 * pace) / 6 * (1 + cosine) / 2

    return Reward(score)


def _move(degrees: float, speed: float) -> Reward:
    return _above(_STANDING_HEIGHT) * _upright() * _travel(degrees, speed)


def _move_low(height: float, degrees: float, speed: float) -> Reward:
    return _at_height(height) * _upright() * _travel(degrees, speed)


def _move_with_arms(degrees: float, speed: float, left: str, right: str) -> Reward:
    return _move(degrees, speed) * _arms(left, right)


def _rotate(rate: float, height: float) -> Reward:
    wanted = _positive(abs(rate), "rate of turn")

    def score(states: Measures) -> Array:
        turning = ramp(np.sign(rate) * states.torso_gyro[:, 2], wanted, wanted + 5, wanted / 2)
        return turning * ramp(states.pelvis_up, 0.9, np.inf, 0.9)

    return _above(height) * Reward(score)


def _spin_with_arms(rate: float, left: str, right: str) -> Reward:
    return _rotate(rate, _STANDING_HEIGHT) * _arms(left, right)


def _raise_arms(left: str, right: str) -> Reward:
    return _above(_STANDING_HEIGHT) * _upright() * _still(3, 0.2) * _arms(left, right)


def _near_floor(height: float, knee_band: tuple[float, float, float]) -> Reward:
    def score(states: Measures) -> Array:
        knees = ramp(states.knees, *knee_band).prod(axis=1)
        return ramp(states.height, height, height + 0.1, 0.7) * (1 + 2 * knees) / 3

    return _upright() * _still(3, 0.5) * Reward(score)


_SIZE, _SIGNED, _ARMS = r"(\d{1,3}(?:\.\d{0,6})?)", r"(-?\d{1,3}(?:\.\d{0,6})?)", "([lm])-([lm])"
_FAMILIES: dict[str, Callable[..., Reward]] = {
    f"move-ego-{_SIGNED}-{_SIZE}": _move,
    f"move-ego-low{_SIZE}-{_SIGNED}-{_SIZE}": _move_low,
    f"move-arms-{_SIGNED}-{_SIZE}-{_ARMS}": _move_with_arms,
    f"rotate-z-{_SIGNED}-{_SIZE}": _rotate,
    f"spin-arms-{_SIGNED}-{_ARMS}": _spin_with_arms,
    f"raisearms-{_ARMS}": _raise_arms,
    f"crouch-{_SIZE}": lambda height: _near_floor(height, (0.2, 1.0, 0.1)),
    "sitonground": lambda: _near_floor(0.0, (0.0, 0.1, 0.7)),
}


def find_task(name: str) -> Reward | None:
    """The task of that name. Any numbers may stand in a name, not only those of TASK_NAMES."""
    for pattern, build in _FAMILIES.items():
        if match := re.fullmatch(pattern, name.lower()):
            return build(*(part if part.isalpha() else float(part) for part in match.groups()))
    return None
