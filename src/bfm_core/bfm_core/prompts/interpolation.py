"""Spherical interpolation between latents."""

import numpy as np
from numpy.typing import ArrayLike

from bfm_core.arrays import Array, finite_array
from bfm_core.errors import InputError


def slerp(start: ArrayLike, end: ArrayLike, fraction: float) -> Array:
    """The latent `fraction` (0 to 1) of the way. Its direction and its length change evenly.

    Where one is zero or the two are opposite, no single arc joins them and the way is straight.
    """
    start = finite_array(start, (None,), "the first latent")
    end = finite_array(end, (len(start),), "the second latent")
    if not 0 <= fraction <= 1:
        raise InputError(f"the fraction must be from 0 to 1, not {fraction}")
    lengths = np.linalg.norm([start, end], axis=1)
    shares = np.array([1 - fraction, fraction])
    if lengths.min() > 1e-9:
        directions = np.array([start, end]) / lengths[:, None]
        angle = np.arccos(np.clip(directions[0] @ directions[1], -1, 1))
        if np.sin(angle) > 1e-6:
            return (shares @ lengths) * (np.sin(shares * angle) @ directions) / np.sin(angle)
    return shares[0] * start + shares[1] * end
