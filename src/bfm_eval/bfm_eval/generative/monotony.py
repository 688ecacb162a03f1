"""Whether a long motion freezes or loops, from its joint angles at the control rate."""

import numpy as np

from bfm_core.arrays import Array
from bfm_core.rollout import steps_in

FROZEN, LOOPED = 0.02, 0.03  # rad
_STRIDE = steps_in(0.1)
_STILL_STEPS, _LOOP_STEPS, _SHORTEST_LOOP = steps_in(3), steps_in(10), steps_in(0.5)


def stillest(qpos: Array) -> float:
    """The RMS of the joints about their means, over the stillest 3 s."""
    windows = np.lib.stride_tricks.sliding_window_view(qpos[:, 7:], _STILL_STEPS, axis=0)
    return float(np.sqrt(windows[::_STRIDE].var(axis=-1).mean(axis=-1).min()))


def closest_repeat(qpos: Array) -> float:
    """The mean joint difference between the two likest 10 s that begin 0.5 s or more apart."""
    angles, closest = qpos[:, 7:].astype(np.float32), np.inf
    count = _LOOP_STEPS // _STRIDE
    for lag in range(_SHORTEST_LOOP, len(angles) - _LOOP_STEPS):
        apart = np.abs(angles[lag::_STRIDE] - angles[:-lag:_STRIDE]).mean(axis=1)
        closest = min(closest, np.convolve(apart, np.full(count, 1 / count), "valid").min())
    return float(closest)
