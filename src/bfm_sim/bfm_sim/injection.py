"""Faults that the simulated robot can be given. They change what it reports, or what it obeys."""

import math
from typing import NamedTuple

import numpy as np

from bfm_bridge.bits import BUTTON_BYTES
from bfm_bridge.protocol import LINKED
from bfm_core import robot
from bfm_core.arrays import Array
from bfm_core.errors import InputError
from bfm_core.robot.joint_names import joint_index

CLEAR = "none"
# Each fault, whether it takes a joint, and the range of its value.
FAULTS: dict[str, tuple[bool, float, float]] = {
    "stale_state": (False, 0, 0),
    "unplugged": (False, 0, 0),
    "repeated_state": (False, 0, 0),
    "tick_step": (False, -(2**31), 2**31),  # ms
    "frozen_state": (False, 0, 0),
    "frozen_imu": (False, 0, 0),
    "imu_pitch": (False, -4, 4),  # rad
    "bad_crc": (False, 0, 0),
    "nan_state": (False, 0, 0),
    "deaf": (False, 0, 0),
    "delay": (False, 0, 1),  # s, in place of the usual
    "winding_heat": (True, -40, 250),  # degrees C
    "casing_heat": (True, -40, 250),
    "motor_bits": (True, 1, 2**32 - 1),
    "angle_offset": (True, -7, 7),  # rad
    "speed_offset": (True, -100, 100),  # rad/s
    "linked_torque": (False, -3, 3),  # factor
    "battery": (False, 0, 100),  # percent
    "battery_silent": (False, 0, 0),
    "remote_lost": (False, 0, 0),
    "idle_remote": (False, 0, 0),
    "buttons": (False, 1, 2**16 - 1),
    "no_firmware_stop": (False, 0, 0),
    "built_in_stays": (False, 0, 0),
}


class Injected(NamedTuple):
    joint: int
    value: float
    end: float  # s


class Injection:
    def __init__(self) -> None:
        self.present: dict[str, Injected] = {}
        self._frozen: Array | None = None

    def add(self, fault: str, joint: str, value: float, now: float, duration: float) -> None:
        """A duration of 0 has no end."""
        if fault == CLEAR:
            self.present.clear()
            return
        if fault not in FAULTS:
            raise InputError(f"there is no fault {fault!r}: use {', '.join(FAULTS)} or {CLEAR}")
        takes_joint, lowest, highest = FAULTS[fault]
        if takes_joint != bool(joint):
            raise InputError(f"{fault} {'needs a' if takes_joint else 'takes no'} joint")
        if not lowest <= value <= highest:
            wanted = f"a value from {lowest} to {highest}" if highest else "no value"
            raise InputError(f"{fault} takes {wanted}")
        if not 0 <= duration < math.inf:
            raise InputError("the duration must be 0 or more seconds")
        index = joint_index(joint) if joint else 0
        self.present[fault] = Injected(index, value, now + duration if duration else math.inf)
        if fault.startswith(("frozen", "repeated")):
            self._frozen = None

    def expire(self, now: float) -> None:
        if self.present:
            self.present = {name: each for name, each in self.present.items() if now < each.end}

    def has(self, *faults: str) -> bool:
        """Whether any of them is present."""
        return not self.present.keys().isdisjoint(faults)

    def holds(self, buttons: int) -> bool:
        """Whether all these are held on the remote."""
        return self.has("buttons") and int(self.present["buttons"].value) & buttons == buttons

    def spoils_states(self) -> bool:
        """Whether a reader will get no usable state."""
        return self.has("stale_state", "unplugged", "repeated_state", "bad_crc", "nan_state")

    def distort(self, true: Array) -> Array:
        """The LowState record as the faulty robot reports it."""
        if not self.present:
            return true
        # A plain copy would leave the padding, which the CRC covers, undefined.
        state = np.frombuffer(bytearray(true.tobytes()), true.dtype).reshape(())
        if self._frozen is None:
            self._frozen = true.copy()
        motors = state["motor_state"][: robot.NUM_JOINTS]
        for name, (joint, value, _) in self.present.items():
            if name in ("frozen_state", "frozen_imu", "repeated_state"):
                state["imu_state"] = self._frozen["imu_state"]
            if name in ("frozen_state", "repeated_state"):
                state["motor_state"] = self._frozen["motor_state"]
            if name == "repeated_state":
                state["tick"] = self._frozen["tick"]
            elif name == "tick_step":
                state["tick"] = (int(state["tick"]) + int(value)) % 2**32
            elif name == "imu_pitch":
                state["imu_state"]["quaternion"] = math.cos(value / 2), 0, math.sin(value / 2), 0
            elif name == "nan_state":
                state["imu_state"]["gyroscope"] = np.nan
            elif name in ("casing_heat", "winding_heat"):
                motors["temperature"][joint, int(name == "winding_heat")] = value
            elif name == "motor_bits":
                motors["motorstate"][joint] = int(value)
            elif name in ("angle_offset", "speed_offset"):
                motors["q" if name == "angle_offset" else "dq"][joint] += value
            elif name == "linked_torque":
                motors["tau_est"][LINKED] *= value
            elif name == "remote_lost" or (name == "idle_remote" and not self.has("buttons")):
                state["wireless_remote"] = 0
            elif name == "buttons":
                state["wireless_remote"][BUTTON_BYTES] = divmod(int(value), 256)[::-1]
        return state
