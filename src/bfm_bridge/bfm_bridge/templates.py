"""Serialised messages whose numbers are overwritten in place: far cheaper than building them."""

from typing import Any

import numpy as np
from rclpy.serialization import serialize_message

from bfm_core.arrays import Array

_FIRST_MARK = 1.2345e300  # no message holds numbers like these
STAMP_MARK = (0x5A5A5A5A, 0x3B3B3B3B)  # seconds and nanoseconds


def marks(count: int) -> Array:
    """Distinct numbers, to put into a message where its values will go."""
    return _FIRST_MARK * (1 + np.arange(count) / 1024)


class Template:
    """For a message that holds `marks(count)` in float64 fields, and STAMP_MARK in every stamp."""

    def __init__(self, message: Any, count: int) -> None:
        serialised = serialize_message(message)
        self._bytes = np.frombuffer(bytearray(serialised), np.uint8)
        starts = [serialised.index(mark.tobytes()) for mark in marks(count)]
        stamp = np.array(STAMP_MARK, "<u4").tobytes()
        stamps = [at for at in range(len(serialised)) if serialised.startswith(stamp, at)]
        self._values = (np.array(starts)[:, None] + np.arange(8)).ravel()
        self._stamps = np.array(stamps)[:, None] + np.arange(8)

    def filled(self, stamp: Array, values: Array) -> bytes:
        """`stamp` is two uint32, and `values` are contiguous float64, in the order of the marks."""
        self._bytes[self._stamps] = stamp.view(np.uint8)
        self._bytes[self._values] = values.view(np.uint8)
        return self._bytes.tobytes()
