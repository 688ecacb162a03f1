"""Measures on a robot what Unitree does not document. No I/O; `wall` is a steady clock, in s."""

import numpy as np

from bfm_bridge.intake import PERIOD_MS
from bfm_bridge.protocol import LINKED, LOW_CMD, LOW_STATE, ProtocolError
from bfm_bridge.remote_presence import RemotePresence
from bfm_core.arrays import Array
from bfm_core.robot import JOINT_NAMES, NUM_JOINTS

TORQUE_WEIGHT = 0.1  # of each period in the mean, as in the monitor's: kd dq is noisy
_TICKS = 2**32


class Survey:
    """Takes every state, and every command, whoever sends it: the built-in controller's will do."""

    def __init__(self) -> None:
        self.states = self.bad_states = self.commands = 0
        self.longest_gap = 0.0  # s between the arrivals of two sound states
        self.newest: Array | None = None  # sound state
        self.remote = RemotePresence()
        self._first = self._last = self._heard = 0.0
        self._tick = self._repeats = self._steps_back = self._furthest_back = self._widest = 0
        self._temperatures: Array = np.zeros((NUM_JOINTS, 2), int)
        self._hottest, self._heat_jump = np.zeros(2, int), 0
        self._fault_states = self._zero_states = 0
        self._command, self._period = b"", -1
        # Of the torque that is asked for, and of the error.
        self._means, self._squares = np.zeros((2, 2, NUM_JOINTS))
        self._samples = 0

    @property
    def rate(self) -> float:
        return (self.states - 1) / (self._last - self._first) if self._last > self._first else 0.0

    def on_command(self, message: bytes) -> None:
        self.commands += 1
        self._command = message

    def on_state(self, message: bytes, wall: float) -> None:
        self._first = self._first if self.states else wall
        self.states, self._last = self.states + 1, wall
        try:
            state = LOW_STATE.decode(message)
        except ProtocolError:
            self.bad_states += 1
            return
        motors, tick = state["motor_state"][:NUM_JOINTS], int(state["tick"])
        temperatures = motors["temperature"].astype(int)
        if self.newest is not None:
            self.longest_gap = max(self.longest_gap, wall - self._heard)
            self._note_step((tick - self._tick + _TICKS // 2) % _TICKS - _TICKS // 2)
            self._heat_jump = max(self._heat_jump, np.abs(temperatures - self._temperatures).max())
        self.newest, self._heard, self._tick, self._temperatures = state, wall, tick, temperatures
        self._hottest = np.maximum(self._hottest, temperatures.max(axis=0))
        self._fault_states += bool(motors["motorstate"].any())
        remote = state["wireless_remote"].tobytes()
        self._zero_states += not any(remote)
        self.remote.update(remote, wall)
        if (period := int(1000 * wall) // PERIOD_MS) != self._period:
            self._period = period
            self._compare_torques(motors)

    def findings(self) -> dict[str, str]:
        """In words, by subject. There must have been a sound state."""
        sound = self.states - self.bad_states
        back = f"steps back in {self._steps_back}, by up to {self._furthest_back} ms"
        return {
            "tick": f"repeats in {self._repeats / sound:.1%} of the states; "
            + (back if self._steps_back else "never steps back"),
            "longest gap": f"{1000 * self.longest_gap:.0f} ms between two arrivals, and "
            f"{self._widest} ms between two ticks, in {self._last - self._first:.0f} s",
            "remote": self._describe_remote(sound),
            "temperatures": f"up to {self._hottest[0]} C at a casing and {self._hottest[1]} C in a "
            f"winding; they change by up to {self._heat_jump} C from one state to the next",
            "motor faults": f"in {self._fault_states} of {sound} states",
            "torque estimate": f"off its command by {self._describe_error(LINKED)} at the ankles "
            f"and waist, and by {self._describe_error(~LINKED)} elsewhere"
            if self._samples
            else "not measured, as nothing sends lowcmd in joint coordinates",
        }

    def _note_step(self, step: int) -> None:
        self._repeats += step == 0
        self._steps_back += step < 0
        self._furthest_back = max(self._furthest_back, -step)
        self._widest = max(self._widest, step)

    def _compare_torques(self, motors: Array) -> None:
        """With the last command since the last comparison."""
        message, self._command = self._command, b""
        try:
            command = LOW_CMD.decode(message)
        except ProtocolError:
            return
        wanted = command["motor_cmd"][:NUM_JOINTS]
        asked = wanted["tau"] + wanted["kp"] * (wanted["q"] - motors["q"])
        asked = (asked + wanted["kd"] * (wanted["dq"] - motors["dq"])) * (wanted["mode"] == 1)
        torques = np.array([asked, motors["tau_est"] - asked])
        if command["mode_pr"] == 0 and np.isfinite(torques).all():
            self._means += TORQUE_WEIGHT * (torques - self._means)
            self._squares += self._means**2
            self._samples += 1

    def _describe_error(self, joints: Array) -> str:
        asked, error = np.sqrt(self._squares / self._samples) * joints
        worst = int(error.argmax())
        return f"up to {error[worst]:.1f} of {asked[worst]:.1f} N m RMS ({JOINT_NAMES[worst]})"

    def _describe_remote(self, sound: int) -> str:
        if not self.remote.heard:
            return "only zeros: it is off, or sends nothing at rest"
        zeros = f"zeros in {self._zero_states / sound:.0%} of the states"
        if self.remote.sends_at_rest:
            return f"it sends at rest, so its loss will be noticed; {zeros}"
        return f"it was heard, but not at rest, so its loss may not be noticed; {zeros}"
