"""Notices a robot that steps and gets nowhere, as against something that it has not seen."""

from collections import deque
from itertools import pairwise

from bfm_core.arrays import Array
from bfm_core.robot import CONTROL_RATE

WINDOW, LONG_WINDOW = 60, 240  # control steps
LEAST_WANTED = 0.35  # m in a window; less may be lost in the robot's sway, or ignored
LEAST_WALKED = 0.17  # m likewise, in a plain walk
STALLED, CRAWLING = 0.3, 0.1  # shares of the travel that was wanted


class ProgressChecker:
    """Vectors are x + iy in `odom`.

    With a posture laid over its walk, the robot may take seconds to set off. So it is judged
    quickly only once it has been going, and otherwise over the long window.
    """

    def __init__(self) -> None:
        self._wanted = 0j
        self._history: deque[tuple[complex, complex]] = deque(maxlen=LONG_WINDOW + 1)

    def reset(self) -> None:
        self._history.clear()

    def stalled(self, position: Array, wanted: Array, is_plain: bool, sets_off: bool) -> complex:
        """Call every control step with the velocity wanted. Gives the barred direction, or 0.

        A plain walk has nothing laid over it. A robot that `sets_off` does so when it is asked.
        """
        self._wanted += complex(*wanted) / CONTROL_RATE
        self._history.append((self._wanted, complex(*position[:2])))
        travel, share = self._progress(WINDOW)
        if abs(travel) > (LEAST_WALKED if is_plain else LEAST_WANTED) and share < STALLED:
            earlier, earlier_share = self._progress(WINDOW, ago=WINDOW)
            was_going = abs(earlier) * earlier_share > LEAST_WANTED
            if sets_off or (was_going and (travel / earlier).real > 0.9):
                return travel / abs(travel)
        travel, share = self._progress(LONG_WINDOW)
        return travel / abs(travel) if abs(travel) > LEAST_WANTED and share < CRAWLING else 0j

    def _progress(self, steps: int, ago: int = 0) -> tuple[complex, float]:
        """The travel that was wanted, if it was steadily so, and the share of it that was made."""
        if len(self._history) <= steps + ago:
            return 0j, 1.0
        marks = [self._history[-1 - ago - part * steps // 3] for part in (3, 2, 1, 0)]
        travel, moved = marks[3][0] - marks[0][0], marks[3][1] - marks[0][1]
        if not travel or any(((b[0] - a[0]) / travel).real < 0.22 for a, b in pairwise(marks)):
            return 0j, 1.0
        return travel, (moved / travel).real
