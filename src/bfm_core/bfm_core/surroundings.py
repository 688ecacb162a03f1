"""What the camera, perception and the planner tell each other. Places are in `odom`, in m."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bfm_core.arrays import Array

CAMERA_MOUNT = "d435_link"
OPTICAL_TURN = np.array([0.5, -0.5, 0.5, -0.5])  # from x forward to z forward and y down
UNKNOWN, FREE, UNEVEN, OCCUPIED = -1, 0, 50, 100
DROP_OFF, HEIGHT_STEP = 100, 0.02  # in a height map: a cell with no floor, and m for each unit
SURE = 0.5  # the confidence from which a thing counts as found; below, it is worth a closer look


class CameraIntrinsics(NamedTuple):
    """A pinhole camera's focal lengths and centre, in pixels."""

    fx: float
    fy: float
    cx: float
    cy: float


class DetectedObject(NamedTuple):
    """An object that was seen. `size` is along the axes of `odom`; `confidence` is from 0 to 1."""

    id: int
    name: str
    centre: Array
    size: Array
    confidence: float


class DetectionReport(NamedTuple):
    """All the things called `name` that are remembered, after a look at the image of `time`.

    `others` are all else that is sure, under everyday names.
    """

    time: float
    name: str
    things: list[DetectedObject]
    others: Sequence[DetectedObject] = ()


@dataclass(frozen=True)
class OccupancyMap:
    """`cells[row, column]` is UNKNOWN, FREE, UNEVEN or OCCUPIED, or else a height.

    Columns run along x.
    """

    time: float
    corner: Array
    resolution: float
    cells: Array
