"""The robot's meshes, made coarse enough for any browser."""

import struct
from functools import cache
from pathlib import Path

import numpy as np

from bfm_core import rotations
from bfm_core.arrays import Array
from bfm_core.robot.kinematics import mounting
from bfm_core.robot.urdf import links

CELL = 0.006  # m; corners in one cell of this size become one
_STL_TRIANGLE = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("extra", "<u2")])
_STL_HEADER = 84  # bytes


@cache
def packed_meshes() -> bytes:
    """For each mesh: its body, 1 if dark, the counts of its points and indices, and then those.

    Every number has 4 bytes. Points are in the frame of the body, an index into BODY_NAMES.
    """
    parts = []
    for link in links().values():
        if link.mesh is None:
            continue
        points, triangles = _coarse(link.mesh)
        body, position, quat = mounting(link.name)
        points = position + rotations.rotate(quat, points)
        counts = body, link.dark, len(points), triangles.size
        parts += [struct.pack("<4I", *counts), points.astype("<f4").tobytes()]
        parts.append(triangles.astype("<u4").tobytes())
    return b"".join(parts)


def _coarse(stl: Path) -> tuple[Array, Array]:
    corners = np.fromfile(stl, _STL_TRIANGLE, offset=_STL_HEADER)["corners"].reshape(-1, 3)
    cells = np.floor(corners / CELL).astype(np.int64) @ [2**40, 2**20, 1]
    _, merged, counts = np.unique(cells, return_inverse=True, return_counts=True)
    points = np.stack([np.bincount(merged, axis) for axis in corners.T], axis=1) / counts[:, None]
    triangles = merged.reshape(-1, 3)
    return points, triangles[(triangles != np.roll(triangles, 1, axis=1)).all(axis=1)]
