"""The height of the ground that the robot can walk on. Places are in `odom`, in m."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import ndimage

from bfm_core.arrays import Array
from bfm_core.world import SCAN_POINTS, UNDERFOOT

HEIGHT_SCAN = "height_scan"  # the policy's input, and the topic that carries it
HIGHEST_STEP = 0.24  # m between two parts of the ground: what can be climbed, and the map's error
ROUGH = 0.065  # m by which ground may rise or fall and be no step
LEVEL = 0.02  # m; less is the error of the map
_DEEPEST = 0.75  # m that a scan shows; training's shows no more


@dataclass(frozen=True)
class ElevationMap:
    """`heights[row, column]` is NaN where there is an obstacle, or no known ground.

    Columns run along x.
    """

    time: float
    corner: Array
    resolution: float
    heights: Array

    @cached_property
    def is_known(self) -> Array:
        return ~np.isnan(self.heights)

    @cached_property
    def is_bridged(self) -> Array:
        """Known, or in a slit of up to two cells between ground, which a foot spans."""
        return ndimage.minimum_filter(ndimage.maximum_filter(self.is_known, 3), 3)

    @cached_property
    def is_level(self) -> bool:
        known = self.heights[self.is_known]
        return not len(known) or bool(np.ptp(known) < 2 * LEVEL)

    @cached_property
    def filled(self) -> Array:
        """With the nearest known height in every cell."""
        return nearest_known(self.heights)

    def cells(self, places: Array) -> tuple[Array, Array]:
        """The rows and the columns of places (..., 2), or of the nearest cells."""
        indices = np.floor((places - self.corner) / self.resolution).astype(int)
        indices = indices.clip(0, np.array(self.heights.shape[::-1]) - 1)
        return indices[..., 1], indices[..., 0]

    def places(self, cells: Array) -> Array:
        """The middles (N, 2) of the cells that are true."""
        return self.corner + self.resolution * (np.argwhere(cells)[:, ::-1] + 0.5)

    def at(self, places: Array) -> Array:
        """The `filled` heights at places (N, 2), interpolated."""
        indices = ((places - self.corner) / self.resolution - 0.5).T[::-1]
        return ndimage.map_coordinates(self.filled, indices, order=1, mode="nearest")

    def scan(self, position: Array, heading: float) -> Array:
        """As the policy takes it. It is all zeros on level ground."""
        if not self.is_level:
            cos, sin = np.cos(heading), np.sin(heading)
            heights = self.at(position[:2] + SCAN_POINTS @ [[cos, sin], [-sin, cos]])
            if np.ptp(heights) > LEVEL:
                return (heights - heights[UNDERFOOT].mean()).clip(-_DEEPEST, _DEEPEST)
        return np.zeros(len(SCAN_POINTS))

    @cached_property
    def steps(self) -> tuple[Array, Array]:
        """The places (N, 2) along the edges of steps, and the unit vector up each."""
        is_edge = self.is_known & (spread(self.heights, 3) > ROUGH)
        smooth = ndimage.uniform_filter(self.filled, 3)
        up = np.stack([ndimage.sobel(smooth, axis)[is_edge] for axis in (1, 0)], axis=1)
        return self.places(is_edge), up / (np.linalg.norm(up, axis=1, keepdims=True) + 1e-9)


def nearest_known(heights: Array) -> Array:
    """Each NaN replaced by the nearest number."""
    indices = ndimage.distance_transform_edt(np.isnan(heights), None, False, True)
    return np.nan_to_num(heights[tuple(indices)])


def extremes(heights: Array, size: int) -> tuple[Array, Array]:
    """The least and the greatest number in a square around each cell; inf and -inf for none."""
    return (
        ndimage.minimum_filter(np.fmin(heights, np.inf), size),
        ndimage.maximum_filter(np.fmax(heights, -np.inf), size),
    )


def spread(heights: Array, size: int) -> Array:
    lowest, highest = extremes(heights, size)
    return highest - lowest
