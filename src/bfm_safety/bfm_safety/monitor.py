"""The safety state machine. No I/O; times are on the robot's clock, in seconds."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from bfm_core.arrays import Array
from bfm_core.errors import BfmError
from bfm_core.robot import NUM_JOINTS
from bfm_core.robot.limiter import limit_targets

MAX_KP = 500.0  # N m/rad
MAX_KD = 20.0  # N m s/rad


class State(IntEnum):
    """The values are SafetyStatus's."""

    DISARMED = 0
    ARMED = 1
    STOPPED = 2


class Reading(NamedTuple):
    time: float
    q: Array
    dq: Array
    imu: Array  # every number that the IMU gave
    taken_over: bool  # the built-in controller no longer has the motors
    timed_out: bool  # the bridge is damping on its own account


class Command(NamedTuple):
    time: float  # of the reading that it answers
    damping: bool
    q: Array
    kp: Array
    kd: Array


class Monitor:
    """Methods that take an event return the command to pass on, if there is one."""

    def __init__(self, command_timeout: float) -> None:
        self.state = State.DISARMED
        self.reason = "not armed yet"
        self._timeout = command_timeout
        self._reading: Reading | None = None
        self._early: Command | None = None
        self._last_command = float("-inf")

    def on_reading(self, reading: Reading) -> Command | None:
        self._reading = reading
        if self.state == State.ARMED and (fault := self._reading_fault(reading)):
            return self.stop(fault)
        early, self._early = self._early, None
        approved = self.on_command(early) if early else None
        return approved if self.state == State.ARMED else self._damping()

    def on_command(self, command: Command) -> Command | None:
        reading = self._reading
        if reading is None:
            return None
        if fault := _command_fault(command):
            return self.stop(fault) if self.state == State.ARMED else None
        if command.time > reading.time:  # it overtook its state, which the limiter needs
            self._early = command
            return None
        if reading.time - command.time > self._timeout:
            return None
        self._last_command = command.time
        if self.state != State.ARMED:
            return None
        limited = limit_targets(command.q, reading.q, reading.dq, command.kp, command.kd)
        return command._replace(q=limited)

    def on_silence(self) -> Command | None:
        """No state has come for too long."""
        self._last_command = float("-inf")
        return self.stop("the robot's state stopped") if self.state == State.ARMED else None

    def stop(self, reason: str) -> Command | None:
        """Damp until `reset`. The first reason is kept."""
        if self.state != State.STOPPED:
            self.state, self.reason = State.STOPPED, reason
        return self._damping()

    def reset(self) -> None:
        if self.state == State.STOPPED:
            self.state, self.reason = State.DISARMED, "reset"

    def arm(self) -> None:
        """Let commands pass, or raise with the reason why not."""
        if refusal := self.arming_refusal():
            raise BfmError(refusal)
        self.state, self.reason = State.ARMED, "armed"

    def arming_refusal(self) -> str | None:
        if self.state == State.STOPPED:
            return f"stopped ({self.reason}): run `bfm reset` first"
        if self._reading is None:
            return "no state from the robot yet"
        if self._is_late(self._reading):
            return "no commands from the controller: is it running and active?"
        return self._reading_fault(self._reading)

    def _is_late(self, reading: Reading) -> bool:
        return reading.time - self._last_command > self._timeout

    def _reading_fault(self, reading: Reading) -> str | None:
        if not _finite(reading.q, reading.dq, reading.imu):
            return "the robot's state holds NaN or infinity"
        # While the built-in controller balances the robot, a late command harms nothing.
        if reading.taken_over and self._is_late(reading):
            return "the controller's commands stopped"
        if reading.timed_out:
            return "the bridge timed out and damped the motors"
        return None

    def _damping(self) -> Command | None:
        if self._reading is None:
            return None
        zeros = np.zeros(NUM_JOINTS)
        return Command(self._reading.time, True, zeros, zeros, zeros)


def _finite(*arrays: Array) -> bool:
    return bool(np.isfinite(np.concatenate(arrays)).all())


def _command_fault(command: Command) -> str | None:
    if not _finite(np.array([command.time]), command.q, command.kp, command.kd):
        return "a command held NaN or infinity"
    if min(command.kp.min(), command.kd.min()) < 0:
        return "a command had a negative gain"
    if command.kp.max() > MAX_KP or command.kd.max() > MAX_KD:
        return f"a command had a gain above kp {MAX_KP:g} or kd {MAX_KD:g}"
    if command.damping:
        return "the controller asked for damping"
    return None
