"""Generated references that move from one set of targets to the next. Capture has few of them."""

from dataclasses import dataclass

import numpy as np

from bfm_core import robot, rotations
from bfm_core.arrays import Array
from bfm_core.generative.inpainting.points import (
    BODIES,
    HEAD,
    LEFT_FOOT,
    LEFT_HAND,
    PELVIS,
    RIGHT_HAND,
    body_points,
)
from bfm_core.robot.colliders import grounded
from bfm_core.robot.kinematics import BODY_NAMES, FEET, forward_kinematics
from bfm_training.motion_lib import upper_body
from bfm_training.motion_lib.variety import one_leg_stands

_BOTH_HANDS = [LEFT_HAND, RIGHT_HAND]
_SHOULDERS = [BODY_NAMES.index(f"{side}_shoulder_roll_link") for side in ("left", "right")]
_ARM_LENGTH = 0.4  # m from the shoulder to the wrist
_WORST_MISS = 0.3  # m; targets that contradict each other teach the best compromise
_LOW_SHARE = 0.3  # of the targets, which need a squat
_STOPS = 4  # in each reference, after its start
_STAND = robot.stand_qpos()
# How often each set of bodies is given. The network is symmetric, so one side stands for both.
_SETS = {
    (LEFT_HAND,): 0.25,
    (RIGHT_HAND,): 0.12,
    (LEFT_HAND, RIGHT_HAND): 0.22,
    (HEAD, LEFT_HAND, RIGHT_HAND): 0.18,
    (PELVIS, LEFT_HAND, RIGHT_HAND): 0.04,
    (HEAD, PELVIS, LEFT_HAND, RIGHT_HAND): 0.03,
    (HEAD, LEFT_HAND): 0.04,
    (PELVIS, LEFT_HAND): 0.03,
    (HEAD,): 0.03,
    (PELVIS,): 0.02,
    (): 0.04,
}


@dataclass(frozen=True)
class Stops:
    """Poses (N, 36), the targets (N, 6, 3) that they answer, and which of those are given."""

    qpos: Array
    targets: Array
    shown: Array  # (N, 6, 3)

    def __getitem__(self, rows: Array | slice) -> "Stops":
        return Stops(self.qpos[rows], self.targets[rows], self.shown[rows])


@dataclass(frozen=True)
class Script(Stops):
    """One row a frame. Each frame is on its way to, or holds, the stop of the frame `due`."""

    due: Array


def reaches(count: int, rng: np.random.Generator) -> list[Script]:
    stops = _random_stops(count * _STOPS, rng)
    heights = stops.qpos[:, 2] + rng.normal(0, 0.12, len(stops.qpos))
    order = np.argsort(heights)  # so that most moves are of the arms, and not whole squats
    scripts = []
    for start in rng.integers(len(order) - _STOPS + 1, size=count):
        chosen = stops[order[start : start + _STOPS]]
        first = _standing() if rng.random() < 0.5 else stops[rng.integers(len(order), size=1)]
        scripts.append(_script(_joined(first, chosen), rng, FEET))
    return scripts


def foot_lifts(count: int, rng: np.random.Generator) -> list[Script]:
    """The left foot goes up to a target, and down again."""
    scripts = []
    for pose in one_leg_stands(count, rng):
        qpos = np.stack([_STAND, pose, _STAND])
        shown = np.zeros((3, len(BODIES), 3), bool)
        shown[:, LEFT_FOOT] = [[rng.random() < 0.7] * 2 + [True]]
        scripts.append(_script(Stops(qpos, body_points(qpos), shown), rng, FEET[1:]))
    return scripts


def _standing() -> Stops:
    return Stops(_STAND[None], body_points(_STAND[None]), np.zeros((1, len(BODIES), 3), bool))


def _joined(*parts: Stops) -> Stops:
    return Stops(*(np.concatenate(rows) for rows in zip(*map(_fields, parts), strict=True)))


def _fields(stops: Stops) -> tuple[Array, ...]:
    return stops.qpos, stops.targets, stops.shown


def _random_stops(count: int, rng: np.random.Generator) -> Stops:
    tries = 3 * count // 2 + 16
    targets, shown = _random_targets(tries, rng), _random_masks(tries, rng)
    level = shown[:, LEFT_HAND, 2] & ~shown[:, LEFT_HAND, 0] & (rng.random(tries) < 0.7)
    targets[level, RIGHT_HAND, 2] = targets[level, LEFT_HAND, 2]
    qpos = upper_body.planted(upper_body.least_effort(targets, shown))
    misses = np.linalg.norm((body_points(qpos) - targets) * shown, axis=-1).max(axis=1)
    sound = (misses < _WORST_MISS) & ~upper_body.collides(qpos)
    return Stops(qpos, targets, shown)[sound]


