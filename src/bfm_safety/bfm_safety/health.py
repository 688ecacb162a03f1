"""Finds the faults of the robot's motors, sensors, battery and remote in its states."""

import math
from operator import gt, lt
from typing import NamedTuple

import numpy as np

from bfm_bridge.bits import BUTTONS, PASSING_MOTOR_BITS, motor_fault_names
from bfm_core import robot
from bfm_core.robot.limiter import OVERSPEED_TIME
from bfm_ros.control_path import PERIOD, Command, Control, ControlState
from bfm_safety.conditions import Spell, worst_joint
from bfm_safety.delay import DelayEstimator
from bfm_safety.faults import Fault, Findings
from bfm_safety.settings import Settings


class Heat(NamedTuple):
    """Degrees C at which a level begins, and by how much both must fall for it to end."""

    casing: int
    winding: int
    hysteresis: int


# The last level is at Unitree's own limits.
HEAT = {
    Fault.MOTOR_WARM: Heat(70, 90, 5),
    Fault.MOTOR_HOT: Heat(80, 110, 15),
    Fault.MOTOR_OVERHEATED: Heat(85, 120, 15),
}
BATTERY_LOW, BATTERY_EMPTY = 30.0, 20.0  # percent
BATTERY_SILENCE, REMOTE_SILENCE = 5.0, 3.0  # s
FROZEN_TIME = 0.08  # s of readings that are the same to the last bit
RANGE_MARGIN, RANGE_TIME = 0.3, 0.2  # rad and s; an impact bends a joint's stop for a moment
SUSTAINED_SHARE, SUSTAINED_TIME = 0.6, 20.0  # RMS over so many seconds, of the torque limit
SHORTFALL_SHARE, SHORTFALL_TIME = 0.3, 0.2  # mean over so many seconds, of the torque limit
LEAST_SHORTFALL = 4.0  # N m; less could be a wrist's friction
NO_EFFECT_TIME = 0.06  # s
# Periods of delay. With 50 ms the robot falls when it walks, but stands.
UNSAFE_LAG, LONGEST_STANDING_LAG = 2, 3

# As lists: with cold caches, Python compares 29 numbers sooner than numpy does.
_LOWEST, _HIGHEST = (robot.LOWER - RANGE_MARGIN).tolist(), (robot.UPPER + RANGE_MARGIN).tolist()
_FASTEST = robot.SPEED_LIMIT.tolist()
_SHORTFALL_WEIGHT = 1 / np.maximum(SHORTFALL_SHARE, LEAST_SHORTFALL / robot.TORQUE_LIMIT)
_FULL_TORQUE_SPEED = robot.SPEED_LIMIT / 2  # above it a real motor gives less than it is asked


