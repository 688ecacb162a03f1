"""The task of the shipped adapter: to walk along a path on the floor."""

import numpy as np
from numpy.typing import ArrayLike

from bfm_core.arrays import Array, finite_array
from bfm_core.errors import BfmError, InputError
from bfm_core.generative.behaviour import Situation
from bfm_core.generative.route import Route, checked_waypoints
from bfm_core.generative.tokens.layout import FRAME_RATE
from bfm_core.generative.tokens.task import Task

SPEEDS, USUAL_SPEED = (0.4, 0.9), 0.6  # m/s
_AHEAD = np.array([0.0, 0.45, 0.9, 1.5])  # m along the path
_ARRIVED = 0.12  # m from its end, which the last step covers
_COASTING = 0.45  # s for which it keeps its pace as it is blended to the stand
_PACE_WEIGHT = 0.3  # of each frame in that pace
_BRAKING = 0.6  # m/s^2
_SETTING_OFF = 1.2  # s over which the bearings fade in: from a stand, it would lunge to the side
_LOST = 1.5  # m from the path
_PATIENCE, _HEADWAY = 10.0, 0.2  # s in which it must advance so many m


class FollowPath(Task):
    """From where the robot is, through waypoints (N, 2) in metres. It needs odometry.

    They are ahead and to the left of the robot at the start, unless `in_odometry`.
    """

    NAME, TEXT, SIZE = "path", "walk", 10

    def __init__(
        self, waypoints: ArrayLike, speed: float = USUAL_SPEED, in_odometry: bool = False
    ) -> None:
        self._waypoints, self._in_odometry = checked_waypoints(waypoints), in_odometry
        if not finite_array(speed, (), "the speed") > 0:
            raise InputError(f"the speed must be above 0 m/s, not {speed}")
        self._cruise = self.speed = float(np.clip(speed, *SPEEDS))
        if self._cruise != speed:
            self.note = f"speed limited to {self._cruise:g} m/s"
        self.route: Route | None = None
        self.ahead = np.zeros((len(_AHEAD), 2))  # points of the path, seen from the robot
        self._mark = self._waited = self._heed = self._pace = 0.0

    def condition(self, situation: Situation) -> Array:
        """The way to the path, the bearings of three points along it, the speed, and a 1."""
        place = situation.located()
        route = self.route = self.route or Route.starting_at(
            place, self._waypoints, self._in_odometry
        )
        before, away = route.progress, route.advance(place)
        self._pace += _PACE_WEIGHT * ((route.progress - before) * FRAME_RATE - self._pace)
        self.done = self.done or route.remaining < _ARRIVED + _COASTING * self._pace
        if not self.done:
            self._check_headway(route, away)
        self.ahead = route.ahead(place, _AHEAD)
        self.speed = min(self._cruise, max(np.sqrt(2 * _BRAKING * route.remaining), SPEEDS[0]))
        bearings = np.arctan2(self.ahead[1:, 1], self.ahead[1:, 0])
        offset, haste = np.tanh(self.ahead[0] / 0.3), (self.speed - USUAL_SPEED) / 0.2
        self._heed = min(self._heed + 1 / (FRAME_RATE * _SETTING_OFF), 1.0)
        turns = 1.5 * self._heed * np.tanh(1.3 * bearings)
        return np.r_[1.5 * offset, turns, 1 - np.cos(bearings), haste, 1.0]

    def _check_headway(self, route: Route, away: float) -> None:
        self._waited += 1 / FRAME_RATE
        if route.progress > self._mark + _HEADWAY:
            self._mark, self._waited = route.progress, 0.0
        if away > _LOST:
            raise BfmError(f"the robot is {away:.1f} m off its path, and has given up")
        if self._waited > _PATIENCE:
            raise BfmError(f"the robot has made no way along its path for {_PATIENCE:g} s")
