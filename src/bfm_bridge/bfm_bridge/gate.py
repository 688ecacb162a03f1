"""Decides what the bridge writes to the motors. No I/O; times are on the robot's clock, in s."""

from enum import IntEnum

from bfm_bridge.protocol import damping_command, position_command
from bfm_core.arrays import Array


class Control(IntEnum):
    """Who has the motors; the values are RobotState's."""

    BUILT_IN = 0
    COMMANDED = 1
    DAMPED = 2
    TIMED_OUT = 3


class Gate:
    """Each method returns the LowCmd record to write, if there is one.

    A time-out holds until the monitor has answered it with damping of its own: resuming after
    a gap would send the motors a step.
    """

    def __init__(self, command_timeout: float) -> None:
        self.control = Control.BUILT_IN
        self.released = False
        self.now = 0.0
        self._timeout = command_timeout
        self._last_command = 0.0
        self._mode_machine = 0

    def release(self) -> None:
        """The built-in controller has let go, so the motors are ours to look after."""
        self.released = True
        self._last_command = self.now

    def on_state(self, now: float, mode_machine: int) -> Array | None:
        self.now, self._mode_machine = now, mode_machine
        if self.control == Control.TIMED_OUT or now - self._last_command > self._timeout:
            return self.time_out()
        return None

    def time_out(self) -> Array | None:
        return self._damp(Control.TIMED_OUT)

    def on_damping(self) -> Array | None:
        self._last_command = self.now
        return self._damp(Control.DAMPED)

    def on_targets(self, q: Array, kp: Array, kd: Array) -> Array | None:
        if not self.released or self.control == Control.TIMED_OUT:
            return None
        self.control, self._last_command = Control.COMMANDED, self.now
        return position_command(self._mode_machine, q, kp, kd)

    def _damp(self, control: Control) -> Array | None:
        if not self.released:
            return None
        self.control = control
        return damping_command(self._mode_machine)
