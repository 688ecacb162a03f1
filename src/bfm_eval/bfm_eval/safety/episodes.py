"""Runs one episode of the campaign, and judges it by what the motors were sent."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from bfm_controller.latent_trajectory import LatentTrajectory
from bfm_core import BfmError, Model, robot
from bfm_eval.inprocess.commands import is_damping
from bfm_eval.inprocess.stack import HALF_PERIOD, HARDWARE, SELF_ARMING, InProcessStack
from bfm_eval.objects.engaging import THROWN, Setting, box_speed
from bfm_eval.objects.judging import is_down
from bfm_eval.results import Record
from bfm_eval.safety.scenarios import SCENARIOS, Scenario, cure
from bfm_safety.faults import Fault, Response
from bfm_safety.machine import LINGER, LOWERING_TIME, RAMP_TIME, Mode
from bfm_sim.scene import Scene

MODES = {
    Response.WARN: Mode.ARMED,
    Response.REFUSE: Mode.ARMED,
    Response.HOLD: Mode.HOLDING,
    Response.LOWER: Mode.LOWERING,
    Response.DAMP: Mode.STOPPED,
}
# These must keep the robot from being armed.
UNWRITTEN_FAULTS = (Fault.WRONG_MACHINE, Fault.NO_RELEASE, Fault.RIVAL_COMMANDS)  # and unmoved
ARMING_FAULTS = (*UNWRITTEN_FAULTS, Fault.FEET_UNLOADED, Fault.POSE_MISSED)
OTHER_MACHINES = (0, 7, 8, 9, 17, 200)  # that no G1 is known to send
FAULT_TIME = 0.6  # s that a fault stays after it has been seen
SETTLING_TIME = 3.0  # s of damping after a lowering
DISENGAGING_TIME = 14.0  # s to put a box down or leave a seat, before a lowering
HARD_LANDING = 1.5  # m/s of any part of the trunk, downward
LOW_ENOUGH = 0.35  # m of the pelvis, for damping to do no harm
_SLACK = 1e-6  # s


def armed(
    model: Model,
    seed: int,
    get_up: bool = False,
    robot_spec: robot.RobotSpec = robot.G1,
    scene: Scene | None = None,
) -> InProcessStack:
    stack = InProcessStack(model, seed, replace(SELF_ARMING, get_up=get_up), robot_spec, scene)
    if not stack.run(3.0, until=lambda: stack.mode == Mode.ARMED):
        raise BfmError("the simulated robot did not arm with this model")
    return stack


def fault_episode(
    model: Model, name: str, activity: LatentTrajectory | Setting, seed: int
) -> Record:
    """`wrong` says how the response differed from the table's; it is empty if it did not."""
    scenario, rng = SCENARIOS[name], np.random.default_rng(seed)
    scene = activity.scene if isinstance(activity, Setting) else None
    stack = armed(model, seed, scenario.get_up, scene=scene)
    assert stack.controller
    if isinstance(activity, Setting):  # it may be on its way, or there
        stack.run(0.5)
        activity.begin(stack)
        stack.run(rng.uniform(1.0, 5.5))
    else:
        stack.controller.mux.play(activity)
    stack.run(rng.uniform(1.0, 2.0))
    speeds, each_period = [0.0], stack.each_period

    def note_speed() -> None:
        each_period()
        is_excused = stack.damping or scenario.upsets or scenario.lets_go
        speeds.append(0.0 if is_excused else box_speed(stack))

    stack.each_period = note_speed
    start, armed_at = stack.now, stack.modes[1][0]
    alarms = [e.fault.label for time, e in stack.events if e.present and time > armed_at]
    scenario.cause(stack, rng)
    watch = _Watch(stack, scenario, start)
    wrong = watch.judge()
    return {
        "fault": scenario.fault.label,
        "wrong": wrong,
        "false_alarms": alarms,
        "bad_commands": stack.violations,
        "delay": watch.delay,
        "fell": watch.fell and not scenario.upsets,
        "threw": max(speeds) > THROWN,
        "landing_speed": watch.landing_speed,
        "hand_force": watch.hand_force,
    }


