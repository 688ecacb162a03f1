"""From a box in the image to the points of the thing in it, without its floor, table or wall."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from bfm_core.arrays import Array
from bfm_perception.views import View
from bfm_perception.walls import Wall, on_walls

_MARGIN = 0.3  # of the box's size, around it: what goes on out there is background
_SAMPLES = 70  # along the box's longer side, at most
_LEVEL = 0.02  # m within which points are part of one level surface
_STOREY = 0.12  # m; a thing stands on what it comes this near to
_LOWEST_TABLE, _BESIDE = 0.1, 0.4  # m above the floor, and around a thing in which to seek one
_LEAST_POINTS = 12
_LEAST_THIN = 0.2  # of a thing's points; fewer that lie flat beside it are only its rim
_LEAST_WITHIN = 0.6  # of a group that is in and around the box; with less, the box is a part of it


class Segment(NamedTuple):
    points: Array  # (N, 3)
    pixels: Array  # (N, 3), their colours
    base: float | None  # the height of the surface that it stands on, if it reaches down to one
    is_whole: bool  # and not cut by the image's edge


def segment_in(box: Array, view: View, image: Array, walls: list[Wall]) -> Segment | None:
    """None if there is too little depth, or nothing that stands out from its surroundings."""
    size, limits = box[2:] - box[:2], np.array(view.depth.shape[::-1])
    step = int(size.max() / _SAMPLES) + 1
    left, top = np.maximum(box[:2] - _MARGIN * size - 3, 0).astype(int)
    right, bottom = np.minimum(box[2:] + _MARGIN * size + 4, limits).astype(int)
    window = np.s_[top:bottom:step, left:right:step]
    points, is_valid = view.points(window)
    rows, columns = np.mgrid[window] + 0.5
    inside = (columns > box[0]) & (columns < box[2]) & (rows > box[1]) & (rows < box[3])
    if (inside & is_valid).sum() < _LEAST_POINTS:
        return None

    heights, distance = points[..., 2], float(np.median(view.depth[window][inside & is_valid]))
    is_free = is_valid & ~on_walls(points, walls, view)
    base = _support(points[is_free & ~inside], points[is_free & inside])
    is_raised = is_free & (heights > base + _LEVEL + 0.004 * distance)
    gap = max(0.03, 2.5 * step * distance / view.intrinsics.fx, 0.004 * distance**2)
    chosen = np.zeros_like(inside)
    is_whole = bool((box[:2] > 4).all() and (box[2:] < limits - 4).all())
    if (is_raised & inside).sum() >= max(_LEAST_POINTS, 0.05 * inside.sum()):
        chosen[is_raised] = _main_cluster(points[is_raised], inside[is_raised], gap)
        is_level = is_free & ~is_raised & (heights > base - _LEVEL)
        chosen |= _thin_parts(chosen, is_level, inside, points, image[window], gap)
    elif is_whole:  # a flat thing, such as a book or a picture, shows only in its colour
        chosen = is_valid & inside & _stands_out(image[window], inside)
    if chosen.sum() < max(_LEAST_POINTS, 0.05 * inside.sum()):
        return None
    stands = heights[chosen].min() < base + _STOREY
    if not (stands or base):
        stands = _has_a_stem(points[chosen], view, np.s_[int(box[1]) :: 4, left:right:2])
    return Segment(points[chosen], image[window][chosen], base if stands else None, is_whole)


def _support(around: Array, within: Array) -> float:
    """The height of a table or shelf that lies around the box and below its content, or else 0.

    Of the points (N, 3) only those near the content count: the view may go on far beyond a table.
    """
    within = within[within[:, 2] > _LOWEST_TABLE]
    if not len(within):
        return 0.0
    middle = np.median(within[:, :2], axis=0)
    reach = _BESIDE + np.median(np.linalg.norm(within[:, :2] - middle, axis=1))
    near, content = (
        each[np.linalg.norm(each[:, :2] - middle, axis=1) < reach, 2] for each in (around, within)
    )
    raised = near[near > _LOWEST_TABLE]
    if len(raised) < max(0.25 * len(near), 0.05 * len(content), 1):
        return 0.0
    levels = np.rint(raised / _LEVEL).astype(int)
    level = np.convolve(np.bincount(levels), [1, 1], "full").argmax() - 0.5
    on_it = raised[np.abs(raised - level * _LEVEL) < _LEVEL]
    if len(on_it) < max(0.2 * len(near), 0.4 * len(raised)):
        return 0.0
    height = float(np.median(on_it))
    above, below = (content > height + _LEVEL).mean(), (content < height - _STOREY).mean()
    return height if above > max(0.15, 2 * below) else 0.0


def _has_a_stem(points: Array, view: View, below: tuple[slice, slice]) -> bool:
    """Whether something leads from under it to the floor: a lamp's box may hold only its shade."""
    under, is_valid = view.points(below)
    low, high = points.min(axis=0), points.max(axis=0)
    offsets = np.linalg.norm(under[..., :2] - (low + high)[:2] / 2, axis=-1)
    is_valid &= offsets < 0.6 * (high - low)[:2].max()  # only its near side has been seen
    is_cut = len(under) > 1 and is_valid[-1].any()  # it leaves the image
    lowest = int(under[-1, is_valid[-1], 2].min() / _STOREY) if is_cut else 1
    storeys = np.arange(max(min(lowest, int(low[2] / _STOREY) - 2), 1), int(low[2] / _STOREY))
    return bool(np.isin(storeys, under[is_valid, 2] // _STOREY).sum() >= 0.75 * len(storeys))


def _main_cluster(points: Array, inside: Array, gap: float) -> Array:
    """Which points are in the box, and in the connected group that best fills it and no more."""
    labels = _groups(points, gap)
    within, total = np.bincount(labels, inside), np.maximum(np.bincount(labels), 1)
    best = (within * (within / total) ** 3).argmax()
    return inside & (labels == best) & (within[best] > _LEAST_WITHIN * total[best])


def _groups(points: Array, gap: float) -> Array:
    """For each point, the number of the connected group that it is in."""
    voxels = np.floor(points / gap).astype(int)
    voxels -= voxels.min(axis=0)
    grid = np.zeros(voxels.max(axis=0) + 1, bool)
    grid[tuple(voxels.T)] = True
    return ndimage.label(grid, np.ones((3, 3, 3)))[0][tuple(voxels.T)]


def _thin_parts(
    chosen: Array, is_level: Array, inside: Array, points: Array, pixels: Array, gap: float
) -> Array:
    """What joins the chosen points but is too thin for depth, such as the base of a laptop."""
    if not chosen.any() or (is_level & ~inside).sum() < _LEAST_POINTS:
        return np.zeros_like(chosen)
    is_thin = is_level & inside & _differs(pixels, is_level & ~inside)
    if is_thin.sum() < _LEAST_THIN * chosen.sum():
        return np.zeros_like(chosen)
    both = chosen | is_thin
    groups = _groups(points[both], gap + _LEVEL)
    is_thin[both] &= np.isin(groups, groups[chosen[both]])
    return is_thin


def _stands_out(pixels: Array, inside: Array) -> Array:
    """The pixels of a colour that the surroundings lack, if they fill much of the box."""
    differs = _differs(pixels, ~inside)
    return differs & (differs[inside].mean() > 0.3)


def _differs(pixels: Array, is_around: Array) -> Array:
    around = pixels[is_around][:: is_around.sum() // 60 + 1].astype(np.int16)
    return (np.abs(pixels[..., None, :] - around).max(axis=-1) < 30).mean(axis=-1) < 0.05