class Health:
    def __init__(self, settings: Settings) -> None:
        self._require_remote, self._stop_button = settings.require_remote, settings.stop_button
        self._remote_heard = float("-inf")
        self._hot: set[Fault] = set()
        self._previous = (b"", b"")
        self._frozen_joints, self._frozen_imu, self._battery_unknown = Spell(), Spell(), Spell()
        self._out_of_range, self._too_fast, self._no_effect = Spell(), Spell(), Spell()
        self._delay = DelayEstimator()
        self._mean_square = np.zeros(robot.NUM_JOINTS)
        self._shortfall = np.zeros(robot.NUM_JOINTS)

    def find(self, state: ControlState, written: Command | None, balancing: bool) -> Findings:
        """`written` is the command that the motors should be following."""
        found: Findings = {}
        self._check_sensors(found, state, balancing)
        self._check_joints(found, state)
        self._check_torques(found, state, written)
        self._check_motors(found, state)
        self._check_battery(found, state)
        self._check_remote(found, state)
        return found

    def _check_sensors(self, found: Findings, state: ControlState, balancing: bool) -> None:
        joints = state.q.tobytes() + state.dq.tobytes()
        imu = state.quat.tobytes() + state.gyro.tobytes()
        same_joints = self._frozen_joints.lasted(
            joints == self._previous[0], state.time, FROZEN_TIME
        )
        same_imu = self._frozen_imu.lasted(imu == self._previous[1], state.time, FROZEN_TIME)
        self._previous = joints, imu
        # A simulated robot that is held still can have one of the two exactly constant.
        if same_joints and same_imu:
            found[Fault.FROZEN_STATE] = "the IMU and the encoders"
        elif balancing and (same_joints or same_imu):
            found[Fault.FROZEN_STATE] = "the IMU" if same_imu else "the encoders"

    def _check_joints(self, found: Findings, state: ControlState) -> None:
        angles, speeds = state.q.tolist(), map(abs, state.dq.tolist())
        beyond = any(map(lt, angles, _LOWEST)) or any(map(gt, angles, _HIGHEST))
        if self._out_of_range.lasted(beyond, state.time, RANGE_TIME):
            excess = np.maximum(state.q - robot.UPPER, robot.LOWER - state.q)
            found[Fault.OUT_OF_RANGE] = worst_joint(excess, state.q, "rad")
        if self._too_fast.lasted(any(map(gt, speeds, _FASTEST)), state.time, OVERSPEED_TIME):
            found[Fault.OVERSPEED] = worst_joint(
                abs(state.dq) / robot.SPEED_LIMIT, state.dq, "rad/s"
            )

    def _check_torques(self, found: Findings, state: ControlState, written: Command | None) -> None:
        share = state.tau / robot.TORQUE_LIMIT
        self._mean_square += (share * share - self._mean_square) * (PERIOD / SUSTAINED_TIME)
        if max(self._mean_square.tolist()) > SUSTAINED_SHARE**2:
            rms = np.sqrt(self._mean_square) * robot.TORQUE_LIMIT
            found[Fault.SUSTAINED_TORQUE] = worst_joint(self._mean_square, rms, "N m RMS")

        if written is None or state.control != Control.COMMANDED:
            self._shortfall[:] = 0.0
            self._delay.reset()
        else:
            asked, lag = self._delay.update(written, state), self._delay.lag
            if lag >= UNSAFE_LAG:
                found[Fault.COMMAND_DELAY] = self._delay.describe()
            missing = asked[lag if lag <= LONGEST_STANDING_LAG else 0] - share
            missing *= np.abs(state.dq) < _FULL_TORQUE_SPEED
            self._shortfall += (missing - self._shortfall) * (PERIOD / SHORTFALL_TIME)
        size = np.abs(self._shortfall) * _SHORTFALL_WEIGHT
        if self._no_effect.lasted(max(size.tolist()) > 1, state.time, NO_EFFECT_TIME):
            missing = np.abs(self._shortfall) * robot.TORQUE_LIMIT
            found[Fault.NO_EFFECT] = found.get(Fault.COMMAND_DELAY) or worst_joint(
                size, missing, "N m off"
            )

    def _check_motors(self, found: Findings, state: ControlState) -> None:
        casing, winding = state.casing_temperature, state.winding_temperature
        hottest_casing, hottest_winding = max(casing.tolist()), max(winding.tolist())
        for fault, heat in HEAT.items():
            slack = heat.hysteresis if fault in self._hot else 0
            if hottest_winding >= heat.winding - slack:
                found[fault] = worst_joint(winding, winding, "C in the winding")
            elif hottest_casing >= heat.casing - slack:
                found[fault] = worst_joint(casing, casing, "C at the casing")
        self._hot = found.keys() & HEAT.keys()
        for joint, bits in zip(robot.JOINT_NAMES, state.motor_faults.tolist(), strict=True):
            if bits:
                fault = Fault.MOTOR_FAULT if bits & ~PASSING_MOTOR_BITS else Fault.MOTOR_GLITCH
                found.setdefault(fault, f"{joint}: {motor_fault_names(bits)}")

    def _check_battery(self, found: Findings, state: ControlState) -> None:
        if self._battery_unknown.lasted(math.isnan(state.battery), state.time, BATTERY_SILENCE):
            found[Fault.BATTERY_UNKNOWN] = ""
        elif state.battery <= BATTERY_LOW:
            fault = Fault.BATTERY_EMPTY if state.battery <= BATTERY_EMPTY else Fault.BATTERY_LOW
            found[fault] = f"{state.battery:.0f} %"

    def _check_remote(self, found: Findings, state: ControlState) -> None:
        if state.remote:
            self._remote_heard = state.time
        elif self._require_remote and abs(state.time - self._remote_heard) >= REMOTE_SILENCE:
            found[Fault.REMOTE_LOST] = ""
        if state.buttons & BUTTONS[self._stop_button]:
            found[Fault.STOP_BUTTON] = self._stop_button
