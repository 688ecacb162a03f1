"""The task of the shipped adapter: to walk along a path on the floor."""

from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bfm_core.arrays import Array, finite_array
from bfm_core.errors import BfmError, InputError
from bfm_core.generative.behaviour import Situation
from bfm_core.generative.route import Route, checked_waypoints
from bfm_core.generative.tokens.layout import FRAME_RATE
from bfm_core.generative.tokens.task import Task

SPEEDS, USUAL_SPEED = (0.4, 0.9), 0.6  # m/s
AHEAD = np.array([0.0, 0.45, 0.9, 1.5])  # m along the path
ARRIVED = 0.12  # m from its end, which the last step covers
COASTING = 0.45  # s for which it keeps its pace as it is blended to the stand
PACE_WEIGHT = 0.3  # of each frame in that pace
BRAKING = 0.6  # m/s^2
SETTING_OFF = 1.2  # s over which the bearings fade in: from a stand, it would lunge to the side
LOST = 1.5  # m from the path
HEADWAY = 0.2  # m


def encoded(nearest: Any, bearings: Any, speed: Any, heed: float, xp: ModuleType = np) -> Any:
    """The way to the path, the bearings of three points along it, the speed, and a 1."""
    haste, turns = (speed[..., None] - USUAL_SPEED) / 0.2, 1.5 * heed * xp.tanh(1.3 * bearings)
    parts = [1.5 * xp.tanh(nearest / 0.3), turns, 1 - xp.cos(bearings), haste, xp.ones_like(haste)]
    return xp.concatenate(parts, -1)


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
        self.ahead = np.zeros((len(AHEAD), 2))  # points of the path, seen from the robot
        self._heed = self._pace = 0.0

    def condition(self, situation: Situation) -> Array:
        place = situation.located()
        route = self.route = self.route or Route.starting_at(
            place, self._waypoints, self._in_odometry
        )
        before, away = route.progress, route.advance(place)
        self._pace += PACE_WEIGHT * ((route.progress - before) * FRAME_RATE - self._pace)
        self.done = self.done or route.remaining < ARRIVED + COASTING * self._pace
        if not self.done:
            if away > LOST:
                raise BfmError(f"the robot is {away:.1f} m off its path, and has given up")
            route.check_headway(1 / FRAME_RATE, HEADWAY)
        self.ahead = route.ahead(place, AHEAD)
        self.speed = min(self._cruise, max(np.sqrt(2 * BRAKING * route.remaining), SPEEDS[0]))
        bearings = np.arctan2(self.ahead[1:, 1], self.ahead[1:, 0])
        self._heed = min(self._heed + 1 / (FRAME_RATE * SETTING_OFF), 1.0)
        return encoded(self.ahead[0], bearings, np.array(self.speed), self._heed)
