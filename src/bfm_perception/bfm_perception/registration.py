"""How far the odometry has drifted between a map and a new view of the same ground."""

from itertools import product

import numpy as np

from bfm_core.arrays import Array
from bfm_core.elevation import HIGHEST_STEP, LEVEL

_LEAST_OVERLAP, _AGREEING = 60, 0.5  # cells; and a share of those, within LEVEL
_MOST_CELLS, _FARTHEST = 700, 2  # that are compared, and that the map may have slid by
_RELUCTANCE = 0.0012  # m of misfit that a slide of one cell must save: along an edge, any fits


def drift(mapped: Array, seen: Array, slides: bool) -> tuple[int, int, float]:
    """The rows, the columns and the m upward by which to move a grid of heights onto another.

    It `slides` sideways only if it is told to: a level floor cannot show that.
    """
    inner = np.s_[_FARTHEST:-_FARTHEST, _FARTHEST:-_FARTHEST]
    cells = np.argwhere(~np.isnan((seen - mapped)[inner])) + _FARTHEST
    if len(cells) < _LEAST_OVERLAP:
        return 0, 0, 0.0
    cells = cells[:: len(cells) // _MOST_CELLS + 1]
    reach = range(-_FARTHEST, _FARTHEST + 1) if slides else [0]
    moves = np.array(list(product(reach, reach)))
    sources = cells - moves[:, None]
    changes = seen[tuple(cells.T)] - mapped[sources[..., 0], sources[..., 1]]
    is_known = ~np.isnan(changes)
    counts = np.maximum(is_known.sum(axis=1), 1)
    rises = np.sort(changes, axis=1)[np.arange(len(moves)), counts // 2]  # NaN sorts last
    errors = np.fmin(np.abs(changes - rises[:, None]), 3 * LEVEL) * is_known
    misfits = errors.sum(axis=1) / counts + _RELUCTANCE * np.linalg.norm(moves, axis=1)
    best = int(np.where(counts > len(cells) / 2, misfits, np.inf).argmin())
    agrees = (errors[best, is_known[best]] < LEVEL).mean() > _AGREEING
    if not (agrees and abs(rises[best]) < 2 * HIGHEST_STEP):
        return 0, 0, 0.0
    return int(moves[best, 0]), int(moves[best, 1]), float(rises[best])
