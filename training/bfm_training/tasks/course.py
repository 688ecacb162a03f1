"""An obstacle course: lanes of stairs, kerbs, ramps and rubble, side by side along y."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from bfm_core.world import Shape, World, ramps, rubble, staircase

WIDTH, APART = 5.0, 6.0  # m, of the lanes
_STEPS, _LANDING = 5, 1.0  # m, as in a `staircase`
_RAMP = 1.6  # m

Lane = tuple[tuple[Shape, ...], list[float]]  # its shapes from x = 0 on, and the x of each start


def _stairs(rise: float, tread: float, steps: int, y: float) -> Lane:
    top = (steps - 1) * tread + _LANDING / 2
    return staircase(rise, tread, steps, (0.0, y), WIDTH), [-0.55, top]


def _kerb(rise: float, depth: float, y: float) -> Lane:
    return staircase(rise, 0.0, 1, (0.0, y), WIDTH, depth), [-0.55]


def _ramps(angle: float, y: float) -> Lane:
    return ramps(angle, y, WIDTH, _RAMP), [-0.55, _RAMP + _LANDING / 2]


def _rubble(height: float, size: float, y: float) -> Lane:
    return rubble(height, size, np.random.default_rng(round(y)), y), [-0.55]


_GENTLE: list[Callable[[float], Lane]] = [
    *(partial(_kerb, *size) for size in ((0.04, 0.8), (0.08, 0.3), (0.13, 0.45), (0.18, 0.6))),
    *(partial(_ramps, math.radians(degrees)) for degrees in (9, 16)),
    *(partial(_rubble, 0.06, size) for size in (0.45, 0.25)),
]
_RISES, _TREADS = np.linspace(0.05, 0.19, 20).tolist(), (0.33, 0.27, 0.37, 0.3, 0.25) * 4
_ALL = _GENTLE + [partial(_stairs, *step, _STEPS) for step in zip(_RISES, _TREADS, strict=True)]
_LANES = {APART * index: lane(APART * index) for index, lane in enumerate(_ALL)}

LEVEL_GROUND = -40.0  # m along x; no episode that starts here reaches the course
COURSE = World(
    terrain=tuple(shape for shapes, _ in _LANES.values() for shape in shapes),
    spawns=tuple((x, y, 0.0) for y, (_, starts) in _LANES.items() for x in starts),
)
