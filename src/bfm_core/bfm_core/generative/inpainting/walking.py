"""The velocities that follow a path, or keep the robot under a target of its head or pelvis."""

import math

import numpy as np

from bfm_core import robot
from bfm_core.arrays import Array
from bfm_core.errors import BfmError
from bfm_core.generative.route import Route

_PERIOD = 1 / robot.CONTROL_RATE
_LIMITS = np.array([[-0.5, -0.35, -1.2], [1.0, 0.35, 1.2]])  # m/s and rad/s
_ARRIVED, _ASTRAY = 0.06, 1.0  # m
_PATIENCE, _LEAST_PROGRESS = 10.0, 0.1  # s and m


class Pursuit:
    """Steps toward a point a little way along the route, facing where the route goes next."""

    def __init__(self, route: Route, speed: float) -> None:
        self._route, self._speed = route, speed
        self._mark, self._stalled = 0.0, 0.0
        self.done = False

    def velocity(self, place: Array) -> Array:
        route = self._route
        if (away := route.advance(place)) > _ASTRAY and not self.done:
            raise BfmError(f"the robot is {away:.1f} m off the path, after {route.progress:.1f} m")
        here, near, far = route.ahead(place, [0.0, 0.3, 0.3 + 0.5 * self._speed])
        distance = math.hypot(*near)
        self.done |= route.remaining < _ARRIVED and distance < 2 * _ARRIVED
        if self.done:
            return np.zeros(3)
        self._check_progress()
        x, y = far - here
        off = math.atan2(y, x) if route.remaining > 0.25 else 0.0
        speed = min(self._speed, 0.1 + distance + route.remaining) * max(1 - (off / 1.1) ** 2, 0)
        return np.clip([*(speed * near / max(distance, 1e-6)), 2.2 * off], *_LIMITS)

    def _check_progress(self) -> None:
        self._stalled += _PERIOD
        if self._route.progress > self._mark + _LEAST_PROGRESS:
            self._mark, self._stalled = self._route.progress, 0.0
        elif self._stalled > _PATIENCE:
            raise BfmError(f"the robot got no further than {self._mark:.1f} m along the path")


class Escort:
    """Stands while the leader's target is within `slack` metres, and otherwise walks under it.

    `carried` goes from 0 to 1 as it sets off: that share of the way is left to the legs, so the
    targets are to be met from where the robot will be.
    """

    def __init__(self, slack: float) -> None:
        self._slack = slack
        self.is_walking, self.carried = False, 0.0

    def velocity(self, way: Array, wait: float) -> Array:
        """`way` is how far ahead, to the left (m) and around (rad) it should be in `wait` s."""
        distance, turn = math.hypot(*way[:2]), abs(way[2])
        if self.is_walking:
            self.is_walking = distance > _ARRIVED or turn > 0.15
        else:
            self.is_walking = distance > self._slack or turn > 0.6
        self.carried += 0.12 * (self.is_walking - self.carried)
        if not self.is_walking:
            return np.zeros(3)
        velocity = way / [max(wait, 0.55), max(wait, 0.55), 0.5]
        velocity[:2] *= max(1 - (turn / 1.5) ** 2, 0.2)
        return velocity.clip(*_LIMITS)
