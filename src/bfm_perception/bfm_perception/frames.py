"""The poses on `tf` at a past time. Messages are kept serialised, and read only when asked for."""

import struct
from collections import deque
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from bfm_core import rotations
from bfm_core.errors import BfmError
from bfm_perception.links import Pose, joined
from bfm_ros.messages import read_quaternion, read_vector

WORLD = "odom"
_KEPT, _MOST_SENDERS = 500, 64  # messages of each sender, and senders
_LONGEST_GAP = 0.25  # s between two messages that may be interpolated

Links = dict[str, tuple[str, Pose]]  # each frame's parent, and its pose in that


class NoPoseError(BfmError):
    """A frame is not joined to WORLD at the time that was asked for, or not yet."""


class FrameHistory:
    """`decode` makes a TFMessage of its bytes. All the transforms of one message share a time."""

    def __init__(self, decode: Callable[[bytes], Any]) -> None:
        self._decode = decode
        self._fixed: Links = {}
        self._senders: dict[bytes, deque[tuple[float, bytes]]] = {}  # by their first two frames

    def add_static(self, message: Any) -> None:
        self._fixed |= _links(message)

    def add(self, message: bytes) -> None:
        order = "<" if message[1] else ">"
        if len(message) < 28:  # it holds no transform
            return
        seconds, nanoseconds, length = struct.unpack_from(f"{order}iII", message, 8)
        child = 20 + length + -length % 4
        (child_length,) = struct.unpack_from(f"{order}I", message, child)
        sender = message[20 : 20 + length] + message[child + 4 : child + 4 + child_length]
        if sender in self._senders or len(self._senders) < _MOST_SENDERS:
            history = self._senders.setdefault(sender, deque(maxlen=_KEPT))
            history.append((seconds + nanoseconds / 1e9, message))

    def poses(self, frames: Iterable[str], time: float) -> dict[str, Pose]:
        """In WORLD. Raises NoPoseError."""
        links = dict(self._fixed)
        for history in self._senders.values():
            links |= self._links_at(history, time)
        found: dict[str, Pose] = {WORLD: (np.zeros(3), rotations.IDENTITY)}

        def place(frame: str) -> Pose:
            if frame not in found:
                if frame not in links:
                    raise NoPoseError(
                        f"`tf` does not join {frame!r} to {WORLD} at the image's time"
                    )
                parent, pose = links.pop(frame)  # so that a loop ends
                found[frame] = joined(place(parent), pose)
            return found[frame]

        return {frame: place(frame.lstrip("/")) for frame in frames}

    def _links_at(self, history: deque[tuple[float, bytes]], time: float) -> Links:
        later = None
        for entry in reversed(history):
            if abs(entry[0] - time) < 1e-4:
                return _links(self._decode(entry[1]))
            if entry[0] < time:
                if later is None or later[0] - entry[0] > _LONGEST_GAP:
                    break
                before, after = _links(self._decode(entry[1])), _links(self._decode(later[1]))
                return _between(before, after, (time - entry[0]) / (later[0] - entry[0]))
            later = entry
        return {}


def _links(message: Any) -> Links:
    links = {}
    for each in message.transforms:
        pose = read_vector(each.transform.translation), read_quaternion(each.transform.rotation)
        links[each.child_frame_id.lstrip("/")] = each.header.frame_id.lstrip("/"), pose
    return links


def _between(before: Links, after: Links, fraction: float) -> Links:
    """Two messages are so close in time that a straight line will do for the rotations too."""
    links = {}
    for frame in before.keys() & after.keys():
        (parent, (start, first)), (_, (end, second)) = before[frame], after[frame]
        quat = first + fraction * (np.copysign(1, first @ second) * second - first)
        links[frame] = parent, (start + fraction * (end - start), quat / np.sqrt(quat @ quat))
    return links
