"""The monitor on the simulated robot, in the cases that the campaign does not draw."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bfm_controller.latent_trajectory import LatentTrajectory
from bfm_core import InputError, robot, rotations
from bfm_core.playback.playable import Intent
from bfm_core.robot.colliders import grounded, sole_heights
from bfm_core.robot.kinematics import forward_kinematics
from bfm_core.robot.limiter import MAX_KD, MAX_KP, TARGET_LOWER, TARGET_UPPER
from bfm_eval.inprocess.stack import SELF_ARMING, InProcessStack
from bfm_eval.safety.episodes import armed
from bfm_ros.control_path import Command
from bfm_safety.commands import MAX_TOTAL_TORQUE, bounded
from bfm_safety.faults import Fault
from bfm_safety.machine import Mode
from bfm_safety.posture import tilt_and_height
from bfm_safety.settings import Settings


def lying(model):
    pose = robot.stand_qpos()
    pose[3:7] = rotations.from_rotvec(np.array([0, -np.pi / 2, 0]))
    return model.goal(grounded(pose))


def faults(loop):
    return {event.fault for time, event in loop.events if time > 1.1 and event.present}


@given(st.integers(0, 2**32 - 1), st.sampled_from([0.01, 1, 1e30]), st.sampled_from([0, 1, 40]))
def test_whatever_is_asked_what_passes_is_within_the_limits(seed, reach, speed):
    rng = np.random.default_rng(seed)
    state = SimpleNamespace(q=rng.uniform(robot.LOWER, robot.UPPER), dq=rng.normal(0, speed, 29))
    gains = rng.uniform(0, MAX_KP, 29), rng.uniform(0, MAX_KD, 29)
    command, _ = bounded(Command(0.0, state.q + rng.normal(0, reach, 29), *gains), state)
    torque = np.abs(command.kp * (command.q - state.q) - command.kd * state.dq)
    assert (torque <= robot.TORQUE_LIMIT + 1e-6).all()
    assert torque.sum() <= MAX_TOTAL_TORQUE + 1e-6
    assert ((command.q >= TARGET_LOWER) & (command.q <= TARGET_UPPER)).all()


def test_the_quick_height_agrees_with_the_kinematics(model):
    poses = model.bank.qpos[::50]
    tilts, heights = np.transpose([tilt_and_height(pose[3:7], pose[7:]) for pose in poses])
    error = heights - (poses[:, 2] - sole_heights(forward_kinematics(poses)).min(axis=1))
    np.testing.assert_allclose(tilts, rotations.tilt(poses[:, 3:7]), atol=1e-6)
    assert np.abs(error).mean() < 0.03
    assert np.abs(error).max() < 0.15


def test_a_latent_says_whether_it_is_for_the_floor(model):
    intent = Intent(model)
    assert intent.is_floor_work(lying(model))
    upright = (model.stand, model.velocity(1.5), model.velocity(0, 0, 3))
    assert not any(map(intent.is_floor_work, upright))


def test_lying_down_on_purpose_and_getting_up_after_it_is_no_fall(model):
    loop = armed(model, 0)
    loop.controller.mux.play(LatentTrajectory(lying(model)[None], 2.0, 2.0, 1.0))
    assert loop.run(4.0, until=lambda: loop.g1.fallen)
    loop.run(12.0, until=lambda: loop.now > 7 and loop.g1.data.qpos[2] > 0.7)
    assert not loop.g1.fallen
    assert not faults(loop) & {Fault.FALL, Fault.GETTING_UP}

    loop.run(2.5)
    loop.g1.push(np.array([-1500.0, 0, 0]), 0.2)
    assert loop.run(3.0, until=lambda: Fault.FALL in faults(loop))


def test_a_robot_that_lies_is_not_raised_by_a_takeover(model):
    loop = armed(model, 0)
    loop.controller.mux.play(LatentTrajectory(lying(model)[None], 0.0, 2.0))
    loop.run(4.5)
    loop.controller = None
    loop.run(0.4)
    assert (loop.mode, loop.damping) == (Mode.STOPPED, True)


def test_a_lowered_robot_is_not_armed_again_where_it_kneels(model):
    loop = armed(model, 0)
    loop.report(Fault.REST)
    assert loop.run(7.0, until=lambda: loop.damping)
    loop.monitor.machine.reset()
    loop.run(1.5)
    assert (loop.mode, loop.monitor.machine.obstacle().fault) == (Mode.DISARMED, Fault.FALL)


def test_a_command_that_overtakes_its_state_waits_for_it(model):
    loop = armed(model, 0)
    loop.run(0.1)
    monitor, state = loop.monitor, loop.state._replace(time=loop.state.time + 0.02)
    command = loop.controller.answer(state)
    early = command._replace(**{n: np.float32(getattr(command, n)) for n in ("q", "kp", "kd")})
    assert monitor.on_command(early, loop.now) is None
    np.testing.assert_array_equal(monitor.on_state(state, loop.now).q, early.q)
    assert monitor.on_command(early, loop.now) is None


def test_a_takeover_blends_from_another_models_gains_and_back(model):
    loop = armed(model, 0)

    def stiffer(command):  # the same torque, as a model with twice the gains would ask for it
        q = loop.state.q
        return command._replace(q=(command.q + q) / 2, kp=2 * command.kp)

    loop.tamper = stiffer
    loop.run(1.0)
    first, controller, loop.controller = len(loop.lowcmds), loop.controller, None
    loop.run(1.0)
    np.testing.assert_allclose(loop.lowcmds[-1][1]["kp"], model.kp, rtol=1e-5)
    loop.controller = controller
    loop.run(2.0)
    stiffness = np.array([motors["kp"][3] for _, motors in loop.lowcmds[first - 1 :]]) / model.kp[3]
    assert np.abs(np.diff(stiffness)).max() < 0.25
    assert (stiffness[-1], loop.mode, loop.g1.fallen) == (pytest.approx(2), Mode.ARMED, False)


def test_a_controller_that_stays_wrong_is_not_let_back(model):
    loop = armed(model, 0)
    loop.run(0.5)
    loop.tamper = lambda command: command._replace(q=command.q + 1.2)
    loop.run(3.0)
    assert [mode for _, mode in loop.modes[2:]] == [Mode.HOLDING]
    assert not loop.g1.fallen


def test_the_monitors_own_damping_is_no_second_publisher_and_a_reset_ends_it(model):
    loop = armed(model, 0)
    loop.g1.gantry.attach(-0.02)
    loop.run(0.2)
    loop.bridge = None
    loop.run(0.2)
    loop.start_bridge()
    loop.run(1.5)
    assert loop.lowcmds[-1][0] > loop.now - 0.03
    assert not loop.bridge.gate.released
    loop.monitor.machine.reset()
    assert loop.run(1.0, until=lambda: not loop.damping)
    assert faults(loop) == {Fault.BRIDGE_LOST}


def test_a_reset_before_the_bridge_is_back_leaves_no_damping_behind(model):
    loop = armed(model, 0)
    loop.g1.gantry.attach(-0.02)
    loop.run(0.2)
    loop.bridge = None
    loop.run(0.2)
    loop.monitor.machine.reset()
    loop.run(0.2)
    assert loop.lowcmds[-1][0] > loop.now - 0.03
    loop.start_bridge()
    assert loop.run(2.0, until=lambda: not loop.damping)
    assert not loop.run(0.5, until=lambda: loop.damping)


def test_the_stop_button_can_be_chosen_and_the_remote_waived(model):
    loop = InProcessStack(
        model, settings=replace(SELF_ARMING, stop_button="R2", require_remote=False)
    )
    loop.g1.inject("remote_lost")
    assert loop.run(2.0, until=lambda: loop.mode == Mode.ARMED)
    loop.g1.inject("none")
    for buttons, mode in ((0x200, Mode.ARMED), (0x210, Mode.STOPPED), (0x220, Mode.STOPPED)):
        loop.monitor.machine.reset()
        loop.g1.inject("buttons", value=buttons)
        loop.run(0.1)
        assert loop.mode == mode
    with pytest.raises(InputError, match="one of R1"):
        Settings(stop_button="red")
