"""All that the bridge decides. It does no I/O of its own; `wall` is a steady clock, in seconds."""

import math
import struct
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np

from bfm_bridge.gate import Gate
from bfm_bridge.intake import REMOTE_BYTES, Intake, SensorReading
from bfm_bridge.protocol import LOW_CMD, damping_command
from bfm_bridge.remote_presence import RemotePresence
from bfm_core.arrays import Array
from bfm_core.errors import BfmError
from bfm_core.robot import NUM_JOINTS
from bfm_ros.control_path import LITTLE_ENDIAN_CDR, PERIOD, Command, Control, all_finite
from bfm_ros.settings import setting
from bfm_ros.watchdog import Watchdog

BATTERY_MEMORY = 5.0  # s
# The built-in controller publishes lowcmd until it is released. We write once the topic has been
# silent for a moment, and take its last commands for a rival's only if they go on.
SILENCE, RELEASE_GRACE = 0.05, 0.5  # s
QUIET_TIME = 0.5  # s without another's command before the built-in controller may return
# After so long without states the robot may have restarted, with its own controller on. We damp
# for a while in case it has not, and then leave the motors until the next release.
RESTART_SILENCE, LAST_DAMPING_TIME = 10.0, 3.0  # s
_CRC_BYTES = slice(-4, None)


@dataclass(frozen=True)
class Settings:
    shadow: bool = setting(False, "Only read the robot: no release, and no lowcmd publisher")
    trust_tick: bool = setting(False, "Take the robot's time from LowState.tick, in ms")
    lockstep: bool = setting(False, "The robot is a simulator that waits for each command")
    lower_on_exit: bool = setting(True, "When told to exit, stay until the robot is lowered")
    patience: float = setting(0.0, "Seconds for which a simulator may wait for a late node")
    command_timeout: float = setting(0.07, "Damp after this many seconds without a command")
    state_timeout: float = setting(1.0, "Damp after this many seconds without a state")


@cache
def _damping_checksum(mode_machine: int) -> bytes:
    return LOW_CMD.encode(damping_command(mode_machine))[_CRC_BYTES]


