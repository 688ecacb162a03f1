"""Contact sheets and videos of a motion."""

from pathlib import Path

import numpy as np

from bfm_core import rendering
from bfm_core.errors import InputError
from bfm_core.motion.motion import Motion
from bfm_core.writing import check_destination

_TILES = 24
_VIDEO_FPS = 25.0


def check_picture_path(path: Path, suffixes: tuple[str, ...], replace: bool) -> None:
    """Refuse a place that a picture cannot go to, before any is drawn."""
    if path.suffix.lower() not in suffixes:
        raise InputError(f"{path}: the name must end in {' or '.join(suffixes)}.")
    check_destination(path, replace)


def write_sheet(motion: Motion, path: Path, replace: bool) -> None:
    """One picture of evenly spaced poses, labelled with their times."""
    times = np.linspace(0, motion.duration, min(_TILES, len(motion)))
    labels = [f"{time:.2f} s" for time in times]
    rendering.write_contact_sheet(path, motion.at(times), labels, replace=replace)


def write_video(motion: Motion, path: Path, replace: bool) -> None:
    """The motion as an MP4, in real time."""
    rendering.write_video(path, motion.resampled(_VIDEO_FPS).qpos, _VIDEO_FPS, replace=replace)
