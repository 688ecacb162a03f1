"""Tells poses on the feet from those that sit, lie or bend over."""

from bfm_core import rotations
from bfm_core.arrays import Array

UPRIGHT_HEIGHT, UPRIGHT_TILT = 0.4, 0.8  # m and rad, of the pelvis


def is_upright(qpos: Array) -> Array:
    """For poses (..., 36)."""
    return (qpos[..., 2] > UPRIGHT_HEIGHT) & (rotations.tilt(qpos[..., 3:7]) < UPRIGHT_TILT)