class Relay:
    """`write` takes each serialised LowCmd."""

    def __init__(self, settings: Settings, write: Callable[[bytes], None]) -> None:
        self.gate = Gate(settings.command_timeout, settings.lockstep, settings.patience)
        self.intake = Intake(settings.trust_tick)
        self.closing = False
        self.remote = bytes(REMOTE_BYTES)
        self._settings, self._write_bytes = settings, write
        self._states = Watchdog(settings.state_timeout + settings.patience)
        self._last_state = float("-inf")
        self._let_go_at = math.inf
        self._approved: Command | None = None
        self._targets = bytes(4 * NUM_JOINTS)
        self._written: deque[bytes] = deque(maxlen=64)
        self._rival_commands, self._rival_heard = 0, float("-inf")
        self._released_at, self._other_heard = math.inf, float("-inf")  # wall
        self._mode_machine = 0
        self._presence = RemotePresence()
        self._battery, self._battery_heard = math.nan, float("-inf")

    @property
    def wants_release(self) -> bool:
        """The monitor has approved a command that the built-in controller is in the way of."""
        is_wanted = self._approved is not None and not self._approved.damping
        return is_wanted and self._released_at == math.inf

    @property
    def awaits_silence(self) -> bool:
        """The robot has confirmed the release, but another's commands still come."""
        return self._released_at < math.inf and not self.gate.released

    def on_lowstate(self, message: bytes, wall: float, newest: bool = True) -> bytes | None:
        """The serialised RobotState to publish, if any."""
        before = self.intake.time
        reading = self.intake.take(message, wall, newest)
        if reading is None:
            return None
        self.remote, self._mode_machine = reading.remote, reading.mode_machine
        is_outage = abs(self.intake.time - before) > self._settings.state_timeout
        if is_outage and self.gate.control == Control.COMMANDED:
            self.gate.control = Control.TIMED_OUT  # also if we were held up, and did not see it
        self._doubt_release(wall)
        self._states.feed(wall)
        self._last_state = wall
        self._write(self.gate.on_state(self.intake.time, wall, reading.mode_machine))
        return self._state(reading)

    def on_approved(self, command: Command, wall: float) -> None:
        if not (command.damping or all_finite(command.time, command.q, command.kp, command.kd)):
            return  # the monitor sends no such command
        self._approved = command
        record = self.gate.on_command(command, wall)
        if record is not None:
            self._write(record)
            self._targets = np.asarray(command.q, "<f4").tobytes()

    def on_released(self, wall: float) -> None:
        """The robot has confirmed the release."""
        self._released_at = wall
        self._take_motors(wall)

    def on_lowcmd(self, message: bytes, wall: float) -> None:
        """Every command on the topic, our own included."""
        checksum = message[_CRC_BYTES]
        if checksum in self._written:
            return
        self._other_heard = wall
        if wall - self._released_at > RELEASE_GRACE:
            self._rival_commands += 1
        if wall >= self._released_at or checksum == _damping_checksum(self._mode_machine):
            self._rival_heard = self.intake.time  # a monitor that lost its bridge, too

    def on_battery(self, percent: float) -> None:
        self._battery, self._battery_heard = percent, self.intake.time

    def on_tick(self, wall: float) -> bool:
        """Returns whether to send a heartbeat: with no states, the monitor would think us dead."""
        self._take_motors(wall)
        self._write(self.gate.on_tick(wall))
        if not self._settings.lockstep and self._states.expired(wall):
            self.time_out()
        return wall - self._last_state > 1.25 * PERIOD

    def time_out(self) -> None:
        self._write(self.gate.time_out())

    def hand_back(self) -> None:
        """Stop writing, or raise with the reason why not."""
        if self.gate.control == Control.COMMANDED:
            raise BfmError("the robot is being driven: run `bfm disarm`")
        if self.intake.time - self._rival_heard < QUIET_TIME:
            raise BfmError("something else still writes lowcmd: stop it, or run `bfm reset`")
        self._let_go()

    def on_handed_back(self) -> None:
        self.gate.control = Control.BUILT_IN

    def _take_motors(self, wall: float) -> None:
        if self.awaits_silence and wall - self._other_heard > SILENCE:
            self.gate.release()
            if self._approved:
                self.on_approved(self._approved, wall)

    def _let_go(self) -> None:
        self._released_at = math.inf
        self.gate.hand_back()

    def _doubt_release(self, wall: float) -> None:
        if self.awaits_silence and wall - self._last_state > RESTART_SILENCE:
            self._let_go()
        if self._settings.lockstep or self.gate.control in (Control.BUILT_IN, Control.COMMANDED):
            self._let_go_at = math.inf
        elif wall - self._last_state > RESTART_SILENCE:
            self._let_go_at = wall + LAST_DAMPING_TIME
        elif wall >= self._let_go_at:
            self._let_go()
            self.on_handed_back()

    def _write(self, record: Array | None) -> None:
        if record is not None:
            message = LOW_CMD.encode(record)
            self._written.append(message[_CRC_BYTES])
            self._write_bytes(message)

    def _state(self, reading: SensorReading) -> bytes:
        """Joined from bytes, as this lies between the robot's state and the policy."""
        intake, now = self.intake, self.intake.time
        battery = self._battery if now - self._battery_heard < BATTERY_MEMORY else math.nan
        counts = intake.bad_states, intake.rival_states, self._rival_commands
        remote = self._presence.update(reading.remote, now)
        flags = remote, self.closing, self.gate.control, reading.mode_machine
        parts = (
            LITTLE_ENDIAN_CDR,
            struct.pack("<iId", *self._stamp(now), now),
            reading.sensors,
            self._targets,
            struct.pack("<f3I", battery, *counts),
            reading.motor_health,
            struct.pack("<H??BB", intake.pressed_buttons(), *flags),
        )
        return b"".join(parts)

    def _stamp(self, now: float) -> tuple[int, int]:
        return divmod(round(now * 1e9) if self._settings.lockstep else time.time_ns(), 10**9)
