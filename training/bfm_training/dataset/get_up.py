"""References that lead from lying on the floor to the quiet stand.

They use no motion capture. The keyframes were sketched, then tuned by an evolution strategy for
how closely and calmly the teacher follows them from random falls, with noise and delay.
"""

import numpy as np

from bfm_core import Motion
from bfm_training.dataset.keyframes import motion_through, standing_keyframe

CATEGORY = "get_up"

# Hands under the shoulders, push up, feet under the hips, squat.
_FROM_FRONT = [
    [0.00, 1.55, 0.00, -0.28, 0.30, 0.05, 0.40, -0.25, -0.22, 0.50, 0.86, -0.84, 1.20],
    [0.47, 1.85, 0.00, 0.07, 0.41, -0.28, 1.26, -0.44, -0.22, 0.75, 0.86, 1.72, 0.18],
    [0.40, 1.59, 0.00, 0.03, 0.09, 0.09, 0.74, -0.32, -0.08, -0.49, 0.19, 1.63, -0.87],
    [0.47, 1.43, 0.00, -1.43, 0.49, -0.61, 2.22, -0.52, 0.08, -2.07, 0.99, 0.18, 1.28],
    [0.45, 0.66, 0.00, -1.67, 0.26, 0.17, 2.85, -0.53, 0.09, -0.90, 0.47, -0.38, 1.18],
    [0.48, 0.42, 0.00, -1.56, 0.20, -0.27, 2.44, -0.72, -0.14, 0.00, 0.49, 0.11, 0.26],
    standing_keyframe(0.7),
]
# Knees up, onto the elbows, onto the hands, rock forward over the feet, squat.
_FROM_BACK = [
    [0.00, -1.55, 0.00, -0.43, 0.17, -0.08, 0.99, 0.32, -0.01, 0.08, 0.95, 0.24, 0.85],
    [0.41, -1.46, 0.00, -1.04, 0.18, 0.25, 2.13, 0.40, -0.04, 0.00, 0.70, -1.06, 1.01],
    [0.36, -1.17, 0.00, -1.50, 0.14, 0.05, 1.75, 0.38, 0.29, 1.01, 0.60, -0.65, -0.14],
    [0.61, -0.31, 0.00, -2.09, 0.18, 0.12, 2.58, -0.65, 0.29, 0.89, 0.23, -0.08, 0.84],
    [0.50, 0.45, 0.00, -2.01, 0.35, -0.20, 2.42, -0.77, 0.23, 0.45, 0.39, -0.16, 0.69],
    [0.44, 0.68, 0.00, -1.94, 0.42, 0.09, 2.13, -0.78, -0.15, -0.61, 0.65, 0.00, 1.07],
    standing_keyframe(0.9),
]
_ROLL_SECONDS = 0.5
_HOLD_SECONDS = 0.8


def get_up_motions() -> dict[str, Motion]:
    """From the front, the back and the left side; their mirror images cover the right.

    A robot square on its side tips onto its front, so only one that leans back rolls that way.
    """
    keyframes = {
        "get_up_front": _FROM_FRONT,
        "get_up_back": _FROM_BACK,
        "get_up_side": _after_rolling(_FROM_FRONT, -1.4),
        "get_up_side_leaning_back": _after_rolling(_FROM_BACK, 1.05),
    }
    hold = standing_keyframe(_HOLD_SECONDS)
    return {name: motion_through(np.array([*rows, hold])) for name, rows in keyframes.items()}


def _after_rolling(keyframes: list[list[float]], turn: float) -> list[list[float]]:
    """The keyframes, after lying straight and turned by `turn` (rad) about the spine."""
    (_, pitch, *lying), *rising = keyframes
    on_side = [0.0, pitch, turn, *standing_keyframe(0.0)[3:]]
    return [on_side, [_ROLL_SECONDS, pitch, *lying], *rising]
