"""The damped least-squares step of inverse kinematics, for many poses at once."""

import numpy as np

from bfm_core.arrays import Array


def damped_step(
    normal: Array, descent: Array, damping: float | Array, held: Array | None = None
) -> Array:
    """Solves (J'J + damping) x = J'e, given (..., N, N) and (..., N). What is `held` stays put."""
    if held is not None:
        normal, descent = normal * ~(held[..., None] | held[..., None, :]), descent * ~held
    damped = normal + damping * np.eye(descent.shape[-1])
    return np.linalg.solve(damped, descent[..., None])[..., 0]
