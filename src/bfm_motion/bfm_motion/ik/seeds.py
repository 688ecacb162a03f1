"""First guesses for a hip or a shoulder, so that every frame is solved on the same branch.

Three hinges reach most orientations in two ways. A search for the cheapest path through a coarse
grid of angles picks one that fits throughout, and changes over where that costs least.
"""

from functools import cache
from itertools import product

import numpy as np
from scipy.spatial.distance import cdist

from bfm_core import robot
from bfm_core.arrays import Array
from bfm_core.robot.kinematics import PARENTS, forward_kinematics

_GRID_STEP = 0.35  # rad
_CANDIDATES = 48
_KEY_FRAME_STRIDE = 2
_TWIST_WEIGHT = 0.25
_TRAVEL_WEIGHT = 0.25
_REST_WEIGHT = 0.01


def ball_joint_seed(first_joint: int, frames: Array) -> Array:
    """Angles (T, 3) of three joints, for limb rotations (T, 3, 3) given in their mount's frame."""
    angles, limbs = _grid(first_joint)
    keys = np.unique(np.r_[0 : len(frames) : _KEY_FRAME_STRIDE, len(frames) - 1])
    rest_costs = _REST_WEIGHT * np.square(angles).sum(axis=1)
    weighted = (2 * limbs * [0, _TWIST_WEIGHT, 1]).reshape(-1, 9)
    options: list[Array] = []
    choices: list[Array] = []
    totals = np.zeros(_CANDIDATES)
    for frame in frames[keys]:
        costs = rest_costs - weighted @ frame.ravel()
        best = np.argpartition(costs, _CANDIDATES)[:_CANDIDATES]
        options.append(angles[best])
        if len(options) > 1:
            travel = cdist(options[-1], options[-2], "sqeuclidean")
            arrivals = totals + _TRAVEL_WEIGHT * travel
            choices.append(arrivals.argmin(axis=1))
            totals = arrivals.min(axis=1)
        totals = totals + costs[best]
    path = [totals.argmin()]
    for choice in reversed(choices):
        path.append(choice[path[-1]])
    chosen = np.array([option[i] for option, i in zip(options, reversed(path), strict=True)])
    return np.column_stack([np.interp(np.arange(len(frames)), keys, joint) for joint in chosen.T])


@cache
def _grid(first_joint: int) -> tuple[Array, Array]:
    """Angles (N, 3) within the limits, and the rotation (N, 3, 3) that each gives the limb."""
    joints = range(first_joint, first_joint + 3)
    steps = np.arange(-10, 11) * _GRID_STEP
    allowed = [steps[(steps >= robot.LOWER[j]) & (steps <= robot.UPPER[j])] for j in joints]
    angles = np.array(list(product(*allowed)))
    qpos = np.zeros((len(angles), robot.QPOS_SIZE))
    qpos[:, 3] = 1
    qpos[:, 7 + first_joint : 10 + first_joint] = angles
    matrices = forward_kinematics(qpos).rotations
    return angles, matrices[:, PARENTS[first_joint]].swapaxes(1, 2) @ matrices[:, first_joint + 3]
