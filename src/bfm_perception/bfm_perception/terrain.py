"""Which of the surfaces that depth has shown are ground: reached by steps that can be climbed."""

import math
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from bfm_core.arrays import Array
from bfm_core.elevation import HIGHEST_STEP, LEVEL, ROUGH, extremes, nearest_known, spread

RESOLUTION = 0.05  # m
ON_LEVEL = 0.035  # m from the robot's own ground, within which any surface is ground
STEEPEST, _RUN = math.tan(math.radians(21)), 8  # over so many cells, lest a seam in the map count
# m, of the part of a tread that is a cell or more from its edges. A smaller thing is an obstacle.
_NARROWEST, _SHALLOWEST = 0.55, 0.07
_LARGEST_THING = 7  # cells; what stands out and is shorter either way is an obstacle too
_TOLERANCE = 0.025  # m by which an edge may lie outside the heights on either side of it
_AROUND = np.ones((3, 3), bool)


class Terrain(NamedTuple):
    """Layers of a grid, in m."""

    ground: Array  # NaN where there is none
    ceiling: Array  # the highest ground beside each cell, or else the nearest
    is_unseen: Array  # ground that is only taken to go on across a gap


def terrain_of(surfaces: Array, level: float) -> Terrain:
    """`surfaces` holds the lowest in each cell, or NaN. The robot stands at the height `level`."""
    is_level = np.abs(surfaces - level) < ON_LEVEL
    if not (rest := ~is_level & (np.abs(surfaces - level) < HIGHEST_STEP)).any():
        ground = np.where(is_level, level, np.nan)
        return Terrain(ground, np.full_like(ground, level), rest)
    # A step down hides the start of the tread below it.
    is_seen = ~np.isnan(surfaces)
    is_gap = ndimage.minimum_filter(ndimage.maximum_filter(is_seen, 5), 5) & ~is_seen
    lowest, highest = extremes(surfaces, 7)
    heights = np.where(is_gap, lowest, surfaces)
    is_level = np.abs(heights - level) < ON_LEVEL

    change = spread(heights, 3)
    around = ndimage.maximum_filter(extremes(heights, _LARGEST_THING)[0], _LARGEST_THING)
    is_thing = ndimage.maximum_filter(heights - around > ROUGH, 5)
    is_tread = _treads(heights, (change < ROUGH) & (is_seen | is_gap) & ~is_thing)
    treads = np.select([is_tread, is_level], [heights, level], np.nan)
    is_edge = _is_between(heights, treads, 5) | _is_between(heights, treads, 7)
    regions = ndimage.label(is_tread | is_level | (is_edge & (change < HIGHEST_STEP)))[0]
    is_reached = np.bincount(regions[is_level], minlength=regions.max() + 1) > 0
    is_ground = is_reached[regions]
    is_ground |= is_edge & ndimage.maximum_filter(is_ground & is_tread, 5)  # as at a wall's foot

    treads[~is_ground] = np.nan
    below, above = extremes(treads, 5)
    is_cliff = above - below > HIGHEST_STEP  # such as the side of a staircase
    ground = np.where(is_ground & ~is_cliff, heights, np.nan)
    ground[(is_level & ~(is_tread | is_cliff)) | (np.abs(ground - level) < LEVEL)] = level
    beside = extremes(treads, 7)[1]
    ceiling = np.where(beside < ground + HIGHEST_STEP, np.maximum(beside, ground), ground)
    ceiling = np.where(is_cliff, below, nearest_known(ceiling))
    return Terrain(ground, ceiling, is_gap & (highest - lowest < ON_LEVEL))


def _is_between(heights: Array, treads: Array, size: int) -> Array:
    """On the way from one tread to another that is a step from it, within a square of cells."""
    below, above = extremes(treads, size)
    is_between = (heights > below - _TOLERANCE) & (heights < above + _TOLERANCE)
    return is_between & (above - below < HIGHEST_STEP)


def _treads(heights: Array, is_smooth: Array) -> Array:
    """The smooth patches that are large enough to stand on, and not too steep."""
    padded, inner = np.pad(np.nan_to_num(heights), _RUN // 2), slice(_RUN // 2, -_RUN // 2)
    along, across = padded[_RUN:] - padded[:-_RUN], padded[:, _RUN:] - padded[:, :-_RUN]
    is_steep = np.hypot(along[:, inner], across[inner]) > STEEPEST * _RUN * RESOLUTION
    is_steep = ndimage.maximum_filter(
        is_steep & ndimage.minimum_filter(is_smooth, _RUN + 1), _RUN + 3
    )
    patches, count = ndimage.label(is_smooth & ~is_steep, _AROUND)
    areas = np.bincount(patches.ravel(), minlength=count + 1)[1:] * RESOLUTION**2
    spans = [(r.stop - r.start, c.stop - c.start) for r, c in ndimage.find_objects(patches)]
    widths = RESOLUTION * np.hypot(*np.reshape(spans, (-1, 2)).T)
    return np.r_[False, (widths >= _NARROWEST) & (areas >= _SHALLOWEST * widths)][patches]
