"""The shape check. The detector may call a plain cube a ball, but depth tells them apart."""

import numpy as np

from bfm_core.arrays import Array

SHAPES = ("ball", "box", "cylinder")
FITTING, MISFITTING = 2.0, np.array([0.25, 0.5, 0.5])  # factors; boxes may be open, or lie tilted
NOISE = 0.002  # m of depth at 1 m; it grows with the square of the distance
EXACT, ROUGH = 0.015, 0.04  # of a thing's width: how far its points may lie off, beyond the noise
MARGIN = 1.4  # by which one shape must fit better than another
_ANGLES = np.radians(np.arange(0, 90, 5))


def shape_factors(points: Array, eye: Array) -> Array:
    """What the score for each of SHAPES is worth, from a whole thing's points (N, 3) as seen from
    `eye`. It is 1 where the noise leaves that open."""
    ray = points.mean(axis=0) - eye
    points, distance = points - points.mean(axis=0), float(np.linalg.norm(ray))
    across = np.array([-ray[1], ray[0]]) / (np.hypot(*ray[:2]) + 1e-9)
    width = float(np.ptp(points[:, :2] @ across))
    under_top = np.abs(points[:, 2] - _face(points[:, 2:], width)[0])
    is_side = under_top > min(0.1 * width, under_top.mean())
    misses = np.array(
        [
            _rms(_off_round(points, points, ray, width / 2)),
            _off_box(points, ray, under_top, width),
            _rms(
                np.minimum(
                    _off_round(points[:, :2], points[is_side, :2], ray[:2], width / 2), under_top
                )
            ),
        ]
    )
    noise = NOISE * distance**2
    is_wrong = misses > min(np.hypot(noise, ROUGH * width), MARGIN * max(misses.min(), noise / 2))
    is_right = ~is_wrong & (misses < np.hypot(noise, EXACT * width)) & (is_wrong.sum() == 2)
    return np.where(is_wrong, MISFITTING, np.where(is_right, FITTING, 1.0))


def _off_round(points: Array, fitted: Array, ray: Array, radius: float) -> Array:
    """How far each point is from the sphere or circle of this radius that best suits `fitted`."""
    centre = 0.7 * radius * ray / (np.linalg.norm(ray) + 1e-9)
    for _ in range(4 if len(fitted) else 0):
        lengths = np.linalg.norm(fitted - centre, axis=1) + 1e-9
        centre += np.linalg.lstsq((fitted - centre) / lengths[:, None], lengths - radius)[0]
    return np.abs(np.linalg.norm(points - centre, axis=1) - radius)


def _off_box(points: Array, ray: Array, under_top: Array, width: float) -> float:
    """From the top and the two near sides of the upright box that suits them best."""
    angles = np.r_[_ANGLES, _ANGLES + np.pi / 2]
    normals = np.array([np.cos(angles), np.sin(angles)])
    outward = points[:, :2] @ (normals * np.where(ray[:2] @ normals > 0, -1, 1))
    off_sides = np.abs(outward - _face(outward, width)).reshape(len(points), 2, -1).min(axis=1)
    return float(_rms(np.minimum(off_sides, under_top[:, None])).min())


def _face(outward: Array, width: float) -> Array:
    """The middle of the outermost layer of each column, which noise has thickened."""
    is_outer = outward >= np.quantile(outward, 0.97, axis=0) - 0.08 * width
    return (outward * is_outer).sum(axis=0) / is_outer.sum(axis=0)


def _rms(offsets: Array) -> Array:
    return np.sqrt((offsets**2).mean(axis=0))
