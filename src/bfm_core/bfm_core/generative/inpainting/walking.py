"""The velocities that follow a path, or keep the robot under a target of its head or pelvis."""

import math

import numpy as np

from bfm_core import robot
from bfm_core.arrays import Array
from bfm_core.errors import BfmError
from bfm_core.generative.route import Route, placed_at, seen_from

_PERIOD = 1 / robot.CONTROL_RATE
_LIMITS = np.array([[-0.6, -0.45, -1.2], [1.2, 0.45, 1.2]])  # m/s and rad/s
_ARRIVED, _ASTRAY = 0.06, 1.0  # m
_CLOSING, _SHARPEST_TURN = 1.6, 0.8  # 1/s toward the route, and rad/s
_DRIFT_GAIN, _LONGEST_LAG = 0.6, 0.7  # 1/s and m
_SETTING_OFF = 1.0  # s to reach its speed; a quicker first step lunges to the side
_HEADWAY = 0.1  # m


class Pursuit:
    """Walks along the route and toward it, facing where it goes."""

    def __init__(self, route: Route, speed: float) -> None:
        self._route, self._speed = route, speed
        self._under_way = 0.0
        self._before: Array | None = None
        self._lag = np.zeros(2)  # m that the robot has fallen short of its velocities, in odometry
        self.done = False

    def velocity(self, place: Array) -> Array:
        route = self._route
        if (away := route.advance(place)) > _ASTRAY and not self.done:
            raise BfmError(f"the robot is {away:.1f} m off the path, after {route.progress:.1f} m")
        here, near, middle, far = route.ahead(place, [0.0, 0.15, 0.35, 0.5])
        self.done |= route.remaining < _ARRIVED and math.hypot(*near) < 2 * _ARRIVED
        if self.done:
            return np.zeros(3)
        route.check_headway(_PERIOD, _HEADWAY)
        along, later = _direction(near - here), _direction(far - middle)
        off = math.atan2(along[1], along[0]) if route.remaining > 0.2 else 0.0
        bend = math.atan2(along[0] * later[1] - along[1] * later[0], along @ later) / 0.35
        speed = min(self._speed, 0.1 + 1.5 * route.remaining) * max(1 - (off / 1.1) ** 2, 0)
        self._under_way = min(self._under_way + _PERIOD / _SETTING_OFF, 1.0)
        speed *= self._under_way
        speed /= max(speed * abs(bend) / _SHARPEST_TURN, 1.0)
        forward, left = speed * along + _CLOSING * here
        wanted = np.array([forward, left, 2.0 * off + speed * bend]).clip(*_LIMITS)
        wanted[:2] += self._against_drift(place, wanted[:2])
        return wanted.clip(*_LIMITS)

    def _against_drift(self, place: Array, wanted: Array) -> Array:
        """Makes up for a slope, or for a walk that the arms or a crouch slow down."""
        origin = np.array([0.0, 0.0, place[2]])
        if self._before is not None and self._under_way == 1.0:
            self._lag += placed_at(origin, wanted) * _PERIOD - (place[:2] - self._before)
            self._lag *= min(1.0, _LONGEST_LAG / max(math.hypot(*self._lag), 1e-9))
        self._before = place[:2].copy()
        return _DRIFT_GAIN * seen_from(origin, self._lag)


def _direction(vector: Array) -> Array:
    return vector / max(math.hypot(*vector), 1e-6)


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
