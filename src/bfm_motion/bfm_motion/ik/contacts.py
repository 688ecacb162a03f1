"""Distances between the robot's colliders."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from bfm_core.arrays import Array
from bfm_core.robot.colliders import COLLIDERS, RADII, SELF_COLLISION_PAIRS
from bfm_core.robot.kinematics import BODY_NAMES

COLLIDER_NAMES = [collider.name for collider in COLLIDERS]
COLLIDER_BODIES = np.array([BODY_NAMES.index(collider.body) for collider in COLLIDERS])

# A reference keeps an arm out of the far leg too, though the simulation spares itself those pairs.
_ACROSS = [
    (f"{side}_{arm}", f"{other}_thigh")
    for (side, other), arm in product([("left", "right"), ("right", "left")], ["forearm", "hand"])
]
_PAIRS = np.array(
    [[COLLIDER_NAMES.index(name) for name in pair] for pair in [*SELF_COLLISION_PAIRS, *_ACROSS]]
)
_HALF_LENGTHS = np.array([np.linalg.norm(np.subtract(c.end, c.start)) / 2 for c in COLLIDERS])


@dataclass(frozen=True)
class Overlaps:
    """K pairs of capsules that are too close. Moving `bodies[:, 0]` along `normals` parts them."""

    frames: Array
    bodies: Array
    points: Array
    normals: Array
    depths: Array


def self_overlaps(ends: Array, margin: float = 0.0) -> Overlaps:
    """The pairs closer than `margin` (m), for capsule ends (T, colliders, 2, 3)."""
    centres = (ends[:, :, 0] + ends[:, :, 1]) / 2
    apart = centres[:, _PAIRS[:, 0]] - centres[:, _PAIRS[:, 1]]
    reach = (RADII + _HALF_LENGTHS)[_PAIRS].sum(axis=1) + margin
    frames, near = np.nonzero(_dot(apart, apart) < reach**2)
    pairs = _PAIRS[near]
    first, second = _closest_points(ends[frames, pairs[:, 0]], ends[frames, pairs[:, 1]])
    distances = np.linalg.norm(first - second, axis=1)
    depths = RADII[pairs].sum(axis=1) + margin - distances
    hit = depths > 0
    normals = (first - second)[hit] / np.maximum(distances[hit, None], 1e-9)
    return Overlaps(frames[hit], COLLIDER_BODIES[pairs[hit]], first[hit], normals, depths[hit])


def _closest_points(first: Array, second: Array) -> tuple[Array, Array]:
    """The closest points of two sets of segments, each (K, 2, 3)."""
    u, v = first[:, 1] - first[:, 0], second[:, 1] - second[:, 0]
    offset = first[:, 0] - second[:, 0]
    uu, vv, uv = _dot(u, u) + 1e-12, _dot(v, v) + 1e-12, _dot(u, v)
    uo, vo = _dot(u, offset), _dot(v, offset)
    along_first = np.clip((uv * vo - uo * vv) / (uu * vv - uv * uv + 1e-12), 0, 1)
    along_second = np.clip((uv * along_first + vo) / vv, 0, 1)
    along_first = np.clip((uv * along_second - uo) / uu, 0, 1)
    return first[:, 0] + along_first[:, None] * u, second[:, 0] + along_second[:, None] * v


def _dot(first: Array, second: Array) -> Array:
    return np.einsum("...i,...i->...", first, second)
