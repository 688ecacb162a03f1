"""Frame rates."""

import numpy as np

from bfm_core.errors import InputError

MIN_FPS = 1.0
MAX_FPS = 2000.0


def checked_fps(fps: float) -> float:
    """`fps` as a float, refused outside the supported range."""
    try:
        rate = float(fps)
    except (TypeError, ValueError):
        raise InputError(f"The frame rate must be a number, not {fps!r}.") from None
    if not MIN_FPS <= rate <= MAX_FPS:
        raise InputError(f"The frame rate is {rate:g}; it must be from {MIN_FPS:g} to {MAX_FPS:g}.")
    return rate


def snapped_fps(fps: float) -> float:
    """A rate worked out from rounded times: 1 / 0.0083333 is meant as 120."""
    fps = checked_fps(fps if abs(fps - np.rint(fps)) > 5e-4 * fps else np.rint(fps))
    return round(fps, 4)
