"""The obstacle map: where depth has shown floor, and where something that the robot would hit."""

import numpy as np

from bfm_core.arrays import Array
from bfm_core.surroundings import FREE, OCCUPIED, UNKNOWN, OccupancyMap
from bfm_perception.views import View

RESOLUTION, CELLS = 0.05, 320  # m, and along each side
RANGE = 5.0  # m from the camera
LOWEST, HIGHEST = 0.035, 1.45  # m above the floor between which a point is an obstacle
LOWEST_SLOPE = 0.012  # m more for each metre of range, as depth gets worse
_RECENTRE = 40  # cells from the middle at which the map moves with the robot


class ObstacleMap:
    """An occupied cell keeps the highest point that was seen in it, and is free again only when
    depth passes through that point. So the floor under a table does not clear the table."""

    def __init__(self) -> None:
        self._corner = np.full(2, -CELLS // 2)  # in cells, along x and y
        self._seen = np.zeros((CELLS, CELLS), bool)
        self._points = np.zeros((CELLS, CELLS, 3), np.float32)  # with z = 0 where there is none

    def update(self, view: View) -> OccupancyMap:
        eye = view.frame[0]
        self._follow(eye)
        rows, columns = np.nonzero(self._points[..., 2])
        gone = view.sees_through(self._points[rows, columns])
        self._points[rows[gone], columns[gone]] = 0.0

        points, is_valid = view.points(np.s_[:: view.stride, :: view.stride])
        reach = np.hypot(points[..., 0] - eye[0], points[..., 1] - eye[1])
        is_valid &= (reach < RANGE) & (points[..., 2] < HIGHEST)
        is_raised = is_valid & (points[..., 2] > LOWEST + LOWEST_SLOPE * reach)
        self._seen[self._cells(points[is_valid & ~is_raised])] = True
        raised = points[_with_company(is_raised)]
        raised = raised[np.argsort(raised[:, 2])]  # of those in one cell, the last one stays
        raised = raised[raised[:, 2] > self._points[self._cells(raised)][:, 2] - RESOLUTION]
        self._points[self._cells(raised)] = raised

        cells = np.where(self._points[..., 2] > 0, OCCUPIED, np.where(self._seen, FREE, UNKNOWN))
        return OccupancyMap(view.time, RESOLUTION * self._corner, RESOLUTION, cells.astype(np.int8))

    def _cells(self, points: Array) -> tuple[Array, Array]:
        columns, rows = (np.floor(points[:, :2] / RESOLUTION).astype(int) - self._corner).T
        return rows, columns

    def _follow(self, eye: Array) -> None:
        shift = np.floor(eye[:2] / RESOLUTION).astype(int) - CELLS // 2 - self._corner
        if np.abs(shift).max() > _RECENTRE:
            self._corner = self._corner + shift
            columns, rows = np.arange(CELLS) + shift[:, None]
            kept = ((rows >= 0) & (rows < CELLS))[:, None] & (columns >= 0) & (columns < CELLS)
            source = np.ix_(rows % CELLS, columns % CELLS)
            self._seen = self._seen[source] & kept
            self._points = self._points[source] * kept[..., None]


def _with_company(pixels: Array) -> Array:
    """Without the lone ones, which are the sensor's speckle."""
    around = np.pad(pixels, 1)
    return pixels & (around[:-2, 1:-1] | around[2:, 1:-1] | around[1:-1, :-2] | around[1:-1, 2:])
