"""Motions to files: our own format, LAFAN1-style CSV and mjlab's npz."""

import gzip
import lzma
from collections.abc import Callable
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import Protocol

import numpy as np

from bfm_core import robot, rotations
from bfm_core.arrays import Array
from bfm_core.errors import InputError
from bfm_core.motion.files import uncompressed_name
from bfm_core.robot.kinematics import body_velocities, forward_kinematics
from bfm_core.writing import write_file

OWN_VERSION_KEY = "bfm_motion_version"
OWN_VERSION = 1
SUFFIXES = {"bfm": ".bfm", "csv": ".csv", "mjlab": ".npz"}
_COMPRESSORS: dict[str, Callable[[bytes], bytes]] = {
    ".gz": partial(gzip.compress, mtime=0),
    ".xz": lzma.compress,
}


class _Motion(Protocol):
    qpos: Array
    fps: float

    @property
    def qvel(self) -> Array: ...


def format_of(path: Path) -> str:
    """The format that a file's name asks for."""
    suffix = uncompressed_name(path).suffix.lower()
    for name, known in SUFFIXES.items():
        if suffix == known:
            return name
    raise InputError(
        f"{path}: the name does not say which format to write. End it in "
        f"{', '.join(SUFFIXES.values())}, or pass --format."
    )


def write_motion(
    motion: _Motion, path: str | Path, format: str | None = None, replace: bool = False
) -> None:
    """Write the whole file or nothing. A name ending in .gz or .xz is compressed."""
    path = Path(path)
    encoders = {"bfm": _own, "csv": _csv, "mjlab": _mjlab}
    if format not in (None, *encoders):
        raise InputError(f"the format is {format!r}; choose from {', '.join(encoders)}.")
    content = encoders[format or format_of(path)](motion)
    write_file(path, _COMPRESSORS.get(path.suffix.lower(), bytes)(content), replace)


def _own(motion: _Motion) -> bytes:
    return _npz({OWN_VERSION_KEY: OWN_VERSION, "fps": motion.fps, "qpos": motion.qpos})


def _csv(motion: _Motion) -> bytes:
    text = BytesIO()
    columns = np.r_[0:3, 4:7, 3, 7 : robot.QPOS_SIZE]
    np.savetxt(text, motion.qpos[:, columns], fmt="%.7f", delimiter=",")
    return text.getvalue()


def _mjlab(motion: _Motion) -> bytes:
    poses = forward_kinematics(motion.qpos)
    linear, angular = body_velocities(poses, motion.qvel)
    quats = rotations.with_steady_signs(rotations.from_matrix(poses.rotations))
    quats[:, 0] = motion.qpos[:, 3:7]
    arrays = {
        "joint_pos": motion.qpos[:, 7:],
        "joint_vel": motion.qvel[:, 6:],
        "body_pos_w": poses.positions,
        "body_quat_w": quats,
        "body_lin_vel_w": linear,
        "body_ang_vel_w": angular,
    }
    return _npz({"fps": [motion.fps]} | {k: v.astype(np.float32) for k, v in arrays.items()})


def _npz(arrays: dict) -> bytes:
    archive = BytesIO()
    np.savez(archive, joint_names=np.array(robot.JOINT_NAMES), **arrays)
    return archive.getvalue()
