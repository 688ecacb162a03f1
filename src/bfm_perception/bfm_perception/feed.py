"""The camera's images and `tf`, joined into views. Only the images that are used are decoded."""

import struct
from collections import deque
from collections.abc import Callable
from functools import partial

from rclpy.node import Node
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import CameraInfo, Image
from tf2_msgs.msg import TFMessage

from bfm_core.arrays import Array
from bfm_core.errors import BfmError
from bfm_perception.frames import FrameHistory, NoPoseError
from bfm_perception.views import LIMB_LINKS, View, limb_axes
from bfm_ros import images, qos

PERIOD = 0.15  # s between two views, at least
_MOST_SKEW = 0.04  # s between a depth image and its colour image
_KEPT = 8  # images of each kind that may wait for their pose


class Feed:
    """`lack` says why `take` has nothing."""

    def __init__(self, node: Node) -> None:
        self.lack = ""
        self._frames = FrameHistory(partial(deserialize_message, message_type=TFMessage))
        self._colours: deque[bytes] = deque(maxlen=_KEPT)
        self._depths: deque[bytes] = deque(maxlen=_KEPT)
        self._info: deque[bytes] = deque(maxlen=1)
        self._last = float("-inf")
        node.create_subscription(TFMessage, "tf_static", self._frames.add_static, qos.HISTORY)
        node.create_subscription(TFMessage, "tf", self._frames.add, qos.ANY_EVERY, raw=True)
        self._node, self._reads_colour = node, False
        self._read(Image, images.DEPTH_TOPIC, self._depths)
        self._read(CameraInfo, images.INFO_TOPIC, self._info)

    def take(self, ground: float) -> View | None:
        """The newest one that has its pose, if it is new. `ground` is as in a View."""
        self.lack = f"no camera images come on {images.DEPTH_TOPIC}"
        for message in reversed(self._depths):
            time = _stamp(message)
            if -1.0 < time - self._last < PERIOD:  # further back, the clock has been reset
                break
            try:
                view = self._view(deserialize_message(message, Image), time, ground)
            except BfmError as error:
                self.lack = str(error)
                if isinstance(error, NoPoseError):
                    continue  # an older one's pose may have come
                break
            self._last = time
            while self._depths.popleft() is not message:
                pass
            return view
        return None

    def colour_of(self, view: View) -> Callable[[], Array] | None:
        """Decodes the view's colour image, if that has come. None is read until one is wanted."""
        if not self._reads_colour:
            self._reads_colour = True
            self._read(Image, images.COLOUR_TOPIC, self._colours)
        near = (each for each in self._colours if abs(_stamp(each) - view.time) <= _MOST_SKEW)
        message = min(near, key=lambda each: abs(_stamp(each) - view.time), default=None)
        return partial(_colour, message, view) if message else None

    def _read(self, kind: type, topic: str, kept: deque[bytes]) -> None:
        self._node.create_subscription(kind, topic, partial(_keep, kept), qos.ANY_NEWEST, raw=True)

    def _view(self, message: Image, time: float, ground: float) -> View:
        if not self._info:
            raise BfmError(f"no calibration comes on {images.INFO_TOPIC}")
        poses = self._frames.poses((message.header.frame_id, *LIMB_LINKS), time)
        depth = images.read_depth(message)
        intrinsics = images.read_intrinsics(
            deserialize_message(self._info[0], CameraInfo), depth.shape
        )
        camera = poses[message.header.frame_id]
        return View(time, depth, intrinsics, camera, limb_axes(poses), ground)


def _colour(message: bytes, view: View) -> Array:
    image = images.read_colour(deserialize_message(message, Image))
    if image.shape[:2] != view.depth.shape:
        raise BfmError("the depth and colour images differ in size: turn on depth alignment")
    return image


def _keep(kept: deque[bytes], message: bytes) -> None:
    kept.append(message)


def _stamp(message: bytes) -> float:
    """Of a serialised message that begins with a header."""
    seconds, nanoseconds = struct.unpack_from("<iI" if message[1] else ">iI", message, 4)
    return seconds + nanoseconds / 1e9
