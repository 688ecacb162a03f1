"""Finds the walls in a view, so that they are neither taken for things nor for parts of them."""

from typing import NamedTuple

import numpy as np

from bfm_core.arrays import Array
from bfm_perception.views import View

_MOST_WALLS, _LEAST_COLUMNS, _LOWEST = 3, 10, 0.08  # and m above the floor
# m of a wall that leaves the image at the top and at a side, at the top only, or not at the top
_SHORTEST_CUT, _SHORTEST_TALL, _SHORTEST_LOW = 0.2, 0.95, 2.2


class Wall(NamedTuple):
    """An upright plane, seen from above."""

    place: Array
    normal: Array


def walls_in(view: View) -> list[Wall]:
    """Long straight lines through the topmost point of each column of the image."""
    points, is_valid = view.points(np.s_[:: view.stride, :: view.stride])
    rows, columns = is_valid.argmax(axis=0), np.arange(is_valid.shape[1])
    tops, is_cut = points[rows, columns], rows == 0
    is_open = is_valid[rows, columns] & (tops[:, 2] > _LOWEST)
    thickness, walls = _thickness(tops, view), []
    for _ in range(_MOST_WALLS):
        ends = tops[is_open, :2]
        if len(ends) < _LEAST_COLUMNS:
            break
        span = _LEAST_COLUMNS - 1
        normals = (ends[span:] - ends[:-span])[:, ::-1] * [1, -1]
        normals /= np.linalg.norm(normals, axis=1, keepdims=True) + 1e-9
        offsets = np.abs(tops[:, :2] @ normals.T - (ends[span:] * normals).sum(axis=1))
        near = is_open[:, None] & (offsets < thickness[:, None])
        on_line = near[:, near.sum(axis=0).argmax()]
        if on_line.sum() < _LEAST_COLUMNS:
            break
        is_open &= ~on_line
        spreads, axes = np.linalg.eigh(np.cov(tops[on_line, :2].T))
        shortest = _SHORTEST_CUT if on_line[:2].any() or on_line[-2:].any() else _SHORTEST_TALL
        shortest = shortest if is_cut[on_line].mean() > 0.5 else _SHORTEST_LOW
        if 12 * spreads[1] > shortest**2:
            walls.append(Wall(tops[on_line, :2].mean(axis=0), axes[:, 0]))
    return walls


def on_walls(points: Array, walls: list[Wall], view: View) -> Array:
    found, thickness = np.zeros(points.shape[:-1], bool), _thickness(points, view)
    for wall in walls:
        found |= np.abs((points[..., :2] - wall.place) @ wall.normal) < thickness
    return found


def _thickness(points: Array, view: View) -> Array:
    return 0.035 + 0.005 * ((points - view.frame[0]) ** 2).sum(axis=-1)
