"""Unit quaternions in w, x, y, z order, batched over any leading axes. Angles are in radians."""

import math

import numpy as np
from numpy.typing import ArrayLike

from bfm_core.arrays import Array

IDENTITY = np.array([1.0, 0.0, 0.0, 0.0])


def _components(array: Array) -> list[Array]:
    if array.ndim == 1:  # scalars are ten times quicker than arrays without axes
        return list(array)
    return [array[..., index] for index in range(array.shape[-1])]


def _joined(components: list[Array]) -> Array:
    return np.stack(components, axis=-1) if components[0].ndim else np.array(components)


def normalize(quat: Array) -> Array:
    return quat / np.linalg.norm(quat, axis=-1, keepdims=True)


def conjugate(quat: Array) -> Array:
    return quat * np.array([1.0, -1.0, -1.0, -1.0])


def multiply(first: Array, second: Array) -> Array:
    """The rotation `second`, followed by `first`."""
    aw, ax, ay, az = _components(first)
    bw, bx, by, bz = _components(second)
    return _joined(
        [
            aw * bw - ax * bx - ay * by - az * bz,
            aw * bx + ax * bw + ay * bz - az * by,
            aw * by - ax * bz + ay * bw + az * bx,
            aw * bz + ax * by - ay * bx + az * bw,
        ]
    )


def rotate(quat: Array, vector: Array) -> Array:
    """Takes a vector from the rotated frame to the world."""
    axis = quat[..., 1:]
    twice_cross = 2.0 * np.cross(axis, vector)
    return vector + quat[..., :1] * twice_cross + np.cross(axis, twice_cross)


def rotate_inverse(quat: Array, vector: Array) -> Array:
    """Takes a vector from the world to the rotated frame."""
    return rotate(conjugate(quat), vector)


def rotate_xy(vector: Array, angle: float) -> Array:
    """One vector turned about the vertical. What follows its x and y is kept."""
    cos, sin = math.cos(angle), math.sin(angle)
    x, y, *rest = vector
    return np.array([cos * x - sin * y, sin * x + cos * y, *rest])


def gravity(quat: Array) -> Array:
    """The world's (0, 0, -1) in the rotated frame."""
    w, x, y, z = _components(quat)
    down = np.empty((*quat.shape[:-1], 3))
    down[..., 0] = 2 * (w * y - x * z)
    down[..., 1] = -2 * (w * x + y * z)
    down[..., 2] = 2 * (x * x + y * y) - 1
    return down


def tilt(quat: Array) -> Array:
    """The angle between the frame's z axis and the vertical."""
    return np.arccos(np.clip(-gravity(quat)[..., 2], -1.0, 1.0))


def to_matrix(quat: Array) -> Array:
    w, x, y, z = _components(quat)
    rows = [
        [1 - 2 * (y * y + z * z), 2 * (x * y - w * z), 2 * (x * z + w * y)],
        [2 * (x * y + w * z), 1 - 2 * (x * x + z * z), 2 * (y * z - w * x)],
        [2 * (x * z - w * y), 2 * (y * z + w * x), 1 - 2 * (x * x + y * y)],
    ]
    return _joined([entry for row in rows for entry in row]).reshape(*quat.shape[:-1], 3, 3)


def from_matrix(matrix: Array) -> Array:
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = (_components(matrix[..., i, :]) for i in range(3))
    # Every row is a multiple of the quaternion; the largest is the best conditioned.
    rows = [
        [1 + xx + yy + zz, zy - yz, xz - zx, yx - xy],
        [zy - yz, 1 + xx - yy - zz, xy + yx, xz + zx],
        [xz - zx, xy + yx, 1 - xx + yy - zz, yz + zy],
        [yx - xy, xz + zx, yz + zy, 1 - xx - yy + zz],
    ]
    outer = np.stack([np.stack(row, axis=-1) for row in rows], axis=-2)
    best = np.argmax(np.diagonal(outer, axis1=-2, axis2=-1), axis=-1)
    return normalize(np.take_along_axis(outer, best[..., None, None], axis=-2)[..., 0, :])


def from_rotvec(rotvec: Array) -> Array:
    angle = np.linalg.norm(rotvec, axis=-1, keepdims=True)
    return np.concatenate([np.cos(angle / 2), rotvec * 0.5 * np.sinc(angle / (2 * np.pi))], -1)


def to_rotvec(quat: Array) -> Array:
    """Axis times angle, the short way round."""
    quat = np.where(quat[..., :1] < 0, -quat, quat)
    sine = np.linalg.norm(quat[..., 1:], axis=-1, keepdims=True)
    angle = 2 * np.arctan2(sine, quat[..., :1])
    return quat[..., 1:] * 2 / np.sinc(angle / (2 * np.pi))


def from_yaw(angle: ArrayLike) -> Array:
    half = np.asarray(angle, dtype=float) / 2
    zero = np.zeros_like(half)
    return _joined([np.cos(half), zero, zero, np.sin(half)])


def from_rpy(rpy: Array) -> Array:
    """From roll, pitch and yaw about the fixed x, y and z axes, in that order."""
    roll, pitch, heading = (from_rotvec(rpy * axis) for axis in np.eye(3))
    return multiply(heading, multiply(pitch, roll))


def to_rpy(quat: Array) -> Array:
    w, x, y, z = _components(quat)
    roll = np.arctan2(2 * (w * x + y * z), 1 - 2 * (x * x + y * y))
    pitch = np.arcsin(np.clip(2 * (w * y - x * z), -1.0, 1.0))
    return np.stack([roll, pitch, yaw(quat)], axis=-1)


def yaw(quat: Array) -> Array:
    """The direction of the frame's x axis, seen from above."""
    w, x, y, z = _components(quat)
    return np.arctan2(2 * (w * z + x * y), 1 - 2 * (y * y + z * z))


def twist(quat: Array) -> Array:
    """The turn about the vertical that is left once the tilt is undone.

    Close to `yaw` for an upright frame, and still continuous when it lies on its back or front.
    """
    return wrap_angle(2 * np.arctan2(quat[..., 3], quat[..., 0]))


def without_twist(quat: Array) -> Array:
    """The tilt alone: the frame as it would be if it faced along x."""
    return multiply(from_yaw(-twist(quat)), quat)


def wrap_angle(angle: ArrayLike) -> Array:
    """Into [-pi, pi)."""
    return (np.asarray(angle) + np.pi) % (2 * np.pi) - np.pi


def slerp(start: Array, end: Array, fraction: ArrayLike) -> Array:
    """Interpolates the short way round; `fraction` has the quaternions' leading shape."""
    turn = to_rotvec(multiply(conjugate(start), end))
    return multiply(start, from_rotvec(turn * np.asarray(fraction)[..., None]))


def with_steady_signs(quats: Array) -> Array:
    """Quaternions (T, ..., 4) that never flip sign from frame to frame, so they can be filtered."""
    flips = np.sum(quats[1:] * quats[:-1], axis=-1, keepdims=True) < 0
    return np.concatenate([quats[:1], quats[1:] * np.cumprod(np.where(flips, -1, 1), axis=0)])
