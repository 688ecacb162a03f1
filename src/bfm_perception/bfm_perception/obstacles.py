"""The map: where depth has shown ground, something to hit, or nothing to step on."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from bfm_core import rotations
from bfm_core.arrays import Array
from bfm_core.elevation import HIGHEST_STEP, LEVEL, ElevationMap, extremes, spread
from bfm_core.interaction.solid import Solid
from bfm_core.surroundings import (
    DROP_OFF,
    FREE,
    HEIGHT_STEP,
    OCCUPIED,
    UNEVEN,
    UNKNOWN,
    OccupancyMap,
)
from bfm_perception.registration import drift
from bfm_perception.terrain import ON_LEVEL, RESOLUTION, Terrain, terrain_of
from bfm_perception.views import MAX_RANGE, SENSED_TILT, View

CELLS, NEAR_CELLS = 320, 128  # along each side of the map, and of the part around the camera
RANGE, GROUND_RANGE, DROP_RANGE = 5.0, 3.0, 2.6  # m from the camera
LOWEST, HIGHEST = ON_LEVEL, 1.45  # m above the ground between which a point is an obstacle
SHALLOWEST = 0.045  # m below the robot's ground from which a point shows a drop-off
LOWEST_SLOPE = 0.012  # m more for each metre of range, as depth gets worse
VOID = 13  # thinned pixels across a patch with no depth, for it to be no mere flaw of the sensor
LOWEST_EYE = 0.75  # m; from lower, a robot that lies or falls would map its own errors
_RECENTRE = 40  # cells from the middle at which the map moves with the robot
_FLIGHT_VIEWS = 2  # that a jump may last, in which the odometry's height is wrong
_LEAST_RELIEF = 100  # uneven cells in view, by which a drift along the ground can be told
_UNDER_THE_ROBOT = (slice(NEAR_CELLS // 2 - 5, NEAR_CELLS // 2 + 6),) * 2  # out of its view
_STOOD_ON = 0.2  # of those cells
_AT_AN_OBSTACLE = 5  # cells across, for the depth's noise and the odometry's drift
_SETTLED = 5  # views after which an obstacle is no part of someone who walks by
_TOP_ROWS = 3  # of the thinned image; what reaches them may go on up


class Maps(NamedTuple):
    occupancy: OccupancyMap
    heights: OccupancyMap  # of all that is not on the robot's level, around the camera
    elevation: ElevationMap  # likewise


class ObstacleMap:
    """An occupied cell keeps the highest point that was seen in it, and is free again only when
    depth passes through that point. So the floor under a table does not clear the table.

    A cell is a drop-off when a ray passes down through it, until ground is seen there. The whole
    map moves with the odometry's drift. What is seen around a person who is tracked is only
    passing: it goes when they are next seen, or when the floor there is.
    """

    def __init__(self) -> None:
        self._corner = np.full(2, -CELLS // 2)  # in cells, along x and y
        self._seen, self._is_drop, self._is_cut, self._is_uneven = np.zeros((4, CELLS, CELLS), bool)
        self._is_passing = np.zeros((CELLS, CELLS), bool)
        self._ages = np.zeros((CELLS, CELLS), np.uint8)  # views for which each has been occupied
        self._surfaces, self._ground = np.full((2, CELLS, CELLS), np.nan, np.float32)
        self._points = np.full((CELLS, CELLS, 3), np.nan, np.float32)
        self._near: tuple[slice, slice] = np.s_[:NEAR_CELLS, :NEAR_CELLS]
        self._misplaced_views, self._level = 0, 0.0

    def update(self, view: View, person: Solid | None = None) -> Maps:
        """`person` is the room that one takes in this view."""
        self._follow(view.frame[0])
        if view.frame[0][2] > LOWEST_EYE:
            self._add(view, person)
        is_occupied = ~np.isnan(self._points[..., 2]) | self._is_drop
        conditions = [is_occupied, self._is_uneven, self._seen]
        cells = np.select(conditions, [OCCUPIED, UNEVEN, FREE], UNKNOWN).astype(np.int8)
        near, start = self._near, [self._near[1].start, self._near[0].start]
        place = view.time, RESOLUTION * (self._corner + start), RESOLUTION
        ground = np.where(is_occupied[near], np.nan, self._ground[near])
        return Maps(
            OccupancyMap(view.time, RESOLUTION * self._corner, RESOLUTION, cells),
            OccupancyMap(*place, self._heights(ground - self._level)),
            ElevationMap(*place, ground),
        )

    def is_fixed(self, points: Array) -> Array:
        """Which of the points (N, 3) near the camera are at an obstacle that has stayed put."""
        is_fixed = self._ages[self._near] >= _SETTLED
        return ndimage.maximum_filter(is_fixed, _AT_AN_OBSTACLE)[self._near_cells(points)]

    def release(self, room: Solid) -> None:
        """What was mapped there has turned out to be a person, who may walk off."""
        self._is_passing = room.covers(self._points)
        self._surfaces[self._is_passing], self._ages[self._is_passing] = np.nan, 0

    def erase(self, solid: Solid, ground: float) -> None:
        """What stood there has been moved, out of the camera's view. `ground` is as in a View."""
        is_gone = solid.covers(self._points, 0.08) & (
            self._points[..., 2] < ground + solid.top + 0.1
        )
        self._points[is_gone] = self._surfaces[is_gone] = np.nan
        middles = RESOLUTION * (self._corner + np.argwhere(self._is_drop)[:, ::-1] + 0.5)
        self._is_drop[self._is_drop] = ~solid.covers(middles, 0.3)  # too near to have had depth
        self._seen |= is_gone

    def insert(self, solid: Solid, ground: float) -> None:
        """Likewise for what has been put there."""
        offsets = np.stack(np.meshgrid(*[np.linspace(-0.5, 0.5, 20)] * 2, [0.5]), -1).reshape(-1, 3)
        turn = rotations.from_yaw(solid.yaw)
        points = solid.centre + rotations.rotate(turn, offsets * solid.size) + (0, 0, ground)
        self._points[self._cells(points)], self._is_cut[self._cells(points)] = points, False

    def _heights(self, ground: Array) -> Array:
        near = self._near
        tops = np.fmax(self._points[near][..., 2] - self._level, ground)
        is_obstacle = ~np.isnan(self._points[near][..., 2])
        steps = np.ceil(np.fmax(tops, 0) / HEIGHT_STEP).clip(1, DROP_OFF - 1)
        kinds = [
            (is_obstacle & self._is_cut[near], DROP_OFF - 1),
            ((tops < -SHALLOWEST) | (self._is_drop[near] & ~is_obstacle), DROP_OFF),
            (is_obstacle | (tops > LOWEST + LOWEST_SLOPE), steps),
            (self._seen[near], FREE),
        ]
        return np.select([kind[0] for kind in kinds], [kind[1] for kind in kinds], UNKNOWN).astype(
            np.int8
        )

    def _add(self, view: View, person: Solid | None) -> None:
        eye, window = view.frame[0], np.s_[:: view.stride, :: view.stride]
        points, is_valid = view.points(window)
        reach = np.hypot(points[..., 0] - eye[0], points[..., 1] - eye[1])
        # Past a load it may see too little floor to be righted.
        is_unsure = view.load is not None and view.floor is None
        doubt = reach * (SENSED_TILT if is_unsure else LOWEST_SLOPE)
        may_be_ground = is_valid & (reach < GROUND_RANGE) & (not is_unsure)
        if view.load is not None:  # and so much of a table that the map would rise to its top
            may_be_ground &= points[..., 2] < HIGHEST_STEP
        if person:  # a shoe would pass for a step
            may_be_ground &= ~person.covers(points) | (points[..., 2] < LOWEST)
        points[..., 2] += view.ground
        surfaces = self._surfaces_of(points[may_be_ground])
        if not self._follows_drift(surfaces):
            return
        self._level = level = self._level_under(view)
        is_sunken = is_valid & (points[..., 2] < level - SHALLOWEST - doubt)
        rows, columns = np.nonzero(~np.isnan(self._points[..., 2]))
        gone = view.sees_through(self._points[rows, columns] - (0, 0, view.ground))
        self._points[rows[gone], columns[gone]] = self._surfaces[rows[gone], columns[gone]] = np.nan
        ceiling = self._add_ground(surfaces, level).ceiling

        is_valid &= reach < RANGE
        heights = points[..., 2] - ceiling[self._near_cells(points)]
        is_raised = is_valid & (heights > LOWEST + doubt)
        floor = self._cells(points[is_valid & ~is_raised & (heights > -LOWEST)])
        self._seen[floor], self._is_drop[floor] = True, False
        self._add_drop_offs(view, window, _with_company(is_sunken))
        self._forget_passing(np.s_[:, :] if person else floor)
        self._add_obstacles(points, _with_company(is_raised & (heights < HIGHEST)))
        is_occupied = ~np.isnan(self._points[..., 2])
        self._is_passing &= is_occupied
        if person:
            is_new = is_occupied & (self._ages < _SETTLED)
            self._is_passing[is_new] = person.covers(self._points[is_new])
        self._ages[:] = np.minimum(self._ages + 1, _SETTLED) * (is_occupied & ~self._is_passing)

    def _forget_passing(self, cells: tuple[Array, Array] | tuple[slice, slice]) -> None:
        is_gone = np.zeros_like(self._is_passing)
        is_gone[cells] = self._is_passing[cells]
        self._points[is_gone], self._is_passing[is_gone] = np.nan, False

    def _surfaces_of(self, points: Array) -> Array:
        """Around the camera: the mean height of the points (N, 3) that are lowest in each cell."""
        cells = np.ravel_multi_index(self._near_cells(points), (NEAR_CELLS, NEAR_CELLS))
        heights, lowest = points[:, 2], np.full(NEAR_CELLS**2, np.inf, np.float32)
        np.minimum.at(lowest, cells, heights)
        is_low = heights < lowest[cells] + HIGHEST_STEP
        counts, sums = (np.bincount(cells, w, NEAR_CELLS**2) for w in (is_low, is_low * heights))
        return (sums / np.where(counts, counts, np.nan)).reshape(NEAR_CELLS, NEAR_CELLS)

    def _follows_drift(self, surfaces: Array) -> bool:
        """Moves the map onto a view. Not if that is far above or below it, unless it stays so."""
        mapped = np.where(np.isnan(self._ground[self._near]), np.nan, self._surfaces[self._near])
        slides = (self._is_uneven[self._near] & ~np.isnan(surfaces)).sum() > _LEAST_RELIEF
        *slide, rise = drift(mapped, surfaces, slides)
        self._misplaced_views = (self._misplaced_views + 1) * (abs(rise) > ON_LEVEL and not slides)
        if 0 < self._misplaced_views <= _FLIGHT_VIEWS:
            return False
        self._misplaced_views = 0
        if any(slide):
            self._move(-np.array(slide[::-1]))
            self._points[..., :2] += RESOLUTION * np.array(slide[::-1])
        for layer in (self._surfaces, self._ground, self._points[..., 2]):
            layer += rise
        return True

    def _level_under(self, view: View) -> float:
        """The legs lose track of the ground in a stumble, and the map then knows better."""
        under = self._ground[self._near][_UNDER_THE_ROBOT]
        under = np.sort(under[~np.isnan(under)])
        if not len(under) or (np.abs(under - view.ground) < LEVEL).mean() > _STOOD_ON:
            return view.ground
        return float(under[len(under) // 2])

    def _add_ground(self, seen: Array, level: float) -> Terrain:
        near, surfaces = self._near, self._surfaces[self._near]
        is_same = np.abs(seen - surfaces) < LEVEL
        np.copyto(surfaces, np.where(is_same, (seen + surfaces) / 2, seen), where=~np.isnan(seen))
        np.nan_to_num(surfaces[_UNDER_THE_ROBOT], copy=False, nan=level)
        terrain = terrain_of(surfaces, level)
        self._ground[near], is_ground = terrain.ground, ~np.isnan(terrain.ground)
        self._is_uneven[near] = is_ground & (spread(terrain.ground, 5) > LOWEST + LOWEST_SLOPE)
        is_other = is_ground & ~terrain.is_unseen & (np.abs(terrain.ceiling - level) > LEVEL)
        self._seen[near] |= is_other
        self._is_drop[near] &= ~(is_other | (self._is_uneven[near] & ~terrain.is_unseen))
        points = self._points[near]
        points[points[..., 2] < terrain.ceiling + LOWEST] = np.nan
        return terrain

    def _add_obstacles(self, points: Array, is_raised: Array) -> None:
        raised, is_cut = points[is_raised], np.nonzero(is_raised)[0] < _TOP_ROWS
        order = np.argsort(raised[:, 2])  # of those in one cell, the last one stays
        is_lower = raised[order, 2] < self._points[self._cells(raised[order])][:, 2] - RESOLUTION
        order = order[~is_lower]
        cells = self._cells(raised[order])
        self._points[cells], self._is_cut[cells] = raised[order], is_cut[order]

    def _add_drop_offs(self, view: View, window: tuple[slice, slice], is_sunken: Array) -> None:
        is_void = (view.depth[window] <= 0) | (view.depth[window] >= MAX_RANGE)
        # An image with no depth at all shows nothing, and a load may be too near to have any.
        if VOID**2 <= is_void.sum() < is_void.size and view.load is None:
            is_void = ndimage.maximum_filter(ndimage.minimum_filter(is_void, VOID), VOID)
            is_sunken = is_sunken | (is_void & ~view.is_covered(window, is_void))
        if is_sunken.any():
            places = view.on_floor(window, self._level - view.ground)[is_sunken]
            places = places[np.linalg.norm(places - view.frame[0][:2], axis=1) < DROP_RANGE]
            ground = self._ground[self._near]
            leads_down = ~np.isnan(ground) & (extremes(ground, 5)[0] < self._level - LEVEL)
            self._is_drop[self._cells(places[~leads_down[self._near_cells(places)]])] = True

    def _cells(self, points: Array) -> tuple[Array, Array]:
        cells = np.floor(points[..., :2] / RESOLUTION).astype(int) - self._corner
        return cells[..., 1], cells[..., 0]

    def _near_cells(self, points: Array) -> tuple[Array, Array]:
        """In the part around the camera, or on its border."""
        cells = zip(self._cells(points), self._near, strict=True)
        rows, columns = ((each - part.start).clip(0, NEAR_CELLS - 1) for each, part in cells)
        return rows, columns

    def _follow(self, eye: Array) -> None:
        shift = np.floor(eye[:2] / RESOLUTION).astype(int) - CELLS // 2 - self._corner
        if np.abs(shift).max() > _RECENTRE:
            self._corner = self._corner + shift
            self._move(shift)
        row, column = (int(index) - NEAR_CELLS // 2 for index in self._cells(eye))
        self._near = np.s_[row : row + NEAR_CELLS, column : column + NEAR_CELLS]

    def _move(self, shift: Array) -> None:
        """Each cell takes what lay so many cells further along x and y."""
        columns, rows = np.arange(CELLS) + shift[:, None]
        flags = self._seen, self._is_drop, self._is_cut, self._is_uneven, self._is_passing
        for layer in (*flags, self._ages, self._surfaces, self._ground, self._points):
            layer[:] = np.roll(layer, -shift[::-1], axis=(0, 1))
            unknown = np.nan if layer.dtype == np.float32 else 0
            layer[(rows < 0) | (rows >= CELLS)] = layer[:, (columns < 0) | (columns >= CELLS)] = (
                unknown
            )


def _with_company(pixels: Array) -> Array:
    """Without the lone ones, which are the sensor's speckle."""
    around = np.pad(pixels, 1)
    return pixels & (around[:-2, 1:-1] | around[2:, 1:-1] | around[1:-1, :-2] | around[1:-1, 2:])
