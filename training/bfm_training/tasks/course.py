"""An obstacle course: lanes of stairs, kerbs, ramps and rubble, side by side along y."""

import math
from collections.abc import Callable
from functools import partial
from itertools import product

import numpy as np

from bfm_core.world import Shape, World, staircase

WIDTH, APART = 5.0, 6.0  # m, of the lanes
_STEPS, _LANDING = 5, 1.0  # m, as in a `staircase`
_RAMP, _SLAB = 1.6, 0.2  # m: its run, and its thickness
_STONE = 0.45  # m

Lane = tuple[tuple[Shape, ...], list[float]]  # its shapes from x = 0 on, and the x of each start


def _stairs(rise: float, tread: float, steps: int, y: float) -> Lane:
    top = (steps - 1) * tread + _LANDING / 2
    return staircase(rise, tread, steps, (0.0, y), WIDTH), [-0.9, -0.55, top - 0.1]


def _ramps(angle: float, y: float) -> Lane:
    """Up, over a landing, and down."""
    height, middle = _RAMP * math.tan(angle), _RAMP + _LANDING / 2
    size, sunk = (math.hypot(_RAMP, height), WIDTH, _SLAB), _SLAB / 2
    offset, z = (_RAMP + _LANDING) / 2 - sunk * math.sin(angle), height / 2 - sunk * math.cos(angle)
    slopes = (
        Shape(f"ramp_{y:.0f}_{name}", size, (middle + side * offset, y, z), (0, side * angle, 0))
        for name, side in (("up", -1), ("down", 1))
    )
    landing = Shape(f"landing_{y:.0f}", (_LANDING, WIDTH, _SLAB), (middle, y, height - sunk))
    return (*slopes, landing), [-0.55, middle]


def _rubble(height: float, y: float) -> Lane:
    rng, stones = np.random.default_rng(round(y)), list[Shape]()
    for row, column in product(range(6), range(-2, 3)):
        x, left = 1.3 * _STONE * (np.array([row + 0.5, column]) + rng.uniform(-0.3, 0.3, 2))
        centre = x, y + left, height * rng.uniform(0.3, 1) - _SLAB / 2
        rpy = 0.0, 0.0, rng.uniform(0, math.pi)
        stones.append(Shape(f"stone_{y:.0f}_{len(stones)}", (_STONE, _STONE, _SLAB), centre, rpy))
    return tuple(stones), [-0.55, -0.9]


# What a robot can feel its way over comes first.
_GENTLE: list[Callable[[float], Lane]] = [
    *(partial(_stairs, rise, 0.0, 1) for rise in (0.04, 0.065, 0.085)),
    *(partial(_ramps, math.radians(degrees)) for degrees in (9, 16)),
    partial(_rubble, 0.055),
]
_RISES, _TREADS = np.linspace(0.05, 0.19, 12).tolist(), (0.26, 0.33, 0.29, 0.36) * 3
_ALL = _GENTLE + [partial(_stairs, *step, _STEPS) for step in zip(_RISES, _TREADS, strict=True)]
_LANES = {APART * index: lane(APART * index) for index, lane in enumerate(_ALL)}

GENTLE_UP_TO = APART * (len(_GENTLE) - 0.5)  # m along y
LEVEL_GROUND = -40.0  # m along x; no episode that starts here reaches the course
COURSE = World(
    terrain=tuple(shape for shapes, _ in _LANES.values() for shape in shapes),
    spawns=tuple((x, y, 0.0) for y, (_, starts) in _LANES.items() for x in starts),
)