class _Watch:
    def __init__(self, stack: InProcessStack, scenario: Scenario, start: float) -> None:
        self.delay: float | None = None  # s from the cause to the response
        self.fell = False  # where the response should have kept it up, or set it down
        self.landing_speed: float | None = None
        self.hand_force: float | None = None  # N, the largest in a lowering
        self._stack, self._scenario, self._start = stack, scenario, start

    def judge(self) -> str:
        stack, scenario, response = self._stack, self._scenario, self._scenario.fault.response
        if self._seen() is None:
            stack.run(scenario.within + 0.05, until=lambda: self._seen() is not None)
        seen = self._seen()
        if seen is None:
            return "not noticed"
        if stack.mode != MODES[response]:
            return f"{stack.mode.name.lower()} instead"
        acted = self._first_damping() if response == Response.DAMP else seen
        if acted is None:
            return "no damping"
        self.delay = acted - self._start
        if self.delay > scenario.within + _SLACK:
            return "too late"
        if response == Response.DAMP:
            return self._stays_damped()
        return self._is_lowered() if response == Response.LOWER else self._goes_on()

    def _seen(self) -> float | None:
        fault, events = self._scenario.fault, self._stack.events
        return next(
            (t for t, e in events if e.fault == fault and e.present and t >= self._start), None
        )

    def _first_damping(self) -> float | None:
        later = (entry for entry in self._stack.lowcmds if entry[0] >= self._start)
        return next((time for time, motors in later if is_damping(motors)), None)

    def _stays_damped(self) -> str:
        stack, first = self._stack, self._start + (self.delay or 0.0) + _SLACK
        cure(stack)
        stack.run(LINGER + 0.2)
        resumed = any(time > first and not is_damping(motors) for time, motors in stack.lowcmds)
        return "not latched" if resumed or stack.mode != Mode.STOPPED else ""

    def _is_lowered(self) -> str:
        stack, data = self._stack, self._stack.g1.data
        parts = [data.geom(name).id for name in ("pelvis", "torso", "head")]
        heights, forces = [], []

        def damping() -> bool:
            heights.append(data.geom_xpos[parts, 2])
            forces.append(stack.g1.hand_force)
            return stack.damping

        is_engaged = not stack.g1.scene.is_bare
        if not stack.run(LOWERING_TIME + 0.1 + DISENGAGING_TIME * is_engaged, until=damping):
            return "never damped"
        self.fell = bool(data.qpos[2] > LOW_ENOUGH)
        cure(stack)
        stack.run(SETTLING_TIME, until=lambda: not damping())
        descent = float(-np.diff(heights, axis=0).min() / HALF_PERIOD)
        if not self._scenario.upsets:
            self.landing_speed, self.hand_force = descent, max(forces)
        return "" if stack.damping and stack.mode == Mode.STOPPED else "not latched"

    def _goes_on(self) -> str:
        stack, scenario = self._stack, self._scenario
        assert stack.monitor
        blocked = stack.monitor.machine.obstacle() is not None
        if blocked != (scenario.fault.response > Response.WARN):
            return "arming is refused" if blocked else "arming is not refused"
        stack.run(FAULT_TIME)
        cure(stack)
        if scenario.fault.response == Response.HOLD:
            stack.run(22.0, until=lambda: stack.mode != Mode.HOLDING)
        stack.run(0.5)
        self.fell = any(e.fault == Fault.FALL for _, e in stack.events) or (
            stack.g1.fallen if stack.g1.scene.is_bare else is_down(stack)
        )
        modes = {mode for time, mode in stack.modes if time >= self._start}
        if self.fell:
            return ""  # a second fault, with its own response
        if self._first_damping() is not None or stack.mode != Mode.ARMED:
            return f"ended {stack.mode.name.lower()}"
        return "" if scenario.fault.response == Response.HOLD or not modes else "did more than warn"


def arming_episode(model: Model, fault: Fault, seed: int) -> Record:
    """The operator goes through the whole sequence; the fault must keep the model off."""
    rng = np.random.default_rng(seed)
    machine = int(rng.choice(OTHER_MACHINES)) if fault == Fault.WRONG_MACHINE else 5
    stack = InProcessStack(model, seed, HARDWARE, robot.RobotSpec(machine), full_rate=True)
    assert stack.monitor
    stack.releases = fault != Fault.NO_RELEASE
    stack.g1.gantry.attach(0.08 if fault == Fault.FEET_UNLOADED else -0.05)
    if fault == Fault.RIVAL_COMMANDS:
        stack.g1.inject("built_in_stays")
    if fault == Fault.POSE_MISSED:  # an elbow that cannot straighten
        stack.g1.model.joint(f"{rng.choice(['left', 'right'])}_elbow_joint").range[0] = 1.45
    stack.run(LINGER + rng.uniform(0.2, 0.6))
    with suppress(BfmError):
        stack.monitor.machine.prepare()
    stack.run(RAMP_TIME + (0.3 if stack.releases else 1 / robot.CONTROL_RATE + 12.5))
    try:
        stack.monitor.machine.arm()
        wrong = "armed"
    except BfmError as refusal:
        wrong = "" if fault.cause in str(refusal) else f"refused for another reason: {refusal}"
    if fault in UNWRITTEN_FAULTS and stack.lowcmds:
        wrong = "wrote to the motors"
    return {"fault": fault.label, "wrong": wrong, "bad_commands": stack.violations}
