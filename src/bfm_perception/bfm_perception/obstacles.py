"""The obstacle map: where depth has shown floor, something to hit, or no floor to step on."""

import numpy as np
from scipy import ndimage

from bfm_core.arrays import Array
from bfm_core.surroundings import DROP_OFF, FREE, HEIGHT_STEP, OCCUPIED, UNKNOWN, OccupancyMap
from bfm_perception.views import MAX_RANGE, View

RESOLUTION, CELLS = 0.05, 320  # m, and along each side
NEAR_CELLS = 128  # along each side of the height map
RANGE, DROP_RANGE = 5.0, 2.6  # m from the camera
LOWEST, HIGHEST = 0.035, 1.45  # m above the floor between which a point is an obstacle
SHALLOWEST = 0.045  # m below the floor from which a point shows a drop-off
LOWEST_SLOPE = 0.012  # m more for each metre of range, as depth gets worse
VOID = 13  # thinned pixels across a patch with no depth, for it to be no mere flaw of the sensor
LOWEST_EYE = 0.75  # m; from lower, a robot that lies or falls would map its own errors
_RECENTRE = 40  # cells from the middle at which the map moves with the robot
_SUNKEN_SHARE, _FLIGHT_VIEWS = 0.1, 2  # of a view's points; and views that a jump may last
_TOP_ROWS = 3  # of the thinned image; what reaches them may go on up


class ObstacleMap:
    """An occupied cell keeps the highest point that was seen in it, and is free again only when
    depth passes through that point. So the floor under a table does not clear the table.

    A cell is a drop-off when a ray passes down through it, until floor is seen there.
    """

    def __init__(self) -> None:
        self._corner = np.full(2, -CELLS // 2)  # in cells, along x and y
        self._seen, self._is_drop, self._is_cut = np.zeros((3, CELLS, CELLS), bool)
        self._points = np.zeros((CELLS, CELLS, 3), np.float32)  # with z = 0 where there is none
        self._sunken_views = 0

    def update(self, view: View) -> OccupancyMap:
        self._follow(view.frame[0])
        if view.frame[0][2] > LOWEST_EYE:
            self._add(view)
        is_occupied = (self._points[..., 2] > 0) | self._is_drop
        cells = np.where(is_occupied, OCCUPIED, np.where(self._seen, FREE, UNKNOWN))
        return OccupancyMap(view.time, RESOLUTION * self._corner, RESOLUTION, cells.astype(np.int8))

    def heights(self, view: View) -> OccupancyMap:
        """The part around the camera, with each obstacle's height."""
        corner = np.floor(view.frame[0][:2] / RESOLUTION).astype(int) - NEAR_CELLS // 2
        column, row = corner - self._corner
        near = np.s_[row : row + NEAR_CELLS, column : column + NEAR_CELLS]
        tops = self._points[near][..., 2]
        steps = np.where(self._is_cut[near], DROP_OFF - 1, np.ceil(tops / HEIGHT_STEP))
        bare = np.where(self._is_drop[near], DROP_OFF, np.where(self._seen[near], FREE, UNKNOWN))
        cells = np.where(tops > 0, steps, bare).astype(np.int8)
        return OccupancyMap(view.time, RESOLUTION * corner, RESOLUTION, cells)

    def _add(self, view: View) -> None:
        eye, window = view.frame[0], np.s_[:: view.stride, :: view.stride]
        rows, columns = np.nonzero(self._points[..., 2])
        gone = view.sees_through(self._points[rows, columns])
        self._points[rows[gone], columns[gone]] = 0.0

        points, is_valid = view.points(window)
        heights, reach = points[..., 2], np.hypot(points[..., 0] - eye[0], points[..., 1] - eye[1])
        is_sunken = is_valid & (heights < -SHALLOWEST - LOWEST_SLOPE * reach)
        if self._floor_has_sunk(view, window, is_sunken, is_valid):
            return
        is_valid &= (reach < RANGE) & (heights < HIGHEST) & ~is_sunken
        is_raised = is_valid & (heights > LOWEST + LOWEST_SLOPE * reach)
        floor = self._cells(points[is_valid & ~is_raised & (heights > -LOWEST)])
        self._seen[floor], self._is_drop[floor] = True, False
        self._add_drop_offs(view, window, _with_company(is_sunken))
        self._add_obstacles(points, _with_company(is_raised))

    def _floor_has_sunk(
        self, view: View, window: tuple[slice, slice], is_sunken: Array, is_valid: Array
    ) -> bool:
        """For a moment, where it was seen before. Then the robot is in the air, and misplaced."""
        has_sunk = False
        if is_sunken.sum() > _SUNKEN_SHARE * is_valid.sum():
            places = view.on_floor(window)[is_sunken]
            cells = self._cells(places[np.linalg.norm(places - view.frame[0][:2], axis=1) < RANGE])
            has_sunk = (self._seen[cells] & ~self._is_drop[cells]).sum() > len(places) / 2
        self._sunken_views = (self._sunken_views + 1) * has_sunk
        return 0 < self._sunken_views <= _FLIGHT_VIEWS

    def _add_obstacles(self, points: Array, is_raised: Array) -> None:
        raised, is_cut = points[is_raised], np.nonzero(is_raised)[0] < _TOP_ROWS
        order = np.argsort(raised[:, 2])  # of those in one cell, the last one stays
        order = order[
            raised[order, 2] > self._points[self._cells(raised[order])][:, 2] - RESOLUTION
        ]
        cells = self._cells(raised[order])
        self._points[cells], self._is_cut[cells] = raised[order], is_cut[order]

    def _add_drop_offs(self, view: View, window: tuple[slice, slice], is_sunken: Array) -> None:
        is_void = (view.depth[window] <= 0) | (view.depth[window] >= MAX_RANGE)
        if VOID**2 <= is_void.sum() < is_void.size:  # an image with no depth at all shows nothing
            is_void = ndimage.maximum_filter(ndimage.minimum_filter(is_void, VOID), VOID)
            is_sunken = is_sunken | (is_void & ~view.is_covered(window, is_void))
        if is_sunken.any():
            places = view.on_floor(window)[is_sunken]
            in_range = np.linalg.norm(places - view.frame[0][:2], axis=1) < DROP_RANGE
            self._is_drop[self._cells(places[in_range])] = True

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
            self._seen, self._is_drop, self._is_cut = (
                layer[source] & kept for layer in (self._seen, self._is_drop, self._is_cut)
            )
            self._points = self._points[source] * kept[..., None]


def _with_company(pixels: Array) -> Array:
    """Without the lone ones, which are the sensor's speckle."""
    around = np.pad(pixels, 1)
    return pixels & (around[:-2, 1:-1] | around[2:, 1:-1] | around[1:-1, :-2] | around[1:-1, 2:])
