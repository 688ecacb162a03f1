"""Checks every LowState, and picks one for each control period. No I/O; times are in seconds."""

import math
from functools import cache
from struct import Struct
from typing import NamedTuple

import numpy as np

from bfm_bridge.protocol import LOW_STATE, ProtocolError
from bfm_core.arrays import Array
from bfm_core.robot import NUM_JOINTS, RobotSpec
from bfm_ros.control_path import PERIOD

PERIOD_MS = round(1000 * PERIOD)
MAX_TICK_STEP, MAX_TICK_STEP_BACK = 1000, 50  # between two states of one sender
# Seconds of the sender's silence after which another tick is believed: as after a restart; sooner
# if states with another tick keep coming; and not so soon after a rival was heard.
SENDER_PATIENCE, JUMP_PATIENCE, RIVAL_PATIENCE = 0.25, 0.025, 5.0
REMOTE_BYTES = 40
_TICKS = 2**32
_TICK_AT, _REMOTE_AT = LOW_STATE.offset("tick"), LOW_STATE.offset("wireless_remote")
_MODE_MACHINE_AT = LOW_STATE.offset("mode_machine")
_TICK_AND_BUTTONS = Struct(f"<{_TICK_AT}xI{_REMOTE_AT - _TICK_AT - 2}xH")


class SensorReading(NamedTuple):
    """What the stack uses of a LowState. The bytes are laid out as in RobotState."""

    sensors: bytes  # from quat to tau
    motor_health: bytes  # from motor_faults to winding_temperature
    remote: bytes  # as in LowState
    mode_machine: int


@cache
def _byte_places(mode_machine: int) -> tuple[Array, int]:
    """Where the struct holds each byte of a reading, and how many of them are the sensors'.

    The slots of joints that this type cannot move are invalid. They are read from past the
    struct's end, as zeros.
    """
    struct = np.zeros(LOW_STATE.dtype.itemsize, np.uint8)
    record = struct.view(LOW_STATE.dtype).reshape(())
    imu, motors = record["imu_state"], record["motor_state"][:NUM_JOINTS]
    sensors = [imu[name] for name in ("quaternion", "gyroscope", "accelerometer")]
    sensors += [motors[name] for name in ("q", "dq", "tau_est")]
    places: list[int] = []
    for field in [*sensors, motors["motorstate"], *motors["temperature"].T]:
        struct[:] = 0
        field.view(f"<i{field.itemsize}")[:] = -1
        found = struct.nonzero()[0].reshape(len(field), -1)
        if len(field) == NUM_JOINTS:
            found[~RobotSpec(mode_machine).active] = len(struct)
        places += found.ravel().tolist()
    return np.array(places), sum(field.nbytes for field in sensors)


class Intake:
    """Follows one sender by its tick, so that a second one cannot mix in its states.

    A tick may repeat, step back or jump. Only two series of ticks that take turns are two senders.
    """

    def __init__(self, trust_tick: bool) -> None:
        self.bad_states = self.rival_states = 0
        self.time = 0.0  # on the robot's clock, of the last state picked
        self._trust_tick = trust_tick
        self._tick, self._heard = 0, float("-inf")
        self._strangers, self._rival_heard = 0, float("-inf")
        self._period, self._picked = -1, b""
        self._buttons = 0

    def take(self, message: bytes, wall: float, newest: bool = True) -> SensorReading | None:
        """Its reading, if it is sound, the newest there is, and the first such of its period."""
        try:
            struct = LOW_STATE.checked_struct(message)
        except ProtocolError:
            self.bad_states += 1
            return None
        tick, buttons = _TICK_AND_BUTTONS.unpack_from(struct)
        if not self._is_senders(tick, wall):
            self._strangers += 1
            return None
        self._tick, self._heard, self._strangers = tick, wall, 0
        self._buttons |= buttons
        milliseconds = tick if self._trust_tick else round(1000 * wall)
        if milliseconds // PERIOD_MS == self._period or not newest:
            return None
        if struct == self._picked:  # a gap, which the sender fills with its last state
            return None
        self._picked = struct
        reading = _read(struct)
        if reading is None:
            self.bad_states += 1
        else:
            self._period, self.time = milliseconds // PERIOD_MS, milliseconds / 1000
        return reading

    def pressed_buttons(self) -> int:
        """Those seen in any state since the last call."""
        buttons, self._buttons = self._buttons, 0
        return buttons

    def _is_senders(self, tick: int, wall: float) -> bool:
        if (tick - self._tick + MAX_TICK_STEP_BACK) % _TICKS <= MAX_TICK_STEP + MAX_TICK_STEP_BACK:
            if self._strangers:
                self.rival_states += self._strangers
                self._rival_heard = wall
            return True
        patience = JUMP_PATIENCE if self._strangers else SENDER_PATIENCE
        return wall - self._heard > patience and wall - self._rival_heard > RIVAL_PATIENCE


def _read(struct: bytes) -> SensorReading | None:
    """None if it holds NaN or infinity, or no orientation."""
    places, sensor_bytes = _byte_places(struct[_MODE_MACHINE_AT])
    gathered = np.frombuffer(struct + b"\0", np.uint8).take(places).tobytes()
    sensors, motor_health = gathered[:sensor_bytes], gathered[sensor_bytes:]
    numbers = memoryview(sensors).cast("f")
    if not (math.isfinite(sum(numbers)) and 0.9 < math.hypot(*numbers[:4]) < 1.1):
        return None
    remote = struct[_REMOTE_AT : _REMOTE_AT + REMOTE_BYTES]
    return SensorReading(sensors, motor_health, remote, struct[_MODE_MACHINE_AT])
