"""The frame rate from a column of times."""

import numpy as np

from bfm_core.arrays import Array
from bfm_core.errors import InputError
from bfm_core.motion.options import Note
from bfm_motion.readers.raw import RawClip

_SECONDS_PER_UNIT = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
# Times that stray less than this share of a frame from an even grid are only rounded.
_ROUNDING = 0.35


def is_counter(column: Array) -> bool:
    """Whether a column rises as an index or a time does, bar a few faults."""
    return len(column) == 1 or bool(np.mean(np.diff(column) > 0) > 0.9)


def read_clock(clip: RawClip, column: Array, name: str, named_time: bool) -> None:
    """Set the clip's rate from a column, unless it only numbers the frames."""
    steps = np.diff(column)
    if len(steps) == 0:
        return
    step = float(np.median(steps))
    unit = name.rpartition("_")[2]
    if unit not in _SECONDS_PER_UNIT:
        if step == 1 or any(word in name for word in ("frame", "index")):
            return
        if step > 1:
            raise InputError(
                f"the {'time' if named_time else 'first'} column rises by {step:g} a row, which "
                "may be frames or milliseconds. Pass --fps, or name the column time_ms."
            )
    if (steps <= 0).any():
        raise InputError(
            f"the time does not rise at frame {np.argmax(steps <= 0) + 2}. "
            "Correct it, or pass --fps to ignore the time column."
        )
    set_times(clip, (column - column[0]) * _SECONDS_PER_UNIT.get(unit, 1.0))


def set_times(clip: RawClip, times: Array) -> None:
    """Give the clip the rate of `times` (s, rising from 0), and keep them if they are uneven."""
    frames = np.arange(len(times))
    fps = frames[-1] / times[-1]
    stray = np.abs(times - frames / fps).max()
    if stray > _ROUNDING / fps:
        clip.fps, clip.times = float(np.rint(1 / np.median(np.diff(times)))), times
        clip.notes.append(Note("time_steps", "uneven, so interpolated", "detected"))
        return
    whole = max(np.rint(fps), 1.0)
    fits = np.abs(times - frames / whole).max() <= 2.5 * stray + 1e-6
    clip.fps = float(whole if fits else round(fps, 4))
