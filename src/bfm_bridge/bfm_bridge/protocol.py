"""LowState and LowCmd as numpy records, and their bytes on the wire.

Building them as Python message objects would take most of a core at 500 Hz. A record has the
layout of Unitree's C struct, which is what the CRC covers. On the wire (CDR) each number is
aligned but the nested structs are not, so the same bytes lie at other offsets.
"""

from collections.abc import Iterator

import numpy as np

from bfm_bridge.crc import unitree_crc
from bfm_core.arrays import Array
from bfm_core.robot import NUM_JOINTS
from bfm_ros.control_path import LITTLE_ENDIAN_CDR

SLOTS = 35
DAMPING_KD = 8.0  # N m s/rad, with which the robot sinks to the floor


class ProtocolError(ValueError):
    """A message has the wrong size, encoding or checksum."""


def _struct(*fields: tuple) -> np.dtype:
    return np.dtype(list(fields), align=True)


def _numbers(dtype: np.dtype, offset: int = 0) -> Iterator[tuple[int, int]]:
    """The offset and size of every number in a struct, in order."""
    if dtype.fields:
        for member, start, *_ in dtype.fields.values():
            yield from _numbers(member, offset + start)
    elif dtype.subdtype:
        for start in range(0, dtype.itemsize, dtype.base.itemsize):
            yield from _numbers(dtype.base, offset + start)
    else:
        yield offset, dtype.itemsize


class Codec:
    """Converts one kind of record, whose last word is its CRC, to and from serialised messages."""

    def __init__(self, *fields: tuple) -> None:
        self.dtype = _struct(*fields, ("crc", "<u4"))
        in_struct: list[int] = []
        on_wire: list[int] = []
        end = 0
        for offset, size in _numbers(self.dtype):
            start = end + -end % size
            end = start + size
            in_struct += range(offset, offset + size)
            on_wire += range(start, end)
        self._in_struct, self._on_wire = np.array(in_struct), np.array(on_wire)
        self._wire_size = end

    def blank(self) -> Array:
        return np.zeros((), self.dtype)

    def encode(self, record: Array) -> bytes:
        """Set the record's CRC, and serialise it."""
        struct = record.reshape(1).view(np.uint8)
        record["crc"] = unitree_crc(struct[:-4].tobytes())
        wire = np.zeros(self._wire_size, np.uint8)
        wire[self._on_wire] = struct[self._in_struct]
        return LITTLE_ENDIAN_CDR + wire.tobytes()

    def decode(self, message: bytes) -> Array:
        """The record in a serialised message, if its CRC is right."""
        header = len(LITTLE_ENDIAN_CDR)
        if message[:2] != LITTLE_ENDIAN_CDR[:2] or len(message) < header + self._wire_size:
            raise ProtocolError("wrong size or encoding")
        struct = np.zeros(self.dtype.itemsize, np.uint8)
        struct[self._in_struct] = np.frombuffer(message, np.uint8, offset=header)[self._on_wire]
        record = struct.view(self.dtype).reshape(())
        if record["crc"] != unitree_crc(struct[:-4].tobytes()):
            raise ProtocolError("wrong CRC")
        return record


_MOTOR_CMD = _struct(
    ("mode", "u1"),
    *((name, "<f4") for name in ("q", "dq", "tau", "kp", "kd")),
    ("reserve", "<u4"),
)
_IMU_STATE = _struct(
    ("quaternion", "<f4", 4),
    *((name, "<f4", 3) for name in ("gyroscope", "accelerometer", "rpy")),
    ("temperature", "<i2"),
)
_MOTOR_STATE = _struct(
    ("mode", "u1"),
    *((name, "<f4") for name in ("q", "dq", "ddq", "tau_est")),
    ("temperature", "<i2", 2),
    ("vol", "<f4"),
    ("sensor", "<u4", 2),
    ("motorstate", "<u4"),
    ("reserve", "<u4", 4),
)

LOW_CMD = Codec(
    ("mode_pr", "u1"),
    ("mode_machine", "u1"),
    ("motor_cmd", _MOTOR_CMD, SLOTS),
    ("reserve", "<u4", 4),
)
LOW_STATE = Codec(
    ("version", "<u4", 2),
    ("mode_pr", "u1"),
    ("mode_machine", "u1"),
    ("tick", "<u4"),
    ("imu_state", _IMU_STATE),
    ("motor_state", _MOTOR_STATE, SLOTS),
    ("wireless_remote", "u1", 40),
    ("reserve", "<u4", 4),
)


def position_command(
    mode_machine: int, q: Array | float, kp: Array | float, kd: Array | float
) -> Array:
    """A LowCmd record that drives the 29 motors toward `q`."""
    command = LOW_CMD.blank()
    command["mode_machine"] = mode_machine
    motors = command["motor_cmd"][:NUM_JOINTS]
    motors["mode"], motors["q"], motors["kp"], motors["kd"] = 1, q, kp, kd
    return command


def damping_command(mode_machine: int) -> Array:
    return position_command(mode_machine, 0.0, 0.0, DAMPING_KD)


def is_damping(command: Array) -> bool:
    """Whether a LowCmd record is `damping_command`, for any machine type."""
    return bool((command["motor_cmd"] == damping_command(0)["motor_cmd"]).all())
