"""Steers the robot to targets on odometry. No I/O: each move yields the velocities to ask for.

Triples are forward, left and yaw: in m and rad, or in m/s and rad/s.
"""

import math
from collections.abc import Iterator

import numpy as np

from bfm_core import rotations
from bfm_core.arrays import Array
from bfm_core.errors import BfmError
from bfm_core.rotations import rotate_xy
from bfm_planner.plan import WALK_SPEED, Arc, Move, Turn, Walk

USUAL = np.array([[-0.45, -0.3, -0.9], [0.7, 0.3, 0.9]])  # the range of a step with no speed
GAIN = np.array([1.3, 1.3, 2.0])  # 1/s
BRAKING = 0.6  # m/s^2
INTEGRAL_GAIN = 1.0  # 1/s^2; a robot that ignores a slow command is asked for more and more
INTEGRAL_LIMIT = np.array([0.3, 0.25, 0.5])

ARRIVED = (0.06, math.radians(3))  # stop within this distance and angle
ACCEPTED = (0.1, math.radians(6))  # and, once standing, go again unless within this
GOOD_ENOUGH = (0.3, math.radians(15))  # when the time is up
# A turn drifts, and may begin as near an obstacle as the collision guard lets the robot go.
TURN_SLACK = 0.1  # m of drift that it leaves to the next walk
# Beside a thing that it is to handle.
PASSING, DOCKED, WELL_DOCKED = (0.08, math.radians(10)), (0.025, math.radians(5)), (0.055, 0.16)
DOCKED_LOADED, WELL_DOCKED_LOADED = (0.025, 0.16), (0.06, 0.25)
DOCKING, CREEPING = np.array([[-0.3, -0.25, -0.8], [0.3, 0.25, 0.8]]), 0.12  # m/s and rad/s
LAG = 0.4  # s by which the robot follows a change of velocity
SETTLE_TIME = 1.0  # s
SPARE_TIME = 10.0  # s, on top of three times what a step should take
STILL = np.zeros(3)

Velocities = Iterator[Array]


def cruising_velocity(step: Move) -> Array:
    """The velocity in the middle of the step."""
    if isinstance(step, Turn):
        rate = math.radians(step.speed) if step.speed else USUAL[1, 2]
        return np.array([0.0, 0.0, math.copysign(rate, step.degrees)])
    if isinstance(step, Arc):
        speed = step.speed or min(WALK_SPEED, step.radius)
        return np.array([speed, 0.0, math.copysign(speed / step.radius, step.degrees)])
    if not step.length:
        return STILL
    heading = np.array([step.forward, step.left, 0.0]) / step.length
    usual = 1 / np.maximum(heading / USUAL[0], heading / USUAL[1]).max()
    return heading * (step.speed or (min(usual, WALK_SPEED) if step.during else usual))


