"""What a G1 does that a tidy simulator would not, and what nobody knows of it."""

import re
from dataclasses import replace

import numpy as np
import pytest

from bfm_bridge.bits import FIRMWARE_STOP
from bfm_bridge.survey import Survey
from bfm_core import BfmError, robot
from bfm_eval.inprocess.stack import HARDWARE, InProcessStack
from bfm_eval.safety.activities import trajectory
from bfm_eval.safety.episodes import armed
from bfm_eval.safety.quirks import GLITCHES, brought_up, quirky_episode
from bfm_safety.faults import Fault
from bfm_safety.machine import Mode
from bfm_sim.g1 import SimulatedG1


def raised(stack, since=1.1):
    return {event.fault for time, event in stack.events if event.present and time > since}


def test_a_booted_robot_is_armed_and_handed_back_twice(model):
    stack = InProcessStack(model, settings=HARDWARE, full_rate=True)
    for _ in range(2):
        assert stack.g1.sends_lowcmd
        brought_up(stack)
        assert (stack.mode, stack.g1.sends_lowcmd) == (Mode.ARMED, False)
        stack.g1.gantry.attach(0.03)
        stack.monitor.machine.prepare()
        stack.run(1.0)
        stack.report(Fault.DISARM)
        stack.bridge.hand_back()
        stack.g1.select()
        stack.bridge.on_handed_back()
        stack.monitor.machine.reset()
    assert raised(stack) == {Fault.FEET_UNLOADED, Fault.DISARM}
    assert stack.states_sent / stack.now == pytest.approx(1040, abs=1)


def test_no_quirk_stops_a_robot_with_a_silent_remote_and_no_torques_from_its_ankles(model):
    record = quirky_episode(model, 21.0, number=7, seed=1)
    assert (record["stops"], record["bad_commands"]) == ([], [])
    assert record["glitches"] >= len(GLITCHES)


def test_a_remote_that_was_never_heard_refuses_arming(model):
    stack = InProcessStack(model, settings=HARDWARE)
    stack.g1.inject("idle_remote")
    stack.run(1.2)
    with pytest.raises(BfmError, match="press R1"):
        stack.monitor.machine.prepare()


def test_one_wrong_sample_of_the_imu_is_no_fall(model):
    stack = armed(model, 0)
    stack.run(1.0)
    stack.g1.inject("imu_pitch", value=1.6, duration=0.021)
    stack.run(2.5)
    assert (stack.mode, stack.g1.fallen) == (Mode.ARMED, False)


@pytest.mark.parametrize("activity", ["standing", "walking"])
def test_deaf_motors_are_not_taken_for_late_ones(model, activity):
    stack = armed(model, 2)
    stack.controller.mux.play(trajectory(activity, model, np.random.default_rng(2)))
    stack.run(1.5)
    stack.g1.inject("deaf")
    assert stack.run(8.0, until=lambda: stack.mode == Mode.STOPPED)
    assert Fault.NO_EFFECT in raised(stack)
    assert not raised(stack) & {Fault.COMMAND_DELAY, Fault.LONG_DELAY}


def test_a_standing_robot_outlasts_a_gap_of_nearly_a_second(model):
    stack = armed(model, 0)
    stack.run(1.0)
    stack.g1.inject("stale_state", duration=0.9)
    stack.run(2.5)
    assert (stack.mode, stack.g1.fallen, raised(stack)) == (Mode.ARMED, False, {Fault.STATE_GAP})


@pytest.mark.parametrize(
    ("fault", "named"),
    [
        (("delay", "", 0.07), "a delay of 60 to 80 ms"),
        (("delay", "", 0.25), "a delay of 240 to 260 ms"),
        (("delay", "", 0.41), "a delay of 400 to 420 ms"),
        (("stale_state", "", 0, 0.9), "states paused: for 0.9"),
    ],
)
def test_a_stop_that_the_link_caused_names_it(model, fault, named):
    stack = armed(model, 1)
    stack.controller.mux.play(trajectory("walking", model, np.random.default_rng(1)))
    stack.run(1.6)
    stack.g1.inject(*fault)
    assert stack.run(8.0, until=lambda: stack.mode == Mode.STOPPED)
    assert named in stack.monitor.machine.cause.detail


@pytest.mark.parametrize("works", [True, False])
def test_the_gantry_step_shows_whether_the_firmware_stops_without_us(model, works):
    stack = InProcessStack(model, settings=HARDWARE)
    g1 = stack.g1
    if not works:
        g1.inject("no_firmware_stop")
    g1.gantry.attach(0.08)
    stack.run(1.2)
    stack.monitor.machine.prepare()
    stack.run(3.2)

    def is_stiff():
        stack.run(1.5)
        return g1.model.actuator_gainprm[:, 0].any()

    g1.inject("unplugged")
    assert is_stiff() and stack.damping  # ours does not reach it
    g1.inject("buttons", value=FIRMWARE_STOP, duration=0.5)
    assert is_stiff() != works


def test_a_lowering_keeps_heavy_hands_and_the_head_off_the_floor(model):
    stack, forces = armed(model, 0, robot_spec=replace(robot.G1, hands="dex3")), []
    stack.run(0.2)
    stack.report(Fault.REST)
    stack.run(12.0, until=lambda: forces.append(stack.g1.hand_force))
    assert (stack.damping, max(forces)) == (True, 0)
    assert stack.g1.data.geom("head").xpos[2] > 0.1


def test_the_survey_says_what_the_robot_does():
    g1, survey = SimulatedG1(0, 0.0, 0.0), Survey()
    g1.inject("linked_torque", value=0.0)
    events = {
        200: ("tick_step", "", -7),
        400: ("stale_state", "", 0, 0.06),
        600: ("winding_heat", "left_knee", 135, 0.002),
        800: ("motor_bits", "left_knee", 1, 0.001),
    }
    for number in range(1, 1301):
        if (tick := number * 1000 // 1040) >= g1.tick + 2:
            g1.step()
        if number in events:
            g1.inject(*events[number])
        survey.on_command(g1.built_in_command)
        if message := g1.lowstate(tick):
            survey.on_state(message, number / 1040)
    found = survey.findings()
    assert found["tick"] == "repeats in 3.8% of the states; steps back in 1, by up to 6 ms"
    assert found["longest gap"].startswith("6") and "sends at rest" in found["remote"]
    assert "by up to 100 C" in found["temperatures"]
    assert not found["motor faults"].startswith("in 0")
    linked, others = re.findall(r"up to (\S+) of (\S+) N m", found["torque estimate"])
    assert linked[0] == linked[1] != "0.0" and float(others[0]) < 0.2
