"""Samples the elevation map at each pose. It goes on by the last map if the camera is lost."""

import math

from bfm_core import rotations
from bfm_core.arrays import Array
from bfm_core.elevation import ElevationMap
from bfm_ros.control_path import Scan

_REPEATS = 10  # of the first level scan, as a reader may miss one


class Scanner:
    def __init__(self) -> None:
        self._map: ElevationMap | None = None
        self._first_stamp = math.inf
        self._level_scans = _REPEATS

    def on_map(self, elevation: ElevationMap) -> None:
        """One from before the first pose is in an earlier odometry's frame."""
        if elevation.time >= self._first_stamp:
            self._map = elevation

    def scan(self, stamp: float, time: float, position: Array, quat: Array) -> Scan | None:
        """None while the ground stays level."""
        self._first_stamp = min(self._first_stamp, stamp)
        if not self._map:
            return None
        heights = self._map.scan(position, float(rotations.twist(quat)))
        self._level_scans = 0 if heights.any() else self._level_scans + 1
        return Scan(time, heights) if self._level_scans <= _REPEATS else None
