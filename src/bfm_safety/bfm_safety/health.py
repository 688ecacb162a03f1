"""Finds the faults of the robot's motors, sensors, battery and remote in its states."""

import math
from functools import cache
from operator import gt, lt
from typing import NamedTuple

import numpy as np

from bfm_bridge.bits import BUTTONS, FIRMWARE_STOP, PASSING_MOTOR_BITS, motor_fault_names
from bfm_core import robot
from bfm_core.robot.limiter import OVERSPEED_TIME
from bfm_ros.control_path import ControlState
from bfm_safety.conditions import Spell, worst_joint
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
# Seconds for which a reading must hold. Heat and charge change slowly; a sensor's glitch does not.
HEAT_TIME, CHARGE_TIME, MOTOR_FAULT_TIME = 1.0, 1.0, 0.2
BATTERY_LOW, BATTERY_EMPTY = 30.0, 20.0  # percent
BATTERY_SILENCE, REMOTE_SILENCE = 5.0, 3.0  # s
FROZEN_TIME = 0.08  # s of readings that are the same to the last bit
RANGE_MARGIN, RANGE_TIME = 0.3, 0.2  # rad and s; an impact bends a joint's stop for a moment

# As lists: with cold caches, Python compares 29 numbers sooner than numpy does.
_LOWEST, _HIGHEST = (robot.LOWER - RANGE_MARGIN).tolist(), (robot.UPPER + RANGE_MARGIN).tolist()


@cache
def _fastest(mode_machine: int) -> list[float]:
    return robot.RobotSpec(mode_machine).speed_limit.tolist()


class Health:
    def __init__(self, settings: Settings) -> None:
        self._require_remote, self._stop_button = settings.require_remote, settings.stop_button
        self._remote_heard = float("-inf")
        self._hot: set[Fault] = set()
        self._previous = (b"", b"")
        self._frozen_joints, self._frozen_imu, self._battery_unknown = Spell(), Spell(), Spell()
        self._out_of_range, self._too_fast, self._motor_fault = Spell(), Spell(), Spell()
        self._heat = {fault: Spell() for fault in HEAT}
        self._battery_empty = Spell()

    def find(self, state: ControlState, balancing: bool) -> Findings:
        found: Findings = {}
        self._check_sensors(found, state, balancing)
        self._check_joints(found, state)
        self._check_heat(found, state)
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
        fastest = _fastest(state.mode_machine)
        if self._too_fast.lasted(any(map(gt, speeds, fastest)), state.time, OVERSPEED_TIME):
            found[Fault.OVERSPEED] = worst_joint(abs(state.dq) / fastest, state.dq, "rad/s")

    def _check_heat(self, found: Findings, state: ControlState) -> None:
        casing, winding = state.casing_temperature, state.winding_temperature
        hottest_casing, hottest_winding = max(casing.tolist()), max(winding.tolist())
        for fault, heat in HEAT.items():
            slack = heat.hysteresis if fault in self._hot else 0
            in_winding = hottest_winding >= heat.winding - slack
            is_hot = in_winding or hottest_casing >= heat.casing - slack
            if self._heat[fault].lasted(is_hot, state.time, HEAT_TIME):
                values, place = (
                    (winding, "in the winding") if in_winding else (casing, "at the casing")
                )
                found[fault] = worst_joint(values, values, f"C {place}")
        self._hot = found.keys() & HEAT.keys()

    def _check_motors(self, found: Findings, state: ControlState) -> None:
        flags = zip(robot.JOINT_NAMES, state.motor_faults.tolist(), strict=True)
        flagged = [each for each in flags if each[1]]
        grave = [each for each in flagged if each[1] & ~PASSING_MOTOR_BITS]
        lasts = self._motor_fault.lasted(grave, state.time, MOTOR_FAULT_TIME)
        if flagged:
            joint, bits = (grave or flagged)[0]
            fault = Fault.MOTOR_FAULT if lasts else Fault.MOTOR_GLITCH
            found[fault] = f"{joint}: {motor_fault_names(bits)}"

    def _check_battery(self, found: Findings, state: ControlState) -> None:
        empty = self._battery_empty.lasted(state.battery <= BATTERY_EMPTY, state.time, CHARGE_TIME)
        if self._battery_unknown.lasted(math.isnan(state.battery), state.time, BATTERY_SILENCE):
            found[Fault.BATTERY_UNKNOWN] = ""
        elif state.battery <= BATTERY_LOW:
            found[Fault.BATTERY_EMPTY if empty else Fault.BATTERY_LOW] = f"{state.battery:.0f} %"

    def _check_remote(self, found: Findings, state: ControlState) -> None:
        if state.remote:
            self._remote_heard = state.time
        elif self._require_remote and abs(state.time - self._remote_heard) >= REMOTE_SILENCE:
            found[Fault.REMOTE_LOST] = ""
        if state.buttons & BUTTONS[self._stop_button]:
            found[Fault.STOP_BUTTON] = self._stop_button
        elif state.buttons & FIRMWARE_STOP == FIRMWARE_STOP:
            found[Fault.STOP_BUTTON] = "L2+B"
