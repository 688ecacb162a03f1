"""The camera's topics, as a RealSense driver names them, and its messages as arrays."""

import array
from typing import Any

import numpy as np

from bfm_core.arrays import Array
from bfm_core.errors import BfmError
from bfm_core.surroundings import CameraIntrinsics

COLOUR_TOPIC, INFO_TOPIC = "camera/color/image_raw", "camera/color/camera_info"
DEPTH_TOPIC = "camera/aligned_depth_to_color/image_raw"
CAMERA_FRAME = "camera_link"  # the root of the driver's frames
MAX_PIXELS = 1920 * 1080
_CHANNELS = {"rgb8": (3, 1), "rgba8": (4, 1), "bgr8": (3, -1), "bgra8": (4, -1)}  # count, order
_DEPTHS = {"16UC1": ("u2", 0.001), "mono16": ("u2", 0.001), "32FC1": ("f4", 1.0)}  # type, unit


def read_colour(image: Any) -> Array:
    """RGB (H, W, 3)."""
    if image.encoding not in _CHANNELS:
        raise BfmError(f"the camera's images must be one of {', '.join(_CHANNELS)}")
    count, order = _CHANNELS[image.encoding]
    return np.ascontiguousarray(_pixels(image, count)[..., :3][..., ::order])


def read_depth(image: Any) -> Array:
    """(H, W), in m, with 0 where there is none."""
    if image.encoding not in _DEPTHS:
        raise BfmError(f"the camera's depth must be one of {', '.join(_DEPTHS)}")
    code, unit = _DEPTHS[image.encoding]
    kind = np.dtype((">" if image.is_bigendian else "<") + code)
    depth = _pixels(image, kind.itemsize).view(kind)[..., 0] * np.float32(unit)
    return depth if code == "u2" else np.where((depth > 0) & (depth < 1000), depth, 0)


def read_intrinsics(info: Any, shape: tuple[int, ...]) -> CameraIntrinsics:
    """For images of this shape, which may be scaled from those that `info` describes."""
    fx, _, cx, _, fy, cy, *_ = info.k.tolist()
    if not (np.isfinite(info.k).all() and min(fx, fy, info.width, info.height) > 0):
        raise BfmError(f"{INFO_TOPIC} holds no calibration")
    x, y = shape[1] / info.width, shape[0] / info.height
    return CameraIntrinsics(fx * x, fy * y, (cx + 0.5) * x - 0.5, (cy + 0.5) * y - 0.5)


def image_message(header: Any, pixels: Array) -> Any:
    """From RGB (H, W, 3), or from depth (H, W) in whole mm."""
    from sensor_msgs.msg import Image

    return Image(
        header=header,
        height=pixels.shape[0],
        width=pixels.shape[1],
        encoding="rgb8" if pixels.ndim == 3 else "16UC1",
        step=pixels[0].nbytes,
        data=array.array("B", pixels.tobytes()),
    )


def info_message(header: Any, intrinsics: CameraIntrinsics, shape: tuple[int, ...]) -> Any:
    from sensor_msgs.msg import CameraInfo

    matrix = np.array(
        [[intrinsics.fx, 0, intrinsics.cx, 0], [0, intrinsics.fy, intrinsics.cy, 0], [0, 0, 1, 0]]
    )
    info = CameraInfo(header=header, height=shape[0], width=shape[1], d=[0.0] * 5)
    info.distortion_model = "plumb_bob"
    info.k, info.r, info.p = matrix[:, :3].ravel(), np.eye(3).ravel(), matrix.ravel()
    return info


def _pixels(image: Any, size: int) -> Array:
    """The bytes (H, W, size) without the rows' padding."""
    is_whole = image.height * image.step == len(image.data) > 0
    if not (is_whole and 0 < image.width * size <= image.step):
        raise BfmError("the camera's images must be whole, but their size and data disagree")
    if image.width * image.height > MAX_PIXELS:
        raise BfmError("the camera's images must be at most 1920 x 1080")
    rows = np.frombuffer(image.data, np.uint8).reshape(image.height, image.step)
    return rows[:, : image.width * size].reshape(image.height, image.width, size)
