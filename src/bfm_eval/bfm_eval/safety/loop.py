"""The simulated robot and the logic of the three nodes, wired as the stack is, but with no ROS."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cache

import numpy as np

from bfm_bridge import relay
from bfm_bridge.intake import PERIOD_MS
from bfm_bridge.protocol import LOW_CMD, ProtocolError, damping_command
from bfm_controller.control import ControlLoop
from bfm_core import Model, robot
from bfm_core.arrays import Array
from bfm_core.robot.limiter import MAX_KD, MAX_KP, TARGET_LOWER, TARGET_UPPER
from bfm_core.simulation import REALISTIC
from bfm_ros.control_path import COMMAND, PERIOD, STATE, Command, State
from bfm_safety.commands import MAX_TOTAL_TORQUE
from bfm_safety.faults import Fault
from bfm_safety.machine import Event, Mode
from bfm_safety.monitor import Monitor
from bfm_safety.settings import Settings
from bfm_sim.g1 import STEP_MS, SimulatedG1

BRIDGE = relay.Settings(trust_tick=True)
HARDWARE = Settings(any_model=True)  # the body is a type 5, whatever the model was made for
SELF_ARMING = replace(HARDWARE, auto_arm=True)
HALF_PERIOD = PERIOD / 2  # states and the watchdogs' ticks take turns
_ROUNDING = 1.0001  # of float32
_shipped = cache(Model.load)


class Loop:
    """Time is the simulator's. Set a node to None to kill it, and call `start_...` to restart it.

    Every message passes through its wire format, and every LowCmd is checked on its way.
    """

    def __init__(
        self, model: Model, seed: int = 0, settings: Settings = SELF_ARMING, mode_machine: int = 5
    ) -> None:
        self.g1 = SimulatedG1(seed, REALISTIC.noise, REALISTIC.delay, robot.RobotSpec(mode_machine))
        self.model, self.settings = model, settings
        self.tamper: Callable[[Command], Command | None] = lambda command: command
        self.each_period: Callable[[], object] = lambda: None
        self.latency = 0.0  # s that the controller seems to take
        self.releases = True  # whether the built-in controller lets go when asked
        self.events: list[tuple[float, Event]] = []
        self.modes: list[tuple[float, Mode]] = []
        self.lowcmds: list[tuple[float, Array]] = []  # the 29 motors' part
        self.violations: list[str] = []
        self.state: State | None = None
        self.bridge: relay.Relay | None = None
        self.monitor: Monitor | None = None
        self.controller: ControlLoop | None = None
        self.start_bridge()
        self.start_monitor()
        self.start_controller()

    @property
    def now(self) -> float:
        return self.g1.tick / 1000

    @property
    def mode(self) -> Mode:
        return self.modes[-1][1]

    @property
    def damping(self) -> bool:
        return bool(self.lowcmds) and is_damping(self.lowcmds[-1][1])

    def start_bridge(self) -> None:
        self.bridge = relay.Relay(BRIDGE, self._write)

    def start_monitor(self) -> None:
        self.monitor = Monitor(self.settings, _shipped(), self.model.mode_machines)
        self._pass_on(None)

    def start_controller(self) -> None:
        self.controller = ControlLoop(self.model)

    def report(self, fault: Fault) -> None:
        assert self.monitor
        self._pass_on(self.monitor.report(fault))

    def run(self, seconds: float, until: Callable[[], object] = lambda: False) -> bool:
        """Returns whether `until` came to hold. It is asked every HALF_PERIOD."""
        for _ in range(round(seconds / HALF_PERIOD)):
            for _ in range(PERIOD_MS // 2 // STEP_MS):
                self.g1.step()
            if self.g1.tick % PERIOD_MS == 0:
                self.each_period()
                self._period()
            else:
                self._tick()
            if until():
                return True
        return False

    def _period(self) -> None:
        message = self.g1.lowstate()
        if not (self.bridge and message):
            return
        if self.g1.battery is not None:
            self.bridge.on_battery(self.g1.battery)
        if made := self.bridge.on_lowstate(message, self.now):
            self.deliver(made)

    def deliver(self, made: bytes, to_controller: bool = True) -> None:
        """Publish a state to the monitor and the controller."""
        self.state = state = STATE.decode(made)
        if self.monitor:
            self._pass_on(self.monitor.on_state(state, self.now))
        if self.controller and to_controller:
            if self.mode not in (Mode.ARMED, Mode.DISARMED):
                self.controller.mux.stop()
            command = self.tamper(self.controller.answer(state))
            self.controller.look_ahead(state)
            if command and self.monitor:
                received = COMMAND.decode(COMMAND.encode(command))
                self._pass_on(self.monitor.on_command(received, self.now + self.latency))

    def _tick(self) -> None:
        if self.bridge and self.bridge.on_tick(self.now) and self.monitor:
            self.monitor.links.on_heartbeat(self.bridge.intake.bad_states, self.now)
        if self.monitor:
            self._pass_on(self.monitor.on_tick(self.now))
            if self.monitor.links.orphaned and self.monitor.state:
                self._write(LOW_CMD.encode(damping_command(self.monitor.state.mode_machine)))

    def _pass_on(self, command: Command | None) -> None:
        assert self.monitor
        self.events += [(self.now, event) for event in self.monitor.events]
        self.monitor.events.clear()
        if not self.modes or self.mode != self.monitor.machine.mode:
            self.modes.append((self.now, self.monitor.machine.mode))
        if command and self.bridge:
            self.bridge.on_approved(COMMAND.decode(COMMAND.encode(command)), self.now)
            if self.bridge.wants_release and self.releases:
                self.g1.release()
                self.bridge.on_released(self.now)

    def _write(self, message: bytes) -> None:
        motors = LOW_CMD.decode(message)["motor_cmd"][: robot.NUM_JOINTS]
        self.lowcmds.append((self.now, motors))
        if not is_damping(motors) and (problem := _violation(motors, self.state)):
            self.violations.append(f"{problem} at {self.now:.2f} s")
        with suppress(ProtocolError):
            self.g1.command(message)
        if self.bridge:
            self.bridge.on_lowcmd(message)


def is_damping(motors: Array) -> bool:
    return motors.tobytes() == _DAMPING


_DAMPING = damping_command(0)["motor_cmd"][: robot.NUM_JOINTS].tobytes()


def _violation(motors: Array, state: State | None) -> str:
    """Worked out from the bytes on the wire, and not with the monitor's own code."""
    assert state
    q, kp, kd = motors["q"], motors["kp"], motors["kd"]
    torque = np.abs(motors["tau"] + kp * (q - state.q) + kd * (motors["dq"] - state.dq))
    within = {  # NaN fails every one
        "a target": (q >= TARGET_LOWER - 1e-5) & (q <= TARGET_UPPER + 1e-5),
        "a gain": (kp >= 0) & (kp <= MAX_KP) & (kd >= 0) & (kd <= MAX_KD),
        "a torque": torque <= robot.TORQUE_LIMIT * _ROUNDING,
        "the total torque": torque.sum() <= MAX_TOTAL_TORQUE * _ROUNDING,
    }
    return next((f"{name} out of limits" for name, holds in within.items() if not holds.all()), "")
