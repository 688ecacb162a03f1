"""From the targets of one point of the body to what the network is shown of it at each step."""

import numpy as np

from bfm_core import robot
from bfm_core.arrays import Array
from bfm_core.generative.inpainting.contract import LEAD, LONGEST_WAIT
from bfm_core.generative.inpainting.goal import Schedule
from bfm_core.generative.inpainting.workspace import Workspace

PERIOD = 1 / robot.CONTROL_RATE
DENSE = 0.22  # s between targets, under which they are one continuous movement
_COMFORTABLE, _HURRIED, _FASTEST = 0.5, 1.5, 4.0  # m/s, of a hand
_JUMP = 0.25  # m; a moving target that gets this far ahead is approached at a comfortable speed
_TRIM_RATE, _MOST_TRIM, _TRIMMED_BELOW = 1.3, 0.1, 0.25  # 1/s, m and m/s
_SETTLING, _MISSED = 2.0, 0.08  # s and m


def length(vector: Array) -> float:
    """Along the axes that are not NaN."""
    return float(np.sqrt(np.nansum(vector * vector)))


def next_target(schedule: Schedule, clock: float) -> tuple[int, Array, float]:
    """The index of the next target, or else the last; where to aim; and for when."""
    times, values = schedule
    soon = clock + LEAD
    index = min(int(np.searchsorted(times, soon - 1e-6)), len(times) - 1)
    if index and (gap := times[index] - times[index - 1]) < DENSE:
        share = min((soon - times[index - 1]) / gap, 1.0)
        return -1, values[index - 1] + share * (values[index] - values[index - 1]), soon
    return index, values[index], float(times[index])


class Aim:
    """Keeps the target within reach and its speed within bounds, and trims out a steady miss.

    `agility` scales the speeds. After `update`, `point`, `speed` and `wait` are for the network.
    """

    def __init__(self, workspace: Workspace, agility: float, sensed: Array) -> None:
        self._workspace, self._agility = workspace, agility
        self._at, self._trim = sensed.copy(), np.zeros(3)
        self._asked = self._clamped = np.full(3, np.inf)
        self._index, self._arrival, self._is_behind, self._held = -1, 0.0, True, 0.0
        self.point, self.speed, self.wait = self._at, np.zeros(3), LEAD
        self.clamped_by = self.missed_by = 0.0  # m

    @property
    def is_under_way(self) -> bool:
        return self.wait > LEAD

    def update(self, asked: Array, index: int, due: float, clock: float, sensed: Array) -> None:
        """`index` names a target that stands apart, and is -1 for one that moves on."""
        if asked.tobytes() != self._asked.tobytes():
            self._asked, self._clamped = asked, self._workspace.clamp(asked)
            self.clamped_by = length(asked - self._clamped)
        wanted = self._clamped
        if index < 0:
            self._arrival = 0.0
        elif index != self._index:
            away = length(wanted - sensed) / self._agility
            self._arrival = max(
                due, clock + (away / _HURRIED if due else 0.4 + away / _COMFORTABLE)
            )
        self._index = index
        self.wait = min(max(self._arrival - clock, LEAD), LONGEST_WAIT)
        if self.wait > LEAD:
            self._at, self.speed, self._is_behind, self._held = wanted, np.zeros(3), False, 0.0
        else:
            self._chase(wanted)
            self._correct(np.nan_to_num(self._at - sensed))
        self.point = self._at + self._trim

    def _chase(self, wanted: Array) -> None:
        step = np.nan_to_num(wanted - self._at)
        away = length(step)
        self._is_behind = away > (0.03 if self._is_behind else _JUMP)
        most = PERIOD * (1.6 * _COMFORTABLE * self._agility if self._is_behind else _FASTEST)
        step *= min(1.0, most / max(away, 1e-9))
        self._at, self.speed = np.where(np.isnan(wanted), np.nan, self._at + step), step / PERIOD

    def _correct(self, miss: Array) -> None:
        """The arms' gains are soft, so they sag."""
        if length(self.speed) > _TRIMMED_BELOW:
            self._trim, self._held = self._trim * (1 - PERIOD), 0.0
            return
        self._trim = self._trim + _TRIM_RATE * PERIOD * miss
        self._trim *= min(1.0, _MOST_TRIM / max(length(self._trim), 1e-9))
        self._held = self._held + PERIOD if length(miss) > _MISSED else 0.0
        self.missed_by = length(miss) if self._held > _SETTLING else 0.0
