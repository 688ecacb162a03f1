"""Filters over time, which is the first axis of every array here."""

import numpy as np
from scipy import ndimage

from bfm_core import rotations
from bfm_core.arrays import Array

# No jump of a person lasts this long, so anything higher for longer is an error of the floor.
LONGEST_FLIGHT = 1.0  # s


def smoothed(values: Array, frames: float) -> Array:
    """A Gaussian blur of width `frames` that keeps the value and the slope at both ends."""
    margin = int(4 * frames) + 1
    padding = [(margin, margin)] + [(0, 0)] * (values.ndim - 1)
    padded = np.pad(values, padding, mode="reflect", reflect_type="odd")
    return ndimage.gaussian_filter1d(padded, frames, axis=0)[margin:-margin]


def blurred(values: Array, frames: float) -> Array:
    """A Gaussian blur of width `frames` that stays within the range of the values."""
    return ndimage.gaussian_filter1d(values.astype(float), frames, axis=0, mode="nearest")


def despiked(values: Array, frames: int) -> Array:
    """A running median over an odd number of frames: it removes glitches and keeps ramps."""
    return ndimage.median_filter(values, size=frames, axes=(0,), mode="nearest")


def floor_under(lowest: Array, fps: float) -> Array:
    """The floor's height (T,), from that of the body's lowest point: flights are bridged."""
    window = int(LONGEST_FLIGHT * fps) | 1
    return blurred(ndimage.grey_opening(lowest, size=window, mode="reflect"), 0.1 * fps)


def runs(flags: Array) -> list[slice]:
    """The stretches in which `flags` is true."""
    return [found[0] for found in ndimage.find_objects(ndimage.label(flags)[0])]


def ramp(values: Array, zero_at: float, one_at: float) -> Array:
    """A smooth step from 0 to 1 between two values, in either order."""
    share = np.clip((values - zero_at) / (one_at - zero_at), 0, 1)
    return share * share * (3 - 2 * share)


def unit(vectors: Array) -> Array:
    """Vectors (..., 3) of length 1; a zero vector stays zero."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)


def smoothed_poses(qpos: Array, frames: float) -> Array:
    """`smoothed` for poses (T, 36)."""
    poses = smoothed(
        np.hstack([qpos[:, :3], rotations.with_steady_signs(qpos[:, 3:7]), qpos[:, 7:]]), frames
    )
    poses[:, 3:7] = rotations.normalize(poses[:, 3:7])
    return poses