def _random_masks(count: int, rng: np.random.Generator) -> Array:
    sets = np.array([np.isin(range(len(BODIES)), bodies) for bodies in _SETS])
    given = sets[rng.choice(len(sets), count, p=list(_SETS.values()))]
    # A few leave a point's height free, and more leave it free along the floor.
    axes = np.array([[1, 1, 1], [0, 0, 1], [1, 1, 0]], bool)
    kinds = rng.choice(3, (count, len(BODIES)), p=[0.78, 0.18, 0.04])
    alike = rng.random(count) < 0.8
    kinds[alike, RIGHT_HAND] = kinds[alike, LEFT_HAND]
    kinds[:, PELVIS] = 1  # it is the origin
    return given[..., None] & axes[kinds]


def _random_targets(count: int, rng: np.random.Generator) -> Array:
    """Around the shoulders of a random trunk. Some hands are of another trunk, so out of reach."""
    low = rng.random(count) < _LOW_SHARE
    deepest = _STAND[2] - upper_body.LOWEST_PELVIS
    crouch = np.maximum(rng.uniform(np.where(low, 0.08, -0.4), deepest), 0)
    pitch = upper_body.SQUAT_LEAN * crouch + rng.uniform(-0.1, 0.5, count) * rng.random(count)
    joints = np.tile(robot.STAND_POSE, (count, 1))
    waist = rng.uniform([-0.8, -0.25, -0.2], [0.8, 0.25, 0.35], (count, 3))
    joints[:, robot.WAIST] = waist * rng.random((count, 1))
    trunks = upper_body.posed(_STAND[2] - crouch, np.clip(pitch, *upper_body.PITCHES), joints)
    directions = rng.normal(size=(count, 2, 3)) + np.array([[0.5, 0.4, -0.1], [0.5, -0.4, -0.1]])
    directions[low, :, 2] -= 1.8
    directions /= np.linalg.norm(directions, axis=-1, keepdims=True)
    hands = forward_kinematics(trunks).positions[:, _SHOULDERS]
    hands += _ARM_LENGTH * rng.uniform(0.12, 1.5, (count, 2, 1)) ** (1 / 3) * directions
    strays = rng.random((count, 2, 1)) < 0.12
    targets = body_points(trunks) + rng.normal(0, 0.01, (count, len(BODIES), 3))
    targets[:, _BOTH_HANDS] = np.where(strays, np.roll(hands, 1, axis=0), hands)
    return targets


def _script(stops: Stops, rng: np.random.Generator, support: list[int]) -> Script:
    """Moves with the least jerk from each stop to the next, and waits there a while."""
    change = np.abs(np.diff(stops.qpos, axis=0))
    effort = np.maximum(change[:, 7 + robot.LEGS.stop :].max(axis=1), change[:, 7:19].max(axis=1))
    moves = np.minimum(0.3 + effort * rng.uniform(0.3, 1.0, len(effort)), 2.0)
    holds = rng.uniform(0.1, 1.0, len(effort))
    stage, due = [0.0] * 3, [0] * 3  # the whole part is the stop that was left
    for index, seconds in enumerate(zip(moves, holds, strict=True)):
        moving, holding = (round(each * robot.CONTROL_RATE) for each in seconds)
        time = np.linspace(0, 1, moving + 1)[1:]
        due += [len(stage) + moving - 1] * (moving + holding)
        stage += [*(index + time**3 * (10 - 15 * time + 6 * time**2)), *[index + 1] * holding]

    def between(rows: Array) -> Array:
        left = np.minimum(np.array(stage, int), len(rows) - 2)
        share = (stage - left).reshape(-1, *[1] * (rows.ndim - 1))
        return rows[left] + share * (rows[left + 1] - rows[left])

    qpos = between(stops.qpos)
    qpos[:, 3:7] = rotations.normalize(qpos[:, 3:7])
    qpos[:, :2] -= forward_kinematics(qpos).positions[:, support, :2].mean(axis=1)
    qpos = grounded(qpos)
    misses = between((stops.targets - body_points(stops.qpos)) * stops.shown)
    shown = stops.shown[np.round(np.array(stage)[due]).astype(int)]
    return Script(qpos, body_points(qpos) + misses, shown, np.array(due))
