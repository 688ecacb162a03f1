"""Carries out a plan on odometry. No I/O: a time and a pose go in, and a velocity comes out."""

import math

import numpy as np

from bfm_core import rotations
from bfm_core.arrays import Array
from bfm_core.errors import BfmError
from bfm_planner.plan import Step, Turn, Wait, Walk

# Triples are forward, left and yaw: in m and rad, or in m/s and rad/s.
SLOWEST = np.array([-0.45, -0.3, -0.9])
FASTEST = np.array([0.7, 0.3, 0.9])
GAIN = np.array([1.3, 1.3, 2.0])  # 1/s
INTEGRAL_GAIN = 1.0  # 1/s^2; a robot that ignores a slow command is asked for more and more
INTEGRAL_LIMIT = np.array([0.3, 0.25, 0.5])
LOOKAHEAD = 0.6  # m along the line to the target, so that the robot walks on that line

ARRIVED = (0.06, math.radians(3))  # stop within this distance and angle
ACCEPTED = (0.1, math.radians(6))  # and, once standing, go again unless within this
GOOD_ENOUGH = (0.3, math.radians(15))  # when the time is up
SETTLE_TIME = 1.0  # s
SPARE_TIME = 10.0  # s, on top of three times what a step should take
FALLEN_TILT = 1.0  # rad
GET_UP_TIME = 15.0  # s to wait for a robot that is down when the plan comes
STRAIGHTEN_TIME = 3.0  # s more, once its pelvis is upright


class Execution:
    """Each target follows from the one before, not from where the robot ended, so that errors
    do not add up. Headings are not wrapped: a full turn is 2 pi."""

    def __init__(self, steps: list[Step]) -> None:
        self.steps = steps
        self.index = 0
        self._pose = np.zeros(3)
        self._target = np.zeros(3)
        self._origin = np.zeros(2)
        self._integral = np.zeros(3)
        self._time: float | None = None
        self._asked_at, self._last_down = math.inf, -math.inf
        self._deadline = 0.0
        self._standing_until: float | None = None

    @property
    def done(self) -> bool:
        return self.index == len(self.steps)

    def update(self, time: float, position: Array, quat: Array) -> Array:
        """The velocity to ask for. Raises BfmError if the step has failed."""
        is_down = bool(rotations.tilt(quat) > FALLEN_TILT)
        if self._time is None and self._is_getting_up(time, is_down):
            return np.zeros(3)
        if is_down:
            raise BfmError("the robot has fallen")
        self._pose[:2] = position[:2]
        self._pose[2] += rotations.wrap_angle(rotations.twist(quat) - self._pose[2])
        if self._time is None:
            self._target, self._time = self._pose.copy(), time
            self._begin(time)
        period, self._time = time - self._time, time

        if self._standing_until is not None:
            if time >= self._standing_until:
                self._review(time)
        elif self._within(ARRIVED) or time > self._deadline:
            self._standing_until = time + SETTLE_TIME
        else:
            return self._steer(period)
        return np.zeros(3)

    def _is_getting_up(self, time: float, is_down: bool) -> bool:
        self._asked_at = min(self._asked_at, time)
        if is_down:
            self._last_down = time
        return time - self._last_down < STRAIGHTEN_TIME and time - self._asked_at < GET_UP_TIME

    def _begin(self, time: float) -> None:
        step = self.steps[self.index]
        self._origin = self._target[:2].copy()
        self._integral[:] = 0.0
        self._standing_until = time + step.seconds if isinstance(step, Wait) else None
        move = np.zeros(3)
        if isinstance(step, Walk):
            move[:2] = step.forward, step.left
        elif isinstance(step, Turn):
            move[2] = math.radians(step.degrees)
        self._target += _turned(move, self._target[2])
        expected = np.maximum(move / FASTEST, move / SLOWEST).max()
        self._deadline = time + 3 * expected + SPARE_TIME

    def _review(self, time: float) -> None:
        """The robot has come to rest: go on to the next step, try again, or give up."""
        late = time > self._deadline
        waited = isinstance(self.steps[self.index], Wait)
        if waited or self._within(GOOD_ENOUGH if late else ACCEPTED):
            self.index += 1
            if not self.done:
                self._begin(time)
        elif late:
            distance, angle = self._error()
            raise BfmError(f"it ended {distance:.2f} m and {math.degrees(angle):.0f} degrees off")
        else:
            self._standing_until = None
            self._integral[:] = 0.0

    def _error(self) -> tuple[float, float]:
        error = self._target - self._pose
        return math.hypot(*error[:2]), abs(error[2])

    def _within(self, tolerance: tuple[float, float]) -> bool:
        return bool(np.less_equal(self._error(), tolerance).all())

    def _steer(self, period: float) -> Array:
        error = self._target - self._pose
        line = self._target[:2] - self._origin
        if length := math.hypot(*line):
            beyond = max(0.0, float(error[:2] @ line) / length - LOOKAHEAD)
            error[:2] -= beyond * line / length
        error = _turned(error, -self._pose[2])
        wanted = GAIN * error + self._integral
        velocity = np.clip(wanted, SLOWEST, FASTEST)
        # Integrate only what is not saturated, and forget it when the error changes sign.
        grown = self._integral + INTEGRAL_GAIN * period * error
        keep = (velocity == wanted) & (error * grown > 0) & (np.abs(GAIN * error) < INTEGRAL_LIMIT)
        self._integral = np.where(keep, np.clip(grown, -INTEGRAL_LIMIT, INTEGRAL_LIMIT), 0.0)
        return velocity


def _turned(move: Array, angle: float) -> Array:
    cos, sin = math.cos(angle), math.sin(angle)
    return np.array([cos * move[0] - sin * move[1], sin * move[0] + cos * move[1], move[2]])