class PoseController:
    """Each target follows from the one before, not from where the robot ended, so that errors
    do not add up. Headings are not wrapped: a full turn is 2 pi."""

    def __init__(self) -> None:
        self.time = -math.inf
        self.pose, self.target = np.zeros(3), np.zeros(3)
        self.period = self._slack = 0.0
        self._integral = np.zeros(3)
        self._coasting = np.zeros(2)  # m that a creep has asked for, and that are still to come

    def sense(self, time: float, position: Array, quat: Array) -> None:
        self.period, self.time = min(time - self.time, 0.1), time
        self.pose[:2] = position[:2]
        self._coasting *= math.exp(-self.period / LAG)
        self.pose[2] += rotations.wrap_angle(rotations.twist(quat) - self.pose[2])

    def start_here(self, keep_heading: bool = False) -> None:
        """Later targets follow from where the robot is now."""
        off = rotations.wrap_angle(self.target[2] - self.pose[2]) if keep_heading else 0.0
        self.target = self.pose + np.array([0.0, 0.0, off])

    def stand(self, seconds: float) -> Velocities:
        until = self.time + seconds
        while self.time < until:
            yield STILL

    def move(self, step: Move) -> Velocities:
        """Raises BfmError if the robot does not get there."""
        start, cruise = self.target.copy(), cruising_velocity(step)
        if isinstance(step, Walk):
            change = np.array([step.forward, step.left, 0.0])
        else:
            angle = math.radians(step.degrees)
            radius = math.copysign(step.radius, angle) if isinstance(step, Arc) else 0.0
            change = np.array([radius * math.sin(angle), radius * (1 - math.cos(angle)), angle])
        self.target = start + rotate_xy(change, start[2])
        axis = np.abs(cruise).argmax() if isinstance(step, Walk) else 2
        deadline = self.time + 3 * abs(change[axis] / (cruise[axis] or 1.0)) + SPARE_TIME
        if isinstance(step, Arc):
            yield from self._circle(start, radius, cruise, deadline)
            cruise = STILL
        slack = TURN_SLACK * isinstance(step, Turn)
        yield from self.reach(deadline, cruise, rotate_xy(cruise, start[2]), slack)

    def reach(
        self, deadline: float, cruise: Array = STILL, line: Array = STILL, slack: float = 0.0
    ) -> Velocities:
        """Goes to the target, or within `slack` m of it, comes to rest, and goes again if need be.

        `cruise` is the velocity on the way in the robot's frame, and `line` the same in the world.
        """
        self._slack = slack
        limits = np.array([np.minimum(USUAL[0], cruise), np.maximum(USUAL[1], cruise)])
        if cruise[2]:
            limits[:, 2] = -abs(cruise[2]), abs(cruise[2])
        while True:
            self._integral[:] = 0.0
            while not self._within(ARRIVED) and self.time <= deadline:
                yield self._steer(line[:2], limits)
            yield from self.stand(SETTLE_TIME)
            is_late = self.time > deadline
            if self._within(GOOD_ENOUGH if is_late else ACCEPTED):
                return
            if is_late:
                distance, angle = self._error()
                raise BfmError(
                    f"it ended {distance:.2f} m and {math.degrees(angle):.0f} degrees off"
                )

    def pass_by(self, deadline: float) -> Velocities:
        """Near the target, without coming to rest."""
        yield from self._creep(PASSING, deadline, CREEPING)

    def dock(self, deadline: float, is_loaded: bool) -> Velocities:
        """As near the target as it can come to rest in the time. Each step loosens a load."""
        aimed = DOCKED_LOADED if is_loaded else DOCKED
        accepted = WELL_DOCKED_LOADED if is_loaded else WELL_DOCKED
        while not self._within(accepted) and self.time <= deadline:
            yield from self._creep(aimed, deadline, CREEPING * (1 + 0.5 * is_loaded))
            yield from self.stand(SETTLE_TIME)

    def is_docked_at(self, pose: Array) -> bool:
        angle = abs(float(rotations.wrap_angle(pose[2] - self.pose[2])))
        return math.dist(pose[:2], self.pose[:2]) <= WELL_DOCKED[0] and angle <= WELL_DOCKED[1]

    def _creep(self, tolerance: tuple[float, float], deadline: float, least: float) -> Velocities:
        """Steers the place to which the robot would coast, as it would else run into the thing."""
        self._slack, self._integral[:] = 0.0, 0.0
        while not self._within(tolerance) and self.time <= deadline:
            velocity = self._steer(STILL[:2], DOCKING)
            if self._error()[0] > tolerance[0]:
                velocity[:2] *= max(least / (math.hypot(*velocity[:2]) + 1e-9), 1.0)
            self._coasting += self.period * rotate_xy(velocity[:2], self.pose[2])
            yield velocity

    def _circle(self, start: Array, radius: float, cruise: Array, deadline: float) -> Velocities:
        """Until nearly round. The radius is negative for a circle to the right."""
        centre = (start + rotate_xy(np.array([0.0, radius, 0.0]), start[2]))[:2]
        tangent = start[2]
        while (self.target[2] - tangent) * radius > 0.2 and self.time <= deadline:
            x, y = (self.pose[:2] - centre) / radius
            tangent += rotations.wrap_angle(math.atan2(x, -y) - tangent)
            inward = radius * (math.hypot(x, y) - 1)
            correction = GAIN * [0.0, inward, tangent - self.pose[2]]
            yield cruise + np.clip(correction, *USUAL)

    def _offset(self) -> Array:
        offset = self.target - self.pose
        offset[:2] -= self._coasting
        offset[:2] *= max(1 - self._slack / (math.hypot(*offset[:2]) + 1e-9), 0.0)
        return offset

    def _error(self) -> tuple[float, float]:
        error = self._offset()
        return math.hypot(*error[:2]), abs(error[2])

    def _within(self, tolerance: tuple[float, float]) -> bool:
        return bool(np.less_equal(self._error(), tolerance).all())

    def _steer(self, line: Array, limits: Array) -> Array:
        error = self._offset()
        pull = GAIN * error
        if speed := math.hypot(*line):
            left = float(error[:2] @ line) / speed
            wanted = min(GAIN[0] * left, speed, math.sqrt(2 * BRAKING * abs(left)))
            pull[:2] += (wanted - GAIN[0] * left) * line / speed
        error, pull = rotate_xy(error, -self.pose[2]), rotate_xy(pull, -self.pose[2])
        asked = pull + self._integral
        velocity = np.clip(asked, *limits)
        # Integrate only what is not saturated, and forget it when the error changes sign.
        grown = self._integral + INTEGRAL_GAIN * self.period * error
        keep = (velocity == asked) & (error * grown > 0) & (np.abs(GAIN * error) < INTEGRAL_LIMIT)
        self._integral = np.where(keep, np.clip(grown, -INTEGRAL_LIMIT, INTEGRAL_LIMIT), 0.0)
        return velocity
