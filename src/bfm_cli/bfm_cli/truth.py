"""The simulator's truth over one run, kept for the summary and the video."""

import math
import time
from typing import TYPE_CHECKING, Any

import numpy as np

from bfm_core import rotations
from bfm_core.arrays import Array
from bfm_core.robot import CONTROL_RATE
from bfm_core.rollout import HARDEST_LANDING, LANDING_HEIGHT

if TYPE_CHECKING:
    from bfm_sim.scene import Scene

GRACE = 2.0  # s after a prompt for the floor, or after being down, in which being down is no news


class TruthLog:
    """`poses` has the robot's qpos for each control step, and `frames` the whole scene's at 25 Hz.

    `went_down` is the bare fact. It is a fall unless it was asked for and the landing was soft.
    """

    def __init__(self) -> None:
        self.poses: list[Array] = []
        self.frames: list[Array] = []
        self.touched: list[str] = []
        self.fell = self.went_down = False
        self._time, self._excused_until = 0.0, -math.inf
        self._began = self._latest = time.monotonic()

    def begin(self) -> None:
        """Leave out the wait for the stack to start and for the prompt to be encoded."""
        del self.poses[:-1], self.frames[:-1]
        self._began = time.monotonic()

    def asked_for_the_floor(self) -> None:
        self._excused_until = self._time + GRACE

    def add(self, truth: Any) -> None:
        self.poses.append(truth.qpos)
        self._time, self._latest = truth.time, time.monotonic()
        if truth.fallen:
            is_hard = truth.qpos[2] < LANDING_HEIGHT and -truth.qvel[2] > HARDEST_LANDING
            self.fell |= bool(is_hard or truth.time > self._excused_until)
            self.went_down, self._excused_until = True, truth.time + GRACE

    def summary(self, scene: "Scene") -> dict[str, Any]:
        """The simulated robot starts at the origin, facing along x."""
        x = y = yaw = 0.0
        if self.poses:
            last = self.poses[-1]
            x, y, yaw = float(last[0]), float(last[1]), float(rotations.twist(last[3:7]))
        duration = max(len(self.poses) - 1, 0) / CONTROL_RATE
        figures = {"x": x, "y": y, "yaw": yaw, "duration": duration}
        figures["real_time_factor"] = duration / max(self._latest - self._began, 1e-3)
        centres = scene.centres(self.frames[-1] if self.frames else None)
        return {
            "fell": self.fell,
            "went_down": self.went_down,
            **{name: round(value, 4) for name, value in figures.items()},
            "scene": scene.source,
            "touched": self.touched,
            "things": {name: np.round(centre, 3).tolist() for name, centre in centres.items()},
        }
