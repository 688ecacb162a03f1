"""Whether `odom` can be steered on. Needs no ROS; times are on the robot's clock, in seconds."""

import math
from collections import deque
from typing import NamedTuple

from bfm_core import rotations
from bfm_core.arrays import Array
from bfm_ros.control_path import PERIOD, ControlState

MAX_AGE = 0.4  # s
LENIENT_AGE = 1.0  # s, off the control path, where a busy machine delays topics unevenly
JUMP, JUMP_RATE = 0.12, 1.0  # m, and m more for each second, that its velocity does not explain
HEADING_JUMP = 0.15  # rad that the IMU did not turn
_HISTORY = 3000  # states; the detector may answer for an image that is a minute old
_EARLY = 0.25  # s by which a message may overtake its state


class Moment(NamedTuple):
    stamp: float
    time: float
    heading: float  # the IMU's; NaN if it is not known


class Pose(NamedTuple):
    """Of the pelvis in `odom`: m, a quaternion wxyz, and m/s along the axes of `odom`.

    Its height is above the ground under the robot.
    """

    time: float
    position: Array
    quat: Array
    velocity: Array


class RobotClock:
    """Turns stamps, whose clock can be set, into the robot's time, which never jumps."""

    def __init__(self) -> None:
        self.now = -math.inf
        self._moments: deque[Moment] = deque(maxlen=_HISTORY)

    def tick(self, state: ControlState) -> None:
        if state.time < self.now:  # the bridge has restarted
            self._moments.clear()
        self.now, (seconds, nanoseconds) = state.time, state.stamp
        self._moments.append(Moment(seconds + nanoseconds / 1e9, state.time, _heading(state.quat)))

    def find(self, stamp: float) -> Moment | None:
        """None for a stamp from another clock, or from long ago."""
        later: Moment | None = None
        for moment in reversed(self._moments):
            since = stamp - moment.stamp
            if since >= -1e-6:
                if later is None and since > _EARLY:
                    return None
                time = min(moment.time + since, later.time if later else math.inf)
                return Moment(stamp, time, moment.heading if since < PERIOD / 2 else math.nan)
            later = moment
        return None


class OdometryMonitor:
    """Give it the newest state, and then the newest odometry if there is any.

    `epoch` counts the gaps, jumps and restarts: a place that was noted in an earlier one means
    nothing now. `cause` tells of the last of them, and `since` when it was. `ground` is the
    height in `odom` of the ground under the robot, for its owner to keep up to date.
    """

    def __init__(self, max_age: float = MAX_AGE) -> None:
        self.clock, self._max_age = RobotClock(), max_age
        self.epoch, self.cause, self.since = 0, "no odometry has come", -math.inf
        self.has_come = False  # whether or not it could be trusted
        self.ground = 0.0
        self._last: Pose | None = None
        self._imu_offset = math.nan
        self._refusal = ""

    @property
    def age(self) -> float:
        return self.clock.now - self._last.time if self._last else math.inf

    def on_odometry(self, stamp: float, position: Array, quat: Array, velocity: Array) -> None:
        """`velocity` is in the pelvis's frame."""
        moment, self.has_come = self.clock.find(stamp), True
        if not (math.isfinite(position.sum() + velocity.sum()) and abs(quat @ quat - 1) < 0.1):
            self._refusal = "the odometry holds no valid pose"
        elif moment is None:
            self._refusal = "the odometry's stamps are not those of the robot's states"
        elif (late := self.clock.now - moment.time) > self._max_age:
            self._refusal = f"the odometry is {late:.1f} s late"
        else:
            pose = Pose(moment.time, position, quat, rotations.rotate(quat, velocity))
            self._check_continuity(pose, _heading(quat) - moment.heading)
            self._last, self._refusal = pose, ""

    def pose(self) -> Pose | None:
        """Carried forward to the newest state; None while it cannot be trusted."""
        last, age = self._last, self.age
        if last and abs(age) > self._max_age:
            self._last = last = None
            self._break("the odometry has stopped")
        if last is None:
            self.cause = self._refusal or self.cause
            return None
        position = last.position + min(max(age, 0.0), MAX_AGE) * last.velocity
        position[2] = last.position[2] - self.ground
        return last._replace(time=self.clock.now, position=position)

    def _check_continuity(self, pose: Pose, imu_offset: float) -> None:
        last, turn = self._last, abs(math.remainder(imu_offset - self._imu_offset, math.tau))
        if last is None or not math.isnan(imu_offset):
            self._imu_offset = imu_offset
        if last is None:
            self.since = pose.time if self.epoch else self.since
            return
        step = pose.time - last.time
        moved = pose.position - last.position - step * (pose.velocity + last.velocity) / 2
        if step < -self._max_age:
            self._break("the robot's clock has restarted")
        elif (distance := math.hypot(*moved[:2])) > JUMP + JUMP_RATE * abs(step):
            self._break(f"the odometry jumped by {distance:.1f} m")
        elif turn > HEADING_JUMP:
            self._break(f"the odometry's heading jumped by {math.degrees(turn):.0f} degrees")

    def _break(self, cause: str) -> None:
        self.epoch, self.cause, self.since = self.epoch + 1, cause, self.clock.now


def _heading(quat: Array) -> float:
    """`rotations.twist` of one quaternion, in a tenth of the time."""
    w, _, _, z = quat.tolist()
    return 2 * math.atan2(z, w)
