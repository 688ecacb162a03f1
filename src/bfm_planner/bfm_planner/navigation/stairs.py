"""Finds a flight of stairs in the elevation map, and walks it. Places are in `odom`, in m."""

import math
from collections.abc import Generator
from typing import NamedTuple

import numpy as np

from bfm_core import rotations
from bfm_core.arrays import Array
from bfm_core.elevation import ROUGH, ElevationMap
from bfm_core.errors import BfmError
from bfm_core.surroundings import OCCUPIED
from bfm_planner.navigation.object_search import HEADINGS, STEADY_TIME
from bfm_planner.navigation.path_follower import LONGEST_WALK, OLDEST_MAP, PathFollower
from bfm_planner.navigation.postures import Leaning
from bfm_planner.navigation.world_model import WorldModel
from bfm_planner.plan import Climb
from bfm_planner.pose_controller import SETTLE_TIME, STILL, PoseController, Velocities

SPEED, LAST_SPEED = 0.6, 0.3  # m/s on the stairs, and after the last step
RUN_UP, VIEWING = 0.75, 1.2  # m before the first step: to square up, and to see it well
NARROWEST, SPARE = 0.6, 0.45  # m of a step's edge, and from the pelvis to its end
CLEARED, NEXT_FLIGHT = 0.25, 0.8  # m past the last step; and ahead, within which there is no other
_BESIDE_AN_EDGE, _ON_AN_EDGE = 0.15, 0.1  # m
_PARALLEL = math.cos(math.radians(30))
_GAINS, _MOST_SWERVE = (1.0, 2.0), 0.25  # rad for each m aside, 1/s; and rad


class Flight(NamedTuple):
    entry: Array  # on its first edge
    direction: Array  # a unit vector, in which to walk it


def nearest_flight(elevation: ElevationMap, place: Array, sign: int) -> Flight | None:
    """That starts on the level of a place, and leads up (`sign` 1) or down (-1)."""
    edges, ways_up = elevation.steps
    ways = sign * ways_up
    before = elevation.at(np.vstack([edges - _BESIDE_AN_EDGE * ways, place]))
    is_open = np.abs(before[:-1] - before[-1]) < 1.5 * ROUGH
    while is_open.any():
        first = np.where(is_open, np.linalg.norm(edges - place, axis=1), np.inf).argmin()
        middle, way = edges[first], ways[first]
        for reach in (0.3, 0.8, np.inf):  # its direction gets surer as its line grows
            is_on = is_open & (np.abs((edges - middle) @ way) < _ON_AN_EDGE)
            is_on &= (np.linalg.norm(edges - edges[first], axis=1) < reach) & (
                ways @ way > _PARALLEL
            )
            is_on[first] = True
            middle, way = edges[is_on].mean(axis=0), ways[is_on].sum(axis=0)
            way /= np.linalg.norm(way) + 1e-9
        is_open &= ~is_on
        left = np.array([-way[1], way[0]])
        aside = (edges[is_on] - middle) @ left
        if (width := np.ptp(aside)) >= NARROWEST:
            spare = min(SPARE, width / 2)
            nearest = np.clip((place - middle) @ left, aside.min() + spare, aside.max() - spare)
            return Flight(middle + nearest * left, way)
    return None


class StairClimber:
    def __init__(self, controller: PoseController, world: WorldModel, lean: Leaning) -> None:
        self._controller, self._world, self._lean = controller, world, lean
        self._follower = PathFollower(controller, world)
        self._sign = 1

    def carry_out(self, step: Climb) -> Velocities:
        """Ends standing just past the last step."""
        self._sign = 1 if step.way == "up" else -1
        self._controller.start_here()
        if not (flight := (yield from self._find())):
            raise BfmError(f"the robot looked all around, and found no stairs that lead {step.way}")
        yield from self._square_up(flight)
        yield from self._walk((yield from self._look()) or flight)
        yield from self._controller.stand(SETTLE_TIME)
        self._controller.start_here()

    def _find(self) -> Generator[Array, None, Flight | None]:
        """From afar, stairs look like an obstacle or a drop-off."""
        start = self._controller.pose[2]
        if flight := (yield from self._look()) or (yield from self._look_closer()):
            return flight
        for number in range(1, HEADINGS + 1):
            yield from self._follower.turn(start + number * math.tau / HEADINGS)
            if flight := (yield from self._look()):
                return flight
        yield from self._lean(True)
        flight = yield from self._look()
        yield from self._lean(False)
        return flight or (yield from self._look_closer())

    def _look(self) -> Generator[Array, None, Flight | None]:
        controller, world = self._controller, self._world
        yield from controller.stand(STEADY_TIME)
        for _ in world.await_map(controller.time):
            yield STILL
        if not world.elevation:
            return None
        return nearest_flight(world.elevation, controller.pose[:2], self._sign)

    def _look_closer(self) -> Generator[Array, None, Flight | None]:
        """At the first thing straight ahead."""
        occupancy, (*place, heading) = self._world.occupancy, self._controller.pose
        assert occupancy
        cells = np.argwhere(occupancy.cells == OCCUPIED)[:, ::-1] + 0.5
        things = occupancy.corner + occupancy.resolution * cells - place
        direction = np.array([math.cos(heading), math.sin(heading)])
        ahead = things[np.abs(things @ (-direction[1], direction[0])) < SPARE] @ direction
        if not VIEWING + 0.2 < (distance := ahead[ahead > 0].min(initial=np.inf)) < np.inf:
            return None
        yield from self._follower.walk(place + (distance - VIEWING) * direction, _straight_there)
        return (yield from self._look())

    def _square_up(self, flight: Flight) -> Velocities:
        controller, (entry, (x, y)) = self._controller, flight
        if abs((controller.pose[:2] - entry) @ (-y, x)) > SPARE / 3:
            yield from self._follower.walk(entry - RUN_UP * flight.direction, _straight_there)
        turn = rotations.wrap_angle(math.atan2(y, x) - controller.pose[2])
        yield from self._follower.turn(controller.pose[2] + float(turn))

    def _walk(self, flight: Flight) -> Velocities:
        controller, world, (entry, direction) = self._controller, self._world, flight
        left, heading = np.array([-direction[1], direction[0]]), math.atan2(*direction[::-1])
        deadline, last_edge, mapped = controller.time + LONGEST_WALK, 0.0, None
        while (gone := float((controller.pose[:2] - entry) @ direction)) < last_edge + CLEARED:
            for _ in world.await_map(controller.time - OLDEST_MAP):
                yield STILL
            if controller.time > deadline:
                raise BfmError("the robot did not get to the end of the stairs")
            if world.elevation and world.elevation is not mapped:
                edges, ways_up = (mapped := world.elevation).steps
                is_next = np.abs((edges - controller.pose[:2]) @ left) < SPARE / 3
                ahead = (
                    edges[is_next & (self._sign * ways_up @ direction > _PARALLEL)] - entry
                ) @ direction
                last_edge = ahead[ahead < gone + NEXT_FLIGHT].max(initial=last_edge)
            aside = float((controller.pose[:2] - entry) @ left)
            aim = heading - np.clip(_GAINS[0] * aside, -_MOST_SWERVE, _MOST_SWERVE)
            turning = _GAINS[1] * rotations.wrap_angle(aim - controller.pose[2])
            yield np.array(
                [SPEED if gone < last_edge else LAST_SPEED, 0.0, np.clip(turning, -0.4, 0.4)]
            )


def _straight_there(away: Array) -> Array:
    return 8 * away
