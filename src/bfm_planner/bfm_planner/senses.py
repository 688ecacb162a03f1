"""The newest camera image and joint angles, for the backends that want them."""

import time
from typing import Any

import numpy as np

from bfm_core import robot
from bfm_core.arrays import Array
from bfm_core.errors import BfmError

IMAGE_TOPIC = "camera/color/image_raw"
_CHANNELS = {"rgb8": (3, 1), "rgba8": (4, 1), "bgr8": (3, -1), "bgra8": (4, -1)}  # count, order


class Senses:
    """Takes ROS messages as they come, and reads them only when asked. `patience` is in seconds."""

    def __init__(self, patience: float) -> None:
        self._patience = patience
        self._image: Any = None
        self._image_time = float("-inf")
        self._joints: Any = None

    def on_image(self, image: Any) -> None:
        self._image, self._image_time = image, time.monotonic()

    def on_joints(self, joints: Any) -> None:
        self._joints = joints

    def image(self) -> Array:
        """RGB (H, W, 3)."""
        image = self._image
        if time.monotonic() - self._image_time > self._patience:
            raise BfmError(f"no camera image comes on {IMAGE_TOPIC}")
        count, order = _CHANNELS.get(image.encoding, (0, 0))
        is_whole = image.height * image.step == len(image.data) > 0
        if not (count and is_whole and 0 < image.width * count <= image.step):
            raise BfmError(f"the camera's images must be whole, and one of {', '.join(_CHANNELS)}")
        rows = np.frombuffer(image.data, np.uint8).reshape(image.height, image.step)
        pixels = rows[:, : image.width * count].reshape(image.height, image.width, count)
        return np.ascontiguousarray(pixels[..., :3][..., ::order])

    def joints(self) -> Array:
        """In motor order, rad."""
        joints = self._joints
        if joints is None:
            raise BfmError("no joint states have come")
        return np.array([joints.position[joints.name.index(name)] for name in robot.JOINT_NAMES])
