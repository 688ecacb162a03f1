"""Scenes with something in the robot's way."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from bfm_core.arrays import Array
from bfm_sim.scene import Scene

# Each one's boxes, as ranges in m: beyond its near edge, to the left, and above the floor.
_LEGS = [((x, x + 0.04), (y, y + 0.04), (0, 0.7)) for x in (0.03, 0.7) for y in (-0.6, 0.56)]
OBSTACLES: dict[str, Sequence[ArrayLike]] = {
    "wall": [((0, 0.1), (-3, 3), (0, 2))],
    "table": [((0, 0.8), (-0.65, 0.65), (0.7, 0.74)), *_LEGS],
    "bench": [((0, 0.4), (-0.7, 0.7), (0, 0.42))],
    "kerb": [((0, 1.5), (-2, 2), (0, 0.08))],
    "stairs": [((0.3 * i, 2), (-1, 1), (0, 0.15 * (i + 1))) for i in range(3)],
    "high step": [((0, 1.5), (-2, 2), (0, 0.26))],
    "pole": [((0, 0.06), (-0.03, 0.03), (0, 1.8))],
}
CLIMBABLE, DROP_OFF = ("kerb", "stairs"), "drop-off"  # a foot may touch those
_DEPTHS = (0.1, 0.18, 0.8, 30.0)  # m; from the last, no depth comes back


def scene_with(hazard: str, place: Array, rng: np.random.Generator, folder: Path) -> Scene:
    """Its near edge passes through a place (x, y), up to 30 degrees askew."""
    angle = math.degrees(math.atan2(place[1], place[0])) + rng.uniform(-30, 30)
    boxes = np.array(OBSTACLES.get(hazard, [((-12, 0), (-8, 8), (-1, 0))]))
    geoms = "".join(
        f'<geom type="box" pos="{_text(np.mean(box, 1))}" size="{_text(np.ptp(box, 1) / 2)}"/>'
        for box in boxes
    )
    floor = -rng.choice(_DEPTHS) if hazard == DROP_OFF else 0.0
    (file := folder / "hazard.xml").write_text(
        f'<mujoco><worldbody><geom type="plane" size="0 0 1" pos="0 0 {floor}"/>'
        f'<body name="{hazard}" pos="{_text(place)} 0" euler="0 0 {angle}">{geoms}</body>'
        "</worldbody></mujoco>"
    )
    return Scene(str(file))


def _text(numbers: Array) -> str:
    return " ".join(f"{number:.4f}" for number in numbers)
