"""Finds open doorways on the obstacle map: a gap of seen floor in a straight wall."""

from itertools import pairwise, product
from typing import NamedTuple

import numpy as np

from bfm_core.arrays import Array
from bfm_core.surroundings import FREE, OCCUPIED, OccupancyMap

WIDTHS = (0.75, 2.6)  # m
_SHORTEST_WALL, _THICKNESS, _HOLE = 0.7, 0.1, 0.25  # m on each side; off its line; left unseen
_THICK, _PASSAGE = (0.4, 0.7), 1.4  # m off the wall's line that are clear, at a jamb and between
_MOST_WALLS, _SEEN_SHARE = 12, 0.6
_ANGLES = np.radians(np.arange(0, 180, 1.5))


class Doorway(NamedTuple):
    centre: Array
    normal: Array  # a unit vector through it, either way


def doorways(occupancy: OccupancyMap) -> list[Doorway]:
    """Walls are the lines of a Hough transform, the longest first."""
    resolution, found = occupancy.resolution, []
    points = resolution * (np.argwhere(occupancy.cells == OCCUPIED)[:, ::-1] + 0.5)
    normals = np.array([np.cos(_ANGLES), np.sin(_ANGLES)])
    for _ in range(_MOST_WALLS):
        if len(points) < 2 * _SHORTEST_WALL / resolution:
            break
        bins = np.floor(points @ normals / _THICKNESS).astype(int)
        lines, votes = np.unique(bins * len(_ANGLES) + np.arange(len(_ANGLES)), return_counts=True)
        row, column = divmod(int(lines[votes.argmax()]), len(_ANGLES))
        normal, offset = normals[:, column], (row + 0.5) * _THICKNESS
        along, off = np.array([-normal[1], normal[0]]), np.abs(points @ normal - offset)
        for start, end in _gaps(np.sort(points[off < _THICKNESS] @ along)):
            centre = offset * normal + (start + end) / 2 * along
            if _is_open(occupancy, centre, normal, along, (end - start) / 2):
                found.append(Doorway(occupancy.corner + centre, normal))
        points = points[off >= 2 * _THICKNESS]
    return found


def _is_open(
    occupancy: OccupancyMap, centre: Array, normal: Array, along: Array, half: float
) -> bool:
    """Two pieces of furniture in a row have a gap too, but are thick, or have a wall behind."""

    def share(state: int, across: tuple[float, float], sideways: tuple[float, float]) -> float:
        x, y = (np.linspace(*span, 24) for span in (across, sideways))
        places = centre + (x[:, None, None] * normal + y[None, :, None] * along).reshape(-1, 2)
        cells = (places / occupancy.resolution).astype(int)
        columns, rows = cells.clip(0, np.array(occupancy.cells.shape[::-1]) - 1).T
        return float(np.mean(occupancy.cells[rows, columns] == state))

    jambs = product((_THICK, (-_THICK[1], -_THICK[0])), (-1, 1))
    return (
        share(FREE, (-_THICKNESS, _THICKNESS), (-0.8 * half, 0.8 * half)) >= _SEEN_SHARE
        and share(OCCUPIED, (-_PASSAGE, _PASSAGE), (-0.2, 0.2)) < 0.01
        and all(
            share(OCCUPIED, across, (side * half, side * (half + _SHORTEST_WALL))) < 0.1
            for across, side in jambs
        )
    )


def _gaps(places: Array) -> list[tuple[float, float]]:
    """From the sorted places of a wall's cells along it."""
    parts = np.split(places, np.flatnonzero(np.diff(places) > _HOLE) + 1)
    return [
        (before[-1], after[0])
        for before, after in pairwise(parts)
        if min(np.ptp(before), np.ptp(after)) >= _SHORTEST_WALL
        and WIDTHS[0] <= after[0] - before[-1] <= WIDTHS[1]
    ]
