"""Decides what the bridge writes to the motors. No I/O; times are in seconds."""

from bfm_bridge.protocol import damping_command, position_command
from bfm_core.arrays import Array
from bfm_core.robot import NUM_JOINTS, RobotSpec
from bfm_ros.control_path import PERIOD, Command, Control
from bfm_ros.watchdog import Watchdog


class Gate:
    """Each method returns the LowCmd record to write, if there is one.

    `now` is on the robot's clock, and `wall` on ours: a simulator's may stand still for `patience`.
    A time-out holds until the monitor has answered it with damping of its own: resuming after a
    gap would send the motors a step. While no states come, no command is owed.
    """

    def __init__(
        self, command_timeout: float, lockstep: bool = False, patience: float = 0.0
    ) -> None:
        self.control = Control.BUILT_IN
        self.released = False
        self._timeout, self._lockstep, self._patience = command_timeout, lockstep, patience
        self._now = self._last_command = self._state_wall = 0.0
        self._answered = True
        # From the first state left unanswered.
        self._wait = Watchdog(command_timeout - PERIOD + patience)
        self._fit(0)

    def release(self) -> None:
        """The built-in controller has let go, so the motors are ours to look after."""
        self.released = self._answered = True
        self._last_command = self._now

    def hand_back(self) -> None:
        """Stop writing. The motors go on damping until the built-in controller takes them."""
        self.released = False

    def on_state(self, now: float, wall: float, mode_machine: int) -> Array | None:
        if not 0 <= now - self._now <= PERIOD:
            self._last_command += now - self._now - PERIOD
        self._now, self._state_wall = now, wall
        if mode_machine != self._mode_machine:
            self._fit(mode_machine)
        if self._answered:
            self._answered = False
            self._wait.feed(wall)
        if self.control == Control.TIMED_OUT or now - self._last_command > self._timeout:
            return self.time_out()
        return None

    def on_tick(self, wall: float) -> Array | None:
        if self._answered or self._lockstep or self.control == Control.TIMED_OUT:
            return None
        return self.time_out() if self._wait.expired(wall) else None

    def on_command(self, command: Command, wall: float) -> Array | None:
        self._answered = True
        if command.damping:
            self._last_command = self._now
            return self._damp(Control.DAMPED)
        if not self.released or self.control == Control.TIMED_OUT or self._is_old(command, wall):
            return None
        self.control, self._last_command = Control.COMMANDED, self._now
        self._q[:], self._kp[:], self._kd[:] = command.q, command.kp, command.kd
        for slot in self._absent:  # a motor must not strain against the waist's lock
            self._kp[slot] = self._kd[slot] = 0.0
        return self._record

    def time_out(self) -> Array | None:
        return self._damp(Control.TIMED_OUT)

    def _fit(self, mode_machine: int) -> None:
        self._mode_machine = mode_machine
        self._absent = (~RobotSpec(mode_machine).active).nonzero()[0].tolist()
        self._record = position_command(mode_machine, 0.0, 0.0, 0.0)  # refilled for every command
        motors = self._record["motor_cmd"]
        self._q, self._kp, self._kd = (motors[name][:NUM_JOINTS] for name in ("q", "kp", "kd"))

    def _is_old(self, command: Command, wall: float) -> bool:
        if self._lockstep:  # the simulator would take it for the answer, and stay a step ahead
            return command.time < self._now
        # If we were held up, the monitor may have damped the robot since it sent this.
        held_up = max(wall - self._state_wall - self._patience, 0.0)
        return self._now - command.time + held_up > self._timeout

    def _damp(self, control: Control) -> Array | None:
        if not self.released:
            return None
        self.control = control
        return damping_command(self._mode_machine)
