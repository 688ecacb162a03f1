"""Finds the faults that show in the motors' torques: overwork, deafness and delay."""

import numpy as np

from bfm_bridge.protocol import LINKED
from bfm_core import robot
from bfm_ros.control_path import PERIOD, Command, Control, ControlState
from bfm_safety.conditions import Spell, worst_joint
from bfm_safety.delay import DelayEstimator
from bfm_safety.faults import Fault, Findings

SUSTAINED_SHARE, SUSTAINED_TIME = 0.6, 20.0  # RMS over so many seconds, of the torque limit
SHORTFALL_SHARE, SHORTFALL_TIME = 0.3, 0.2  # mean over so many seconds, of the torque limit
LEAST_SHORTFALL = 4.0  # N m; less could be a wrist's friction
NO_EFFECT_TIME = 0.06  # s
# Periods of delay. With 50 ms the robot falls when it walks, but stands.
UNSAFE_LAG, LONGEST_STANDING_LAG = 2, 3
LONG_DELAY_TIME = 0.2  # s

_SHORTFALL_WEIGHT = 1 / np.maximum(SHORTFALL_SHARE, LEAST_SHORTFALL / robot.TORQUE_LIMIT)
_FULL_TORQUE_SPEED = robot.SPEED_LIMIT / 2  # above it a real motor gives less than it is asked
_JOINTS_OF = {Fault.NO_EFFECT: ~LINKED, Fault.TORQUE_MISMATCH: LINKED}


class TorqueWatch:
    """Its means are slow, so it may be a state behind, and do its sums off the control path."""

    def __init__(self) -> None:
        self._delay, self._long_delay, self._lag = DelayEstimator(), Spell(), 0
        self._off = {fault: Spell() for fault in _JOINTS_OF}
        self._mean_square = np.zeros(robot.NUM_JOINTS)
        self._shortfall = np.zeros(robot.NUM_JOINTS)
        self._unseen: tuple[ControlState, Command | None] | None = None
        self._found: Findings = {}

    def find(self, state: ControlState, written: Command | None) -> Findings:
        """Up to the state before. `written` is the command that the motors should be following."""
        self.catch_up()
        self._unseen = state, written
        return self._found

    def catch_up(self) -> None:
        if self._unseen:
            self._found, self._unseen = self._study(*self._unseen), None

    def _study(self, state: ControlState, written: Command | None) -> Findings:
        found: Findings = {}
        share = state.tau / robot.TORQUE_LIMIT
        self._mean_square += (share * share - self._mean_square) * (PERIOD / SUSTAINED_TIME)
        if max(self._mean_square.tolist()) > SUSTAINED_SHARE**2:
            rms = np.sqrt(self._mean_square) * robot.TORQUE_LIMIT
            found[Fault.SUSTAINED_TORQUE] = worst_joint(self._mean_square, rms, "N m RMS")

        if written is None or state.control != Control.COMMANDED:
            self._shortfall[:] = 0.0
            self._delay.reset()
        else:
            missing = self._delay.update(written, state) - share
            missing *= np.abs(state.dq) < _FULL_TORQUE_SPEED
            self._shortfall += (missing - self._shortfall) * (PERIOD / SHORTFALL_TIME)
        self._check_delay(found, state.time)
        self._check_shortfall(found, state.time)
        return found

    def _check_delay(self, found: Findings, now: float) -> None:
        before, self._lag = self._lag, self._delay.lag
        if self._lag >= UNSAFE_LAG:
            found[Fault.COMMAND_DELAY] = self._delay.describe()
        # Motors that have just gone deaf seem late too, but later in every period.
        is_long = LONGEST_STANDING_LAG < self._lag <= before
        if self._long_delay.lasted(is_long, now, LONG_DELAY_TIME):
            found[Fault.LONG_DELAY] = self._delay.describe()

    def _check_shortfall(self, found: Findings, now: float) -> None:
        size = np.abs(self._shortfall) * _SHORTFALL_WEIGHT
        is_any_off = max(size.tolist()) > 1
        for fault, joints in _JOINTS_OF.items():
            is_off = is_any_off and size[joints].max() > 1
            if self._off[fault].lasted(is_off, now, NO_EFFECT_TIME):
                missing = np.abs(self._shortfall) * robot.TORQUE_LIMIT
                found[fault] = worst_joint(size * joints, missing, "N m off")
