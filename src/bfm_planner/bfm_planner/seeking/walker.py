"""Walks a route around obstacles, facing where it goes so that the camera sees the way."""

import math
from collections.abc import Callable

import numpy as np

from bfm_core import rotations
from bfm_core.arrays import Array
from bfm_planner.pilot import SPARE_TIME, STILL, Pilot, Velocities
from bfm_planner.seeking.routes import Routes
from bfm_planner.seeking.sight import Sight

SPEED, TURN_RATE = 0.55, 1.0  # m/s and rad/s
LOOK_AHEAD = 0.45  # m along the route
NEARLY_THERE = 0.2  # m
AHEAD = math.radians(35)  # it turns on the spot until the way is this near to straight on
REPLAN_PERIOD, OLDEST_MAP = 0.5, 1.0  # s
LONGEST_WALK = 90.0  # s
FACING = math.radians(6)


class Walker:
    def __init__(self, pilot: Pilot, sight: Sight) -> None:
        self._pilot, self._sight = pilot, sight

    def routes(self, *also_cover: Array) -> Routes:
        assert self._sight.floor_map
        return Routes(self._sight.floor_map, self._pilot.pose[:2], *also_cover)

    def walk(self, near: Array, penalty: Callable[[Array], Array]) -> Velocities:
        """To the best place by `penalty(distance from near)`, which becomes the pilot's target.

        A robot that is shut in, or out of time, stays where it is.
        """
        pilot, sight = self._pilot, self._sight
        deadline, planned = pilot.time + LONGEST_WALK, -math.inf
        while pilot.time < deadline:
            for _ in sight.await_map(pilot.time - OLDEST_MAP):
                deadline += pilot.period
                yield STILL
            if pilot.time - planned >= REPLAN_PERIOD:
                routes, planned = self.routes(near), pilot.time
                sight.route = route = routes.best(penalty(routes.distances(near)))
            if route is None:
                break
            away = np.hypot(*(route - pilot.pose[:2]).T)
            if away[-1] < NEARLY_THERE:
                pilot.target = np.array([*route[-1], pilot.pose[2]])
                sight.route = None
                return
            onward = np.flatnonzero((away >= LOOK_AHEAD) & (np.arange(len(route)) > away.argmin()))
            off = self.bearing(route[onward[0] if len(onward) else -1])
            speed = min(SPEED, 0.15 + 0.8 * away[-1]) * max(1 - (off / AHEAD) ** 2, 0.0)
            yield np.array([speed, 0.0, np.clip(2.5 * off, -TURN_RATE, TURN_RATE)])
        sight.route = None
        pilot.start_here()

    def bearing(self, place: Array) -> float:
        """How far to the left it lies, in rad."""
        x, y, heading = self._pilot.pose
        return float(rotations.wrap_angle(math.atan2(place[1] - y, place[0] - x) - heading))

    def turn(self, heading: float) -> Velocities:
        """Roughly, and without settling. The heading is unwrapped, like the pilot's."""
        pilot = self._pilot
        pilot.target[2], deadline = heading, pilot.time + SPARE_TIME
        while abs(off := heading - pilot.pose[2]) > FACING and pilot.time < deadline:
            yield np.array([0.0, 0.0, math.copysign(min(0.4 + 2 * abs(off), TURN_RATE), off)])

    def stand_facing(self, place: Array) -> Velocities:
        """Exactly at the pilot's target."""
        pilot = self._pilot
        x, y = place[:2] - pilot.target[:2]
        pilot.target[2] = pilot.pose[2] + rotations.wrap_angle(math.atan2(y, x) - pilot.pose[2])
        yield from pilot.reach(pilot.time + 2 * SPARE_TIME)
