"""The frame rate: from a column of times, the file's name, or a `meta.json` beside it."""

import json
import re
from pathlib import Path

import numpy as np

from bfm_core.arrays import Array
from bfm_core.errors import InputError
from bfm_core.motion.files import decode_text, read_bytes
from bfm_core.motion.options import Note
from bfm_core.motion.rates import MAX_FPS, checked_fps
from bfm_motion.readers.fields import Fields
from bfm_motion.readers.raw import RawClip

_SECONDS_PER_UNIT = {"s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
# Times that stray less than this share of a frame from an even grid are only rounded.
_ROUNDING = 0.35
RATE_KEYS = "fps|mocap_framerate|mocap_frame_rate|frame_rate|framerate|frequency|motion_fps"
_SIDECAR = "meta.json"
_NUMBER = r"(?<!\d)(\d{1,4}(?:\.\d+)?)(?!\d)"
# The closer a number stands to its unit, the likelier it is the rate: `take_12_fps30`.
_NAMED_RATES = [
    rf"{_NUMBER}(?:hz|fps)(?![a-z])",
    rf"(?<![a-z])fps=?{_NUMBER}",
    rf"{_NUMBER}[ _-](?:hz|fps)(?![a-z])|(?<![a-z])fps[ _-]{_NUMBER}",
]
_LOWEST_NAMED_RATE = 10.0  # below it, a name gives a filter's or a step's frequency


def frame_rate(
    path: Path, given: float | None, stored: float | None, usual: float
) -> tuple[float, Note]:
    """The rate at which a file was recorded, and the grounds for it."""
    if given is not None or stored is not None:
        fps = checked_fps(given or stored or 0)
        return fps, Note("fps", f"{fps:g}", "stored" if given is None else "given")
    if len(rates := rates_beside(path)) > 1:
        claims = " and ".join(f"{source} says {rate:g} fps" for rate, source in rates.items())
        raise InputError(f"it stores no rate, and {claims}. Pass --fps.")
    for rate, source in rates.items():
        return checked_fps(rate), Note("fps", f"{rate:g}, from {source}", "detected")
    return usual, Note("fps", f"{usual:g}", "assumed")


def rates_beside(path: Path) -> dict[float, str]:
    """The rates that a file's name and the `meta.json` in its folder state, with the source."""
    rates: dict[float, str] = {}
    for pattern in _NAMED_RATES:
        found = (float(m[m.lastindex or 0]) for m in re.finditer(pattern, path.name.lower()))
        rates = rates or {r: "its name" for r in found if _LOWEST_NAMED_RATE <= r <= MAX_FPS}
    if (sidecar := path.with_name(_SIDECAR)).is_file():
        try:
            meta = json.loads(decode_text(read_bytes(sidecar)))
            rate = Fields(meta).number(RATE_KEYS) if isinstance(meta, dict) else None
        except (ValueError, RecursionError) as error:
            raise InputError(
                f"{sidecar} cannot be read ({error}). Correct it, or pass --fps."
            ) from None
        rates |= {} if rate is None else {rate: _SIDECAR}
    return rates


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
