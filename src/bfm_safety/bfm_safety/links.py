"""Finds the faults of the bridge and of the way to the robot. Times are in seconds."""

from collections import deque

from bfm_core.robot.spec import machine_refusal
from bfm_ros import watchdog
from bfm_ros.control_path import Control, ControlState
from bfm_ros.watchdog import Watchdog
from bfm_safety.conditions import Counter, Spell
from bfm_safety.faults import Fault, Findings
from bfm_safety.settings import Settings

LONG_GAP = 0.05  # between two states, on the robot's clock
UNSAFE_GAP = 0.1  # after which the robot may have to catch itself
RELEASE_TIME = 15.0
RIVAL_SIGHTINGS, RIVAL_WINDOW = 3, 5.0  # so that one stray message does not bring the robot down
OWN_DAMPING_ECHO = 1.0  # for which the bridge may still count the monitor's damping as a rival's


class Rival:
    """Whether a total of another sender's messages keeps rising."""

    def __init__(self) -> None:
        self._counter = Counter()
        self._sightings: deque[float] = deque(maxlen=RIVAL_SIGHTINGS)

    def is_sending(self, total: int, now: float, ignore: bool = False) -> bool:
        if not self._counter.rose(total) or ignore:
            return False
        self._sightings.append(now)
        return len(self._sightings) == RIVAL_SIGHTINGS and now - self._sightings[0] < RIVAL_WINDOW


class Links:
    def __init__(self, settings: Settings, mode_machines: tuple[int, ...]) -> None:
        self.orphaned = False  # the motors were ours when the bridge went, so we must damp them
        self.idle_rivals = ""  # other nodes that have a publisher on the robot's topics
        self._settings, self._mode_machines = settings, mode_machines
        timeout = settings.bridge_timeout + settings.patience
        self._bridge = Watchdog(timeout, watchdog.tick(settings.lockstep))
        self._states = Watchdog(settings.state_timeout + settings.patience)
        self._previous: ControlState | None = None
        self._bad_states_now, self._heard_heartbeat = 0, False  # since the last state
        self._bad_states, self._rival_states, self._rival_commands = Counter(), Rival(), Rival()
        self._unreleased = Spell()
        self._last_orphaned = float("-inf")

    def on_heartbeat(self, bad_states: int, wall: float) -> None:
        self._bridge.feed(wall)
        self._bad_states_now, self._heard_heartbeat = bad_states, True

    def on_tick(self, wall: float) -> Findings:
        previous = self._previous
        if self._bridge.expired(wall) and previous:
            self.orphaned |= previous.control != Control.BUILT_IN
            return {Fault.BRIDGE_LOST: ""}
        if previous is None or (not self._settings.lockstep and self._states.expired(wall)):
            damaged = self._bad_states_now - (previous.bad_states if previous else 0)
            return {
                Fault.STALE_STATE: f"{damaged} came with a bad CRC or NaN" if damaged > 0 else ""
            }
        return {}

    def on_state(self, state: ControlState, wall: float, driven: bool) -> Findings:
        self._bridge.feed(wall)
        self._states.feed(wall)
        previous, self._previous = self._previous, state
        found = self._control_faults(state, previous, driven)
        self._bad_states_now, self._heard_heartbeat = state.bad_states, False
        if self._bad_states.rose(state.bad_states):
            found[Fault.BAD_STATE] = f"{state.bad_states} so far, for a bad CRC or NaN"
        if self._rival_states.is_sending(state.rival_states, state.time):
            found[Fault.RIVAL_STATES] = ""
        if self.orphaned:
            self._last_orphaned = wall
        ours = wall - self._last_orphaned < OWN_DAMPING_ECHO
        if self._rival_commands.is_sending(state.rival_commands, state.time, ignore=ours):
            found[Fault.RIVAL_COMMANDS] = ""
        if self.idle_rivals:
            found[Fault.IDLE_RIVAL] = self.idle_rivals
        if refusal := machine_refusal(state.mode_machine, self._mode_machines):
            found[Fault.WRONG_MACHINE] = refusal
        if state.closing:
            found[Fault.SHUTDOWN] = ""
        return found

    def _control_faults(
        self, state: ControlState, previous: ControlState | None, driven: bool
    ) -> Findings:
        taken = state.control != Control.BUILT_IN
        waiting = driven and not (taken or self._settings.shadow)
        unreleased = self._unreleased.lasted(waiting, state.time, RELEASE_TIME)
        if previous is None:
            return {Fault.MONITOR_RESTARTED: ""} if taken else {}
        if waiting and previous.control != Control.BUILT_IN:
            self.orphaned = True
            return {Fault.BRIDGE_LOST: "it was restarted"}
        gap = abs(state.time - previous.time)
        if driven and state.control == Control.TIMED_OUT:
            if gap > LONG_GAP and self._heard_heartbeat:  # so it was not we who missed the states
                return {Fault.STALE_STATE: f"for {gap:.2f} s"}
            return {Fault.BRIDGE_TIMEOUT: ""}
        if driven and not waiting and gap > UNSAFE_GAP:
            return {Fault.STATE_GAP: f"for {gap:.2f} s"}
        return {Fault.NO_RELEASE: f"in {RELEASE_TIME:.0f} s"} if unreleased else {}
