"""What of the ground a walk may cross, and how fast. Places are in `odom`, in m."""

import math

import numpy as np

from bfm_controller.obstacles import FRONT, SIDE, Hit, Obstacles
from bfm_core.arrays import Array
from bfm_core.elevation import HIGHEST_STEP, LEVEL, ElevationMap, spread

CLIMBING_SPEED = 0.6  # m/s
HIGHEST_RISE = 0.14  # m; on higher stairs the shipped model sometimes falls
_ONCE_BEGUN = 0.03  # m more on a flight, so that the map's error does not stop it half-way
ON_UNEVEN_GROUND = np.array([CLIMBING_SPEED, 0.15, 0.5])  # m/s forward and left, and rad/s
# Cosines of the angles at which it takes a step: to the step on the whole, and to much of it.
_SQUARE, _ASKEW = math.cos(math.radians(40)), math.cos(math.radians(62))
UNEVEN = 2.5 * LEVEL  # m along the way, from which it walks no faster than it climbs
_AHEAD = np.arange(-0.2, 2.5, 0.05)  # m
_COMMITTED = 0.3  # m ahead; it is safer to take a nearer step than to stop on it
_STRETCH, _BESIDE, _FEWEST_CELLS = 0.4, 0.12, 8  # m that are judged together; m from an edge
_KNOWN_AHEAD = 0.25  # m of ground that must have been seen, before the pelvis, on stairs


class WalkableGround:
    """A walk takes slopes and rubble in any direction, and steps only forward and nearly square.

    `obstacles` hold all that is not on the robot's level, and so the ground too.
    """

    def __init__(self, elevation: ElevationMap, obstacles: Obstacles, highest_step: float) -> None:
        self._map, self._highest_step = elevation, highest_step
        # The shadow of a step down leaves slits that were taken for drop-offs from farther off.
        cells = elevation.cells(obstacles.places)
        is_slit = obstacles.is_drop_off & elevation.is_bridged[cells]
        if is_slit.any():
            is_slit &= spread(elevation.heights, 5)[cells] < HIGHEST_STEP
        self._others = obstacles.without(elevation.is_known[cells] | is_slit)
        self._edges, self._ways_up = elevation.steps

    def along(
        self, direction: Array, pelvis: Array, hands: Array, facing: Array | None
    ) -> Hit | None:
        """As `Obstacles.along`. `facing` is the robot's heading (2,), if it is to take steps."""
        offsets = self._edges - pelvis[:2]
        ahead, aside = offsets @ direction, offsets @ (-direction[1], direction[0])
        in_way = np.flatnonzero((ahead > SIDE / 3) & (np.abs(aside) < SIDE))
        hits = [self._others.along(direction, pelvis, hands)]
        if len(in_way) and facing is not None:
            hits += [self._unseen(direction, pelvis, ahead[in_way].min())]
            has_begun = ((ahead < 0) & (ahead > -2 * _COMMITTED) & (np.abs(aside) < SIDE)).any()
            highest = self._highest_step + _ONCE_BEGUN * has_begun
            in_way = in_way[ahead[in_way] > _COMMITTED]
            what, in_way = self._untakeable(in_way, ahead[in_way], facing, highest)
        else:
            what = "a step"
        if len(in_way):
            nearest = in_way[ahead[in_way].argmin()]
            hits.append(Hit(ahead[nearest] - FRONT, self._edges[nearest], what))
        return min(filter(None, hits), key=lambda hit: hit.distance, default=None)

    def beside(self, direction: Array, pelvis: Array) -> Hit | None:
        return self._others.beside(direction, pelvis)

    def uneven(self, direction: Array, pelvis: Array) -> Hit | None:
        """Where the way is first not level."""
        line = pelvis[:2] + _AHEAD[:, None] * direction
        left = np.array([-direction[1], direction[0]]) * SIDE / 2
        heights = self._map.at(np.vstack([line - left, line + left])).reshape(2, -1)
        rises = np.maximum.accumulate(heights.max(axis=0)) - np.minimum.accumulate(
            heights.min(axis=0)
        )
        if rises[-1] < UNEVEN:
            return None
        first = int((rises >= UNEVEN).argmax())
        return Hit(_AHEAD[first] - FRONT, line[first], "uneven ground")

    def _untakeable(
        self, edges: Array, ahead: Array, facing: Array, highest: float
    ) -> tuple[str, Array]:
        """The first of the steps with these edges that is too high or too askew, if one is."""
        places, ways_up = self._edges[edges], self._ways_up[edges]
        rises = self._map.at(places + _BESIDE * ways_up) - self._map.at(places - _BESIDE * ways_up)
        cosines = np.abs(ways_up @ facing)
        for start in np.arange(_COMMITTED, ahead.max(initial=0), _STRETCH / 2):
            if (is_here := (ahead > start) & (ahead < start + _STRETCH)).sum() < _FEWEST_CELLS:
                continue
            if np.median(rises[is_here]) > highest:
                return "a step that is too high", edges[is_here]
            if np.median(cosines[is_here]) < _SQUARE or (cosines[is_here] < _ASKEW).mean() > 0.3:
                return "a step that is not square to the robot", edges[is_here]
        return "", edges[:0]

    def _unseen(self, direction: Array, pelvis: Array, first_edge: float) -> Hit | None:
        """Stairs may end in a drop that lies in their own shadow."""
        ahead = _AHEAD[max(first_edge, _KNOWN_AHEAD) < _AHEAD]
        line = pelvis[:2] + ahead[:, None] * direction
        is_unseen = ~self._map.is_bridged[self._map.cells(line)]
        if not (is_unseen := is_unseen[:-1] & is_unseen[1:]).any():
            return None
        first = is_unseen.argmax()
        return Hit(ahead[first] - _KNOWN_AHEAD, line[first], "ground that it has not seen")
