"""A sequence of G1 poses at a fixed rate."""

import logging
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bfm_core import rotations
from bfm_core.arrays import Array
from bfm_core.errors import BfmError, InputError, about
from bfm_core.motion.options import ReadOptions
from bfm_core.motion.rates import checked_fps
from bfm_core.motion.writers import write_motion
from bfm_core.plugins import Registry
from bfm_core.robot import QPOS_SIZE, mirror_qpos

_READERS = Registry("bfm.motion")


def read_by_plugin(path: str | Path, options: ReadOptions) -> Any:
    """A `loading.Reading`. The readers build on this package, so an entry point supplies them."""
    if "read" not in _READERS:
        raise BfmError("reading a motion needs the package bfm_motion: build it, and source again")
    with about(path):
        return _READERS["read"](Path(path).expanduser(), options)


class Motion:
    """Poses `qpos` (T, 36) at `fps` frames a second.

    A pose is the pelvis position (m, z up), its quaternion (wxyz) and the 29 joint angles (rad)
    in Unitree's motor order. Methods return new motions.
    """

    def __init__(self, qpos: ArrayLike, fps: float = 50.0) -> None:
        self.fps = checked_fps(fps)
        self.qpos = _checked_qpos(qpos)

    @staticmethod
    def load(path: str | Path, fps: float | None = None, **options: Any) -> "Motion":
        """Read any format of docs/motions.md. The options are the fields of `ReadOptions`.

        What had to be assumed is logged as a warning; `loading.read_motion` returns it instead.
        """
        reading = read_by_plugin(path, ReadOptions(fps, **options))
        for note in reading.notes:
            level = logging.WARNING if note.basis == "assumed" else logging.INFO
            logging.getLogger(__name__).log(level, "%s: %s", path, note)
        return reading.motion

    def save(self, path: str | Path, format: str | None = None, replace: bool = False) -> None:
        """Write "bfm", "csv" or "mjlab"; by default, as the name ends in .bfm, .csv or .npz."""
        write_motion(self, path, format, replace)

    def __len__(self) -> int:
        return len(self.qpos)

    def __repr__(self) -> str:
        return f"Motion({len(self)} frames at {self.fps:g} fps)"

    @property
    def duration(self) -> float:
        """Seconds from the first frame to the last."""
        return (len(self) - 1) / self.fps

    @cached_property
    def qvel(self) -> Array:
        """Central differences (T, 35): world linear, body angular and joint velocities."""
        frames = np.arange(len(self))
        before, after = np.maximum(frames - 1, 0), np.minimum(frames + 1, len(self) - 1)
        seconds = np.maximum(after - before, 1)[:, None] / self.fps
        change = self.qpos[after] - self.qpos[before]
        undone = rotations.conjugate(self.qpos[before, 3:7])
        turn = rotations.to_rotvec(rotations.multiply(undone, self.qpos[after, 3:7]))
        return np.hstack([change[:, :3], turn, change[:, 7:]]) / seconds

    def at(self, seconds: ArrayLike) -> Array:
        """Interpolated poses (N, 36) at the given times; the ends are held."""
        position = np.clip(np.atleast_1d(seconds) * self.fps, 0, len(self) - 1)
        before = position.astype(int)
        after = np.minimum(before + 1, len(self) - 1)
        return interpolate_poses(self.qpos[before], self.qpos[after], position - before)

    def resampled(self, fps: float) -> "Motion":
        """The same movement at another frame rate."""
        fps = checked_fps(fps)
        if fps == self.fps:
            return Motion(self.qpos, fps)
        frames = int(self.duration * fps + 1e-6) + 1
        return Motion(self.at(np.arange(frames) / fps), fps)

    def mirrored(self) -> "Motion":
        """Left and right exchanged, reflected in the world's xz plane."""
        return Motion(mirror_qpos(self.qpos), self.fps)

    def trimmed(self, start: float = 0.0, end: float | None = None) -> "Motion":
        """The frames from `start` to `end` seconds, both included."""
        times = np.arange(len(self)) / self.fps
        last = self.duration if end is None else end
        kept = (times >= start - 1e-9) & (times <= last + 1e-9)
        if start < 0 or not kept.any():
            raise InputError(
                f"No frame lies from {start:g} s to {last:g} s: "
                f"choose a start and an end between 0 and {self.duration:.2f} s."
            )
        return Motion(self.qpos[kept], self.fps)


def interpolate_poses(first: Array, second: Array, fraction: Array) -> Array:
    """Poses (N, 36) `fraction` (N,) of the way from `first` to `second`, by the shorter turn."""
    poses = first + fraction[:, None] * (second - first)
    poses[:, 3:7] = rotations.slerp(first[:, 3:7], second[:, 3:7], fraction)
    return poses


def _checked_qpos(values: ArrayLike) -> Array:
    try:
        qpos = np.array(values, dtype=np.float64, ndmin=2)
    except (TypeError, ValueError) as error:
        raise InputError(f"A motion must be a table of numbers: {error}") from None
    if qpos.ndim != 2 or qpos.shape[1] != QPOS_SIZE or len(qpos) == 0:
        raise InputError(
            f"A motion needs one or more rows of {QPOS_SIZE} numbers (position, quaternion, "
            f"29 joints), not an array of shape {qpos.shape}."
        )
    finite = np.isfinite(qpos).all(axis=1)
    if not finite.all():
        raise InputError(f"Frame {finite.argmin() + 1} holds NaN or infinity: fix or remove it.")
    norms = np.linalg.norm(qpos[:, 3:7], axis=1)
    unit = np.abs(norms - 1) < 0.1
    if not unit.all():
        frame = unit.argmin()
        raise InputError(
            f"The quaternion of frame {frame + 1} has length {norms[frame]:.3g}, not 1: "
            "columns 4 to 7 must hold the pelvis orientation."
        )
    qpos[:, 3:7] /= norms[:, None]
    return qpos
