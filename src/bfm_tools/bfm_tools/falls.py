"""Tells a fall from lying down, by the simulator's truth. `run` and `report` judge alike."""

import math
from typing import Any

from bfm_core.rollout import HARDEST_LANDING, LANDING_HEIGHT

GRACE = 2.0  # s after a prompt for the floor, or after being down, in which being down is no news


class FallDetector:
    """Being down is a fall, unless it was asked for and the landing was soft."""

    def __init__(self) -> None:
        self._time, self._excused_until = 0.0, -math.inf

    def asked_for_the_floor(self) -> None:
        self._excused_until = self._time + GRACE

    def falls(self, truth: Any) -> bool:
        """Call with every GroundTruth."""
        self._time = truth.time
        if not truth.fallen:
            return False
        is_hard = truth.qpos[2] < LANDING_HEIGHT and -truth.qvel[2] > HARDEST_LANDING
        is_unasked, self._excused_until = truth.time > self._excused_until, truth.time + GRACE
        return bool(is_hard or is_unasked)
