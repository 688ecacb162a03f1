import numpy as np
import pytest

from bfm_bridge.protocol import LOW_CMD, LOW_STATE, ProtocolError, position_command
from bfm_core import robot, rotations
from bfm_sim.g1 import SimulatedG1
from bfm_sim.pacing import Pacer

ELBOW = robot.JOINT_NAMES.index("left_elbow_joint")


def make(seed=0, noise=0.0, delay=0.0):
    return SimulatedG1(seed, noise, delay, mode_machine=5)


def run(g1, seconds):
    for _ in range(round(seconds * 500)):
        g1.step()
    return LOW_STATE.decode(g1.lowstate())


def stiff_stand():
    return position_command(5, robot.STAND_POSE, 500.0, 15.0)


def test_the_built_in_controller_stands_until_it_is_released():
    g1 = make()
    state = run(g1, 5.0)
    assert not g1.fallen
    assert state["tick"] == 5000
    np.testing.assert_allclose(state["imu_state"]["accelerometer"], [0, 0, 9.81], atol=0.5)
    with pytest.raises(ProtocolError, match="not been released"):
        g1.command(LOW_CMD.encode(stiff_stand()))
    g1.release()
    run(g1, 1.5)
    assert g1.fallen


@pytest.mark.parametrize(("field", "value"), [("mode_machine", 11), ("mode_pr", 1)])
def test_a_wrong_mode_is_refused(field, value):
    g1, command = make(), stiff_stand()
    g1.release()
    command[field] = value
    with pytest.raises(ProtocolError, match=field):
        g1.command(LOW_CMD.encode(command))


def test_a_command_acts_after_its_delay_and_then_holds():
    g1, command = make(delay=0.01), stiff_stand()
    command["motor_cmd"]["q"][ELBOW] = 0.2
    g1.release()
    g1.command(LOW_CMD.encode(command))
    assert not run(g1, 0.01)["motor_state"]["tau_est"].any()
    assert run(g1, 0.002)["motor_state"]["tau_est"][ELBOW] == -robot.TORQUE_LIMIT[ELBOW]
    assert run(g1, 1.0)["motor_state"]["q"][ELBOW] == pytest.approx(0.2, abs=0.02)


def test_torque_follows_unitrees_formula_on_motors_that_are_on():
    g1, command = make(), position_command(5, robot.STAND_POSE + 0.1, 10.0, 2.0)
    command["motor_cmd"]["tau"], command["motor_cmd"]["dq"] = 0.5, 0.25
    command["motor_cmd"]["mode"][ELBOW] = 0
    g1.release()
    g1.command(LOW_CMD.encode(command))
    expected = np.where(np.arange(29) == ELBOW, 0.0, 0.5 + 10 * 0.1 + 2 * 0.25)
    np.testing.assert_allclose(run(g1, 0.002)["motor_state"]["tau_est"][:29], expected, atol=1e-4)


def test_the_seed_varies_friction_heading_and_noise_and_nothing_else_does():
    def traits(seed):
        g1 = make(seed, noise=1.0)
        state = run(g1, 0.0)
        heading = rotations.yaw(state["imu_state"]["quaternion"])
        return np.array([g1.model.geom("floor").friction[0], heading, state["motor_state"]["q"][0]])

    assert (traits(1) == traits(1)).all()
    assert (traits(1) != traits(2)).all()


def steps_taken(pacer, wall):
    return sum(pacer.take_step(wall) for _ in range(100))


def test_real_time_keeps_to_the_clock_and_never_bursts():
    pacer = Pacer(0.002, speed=1.0, lead=10, patience=0.0)
    steps_taken(pacer, 0.0)
    pacer.expect_answers()
    pacer.asked()
    assert sum(steps_taken(pacer, ms / 1000) for ms in range(1, 1002)) == 500
    assert steps_taken(pacer, 5.0) <= 6


@pytest.mark.parametrize("lead", [0, 10])
def test_it_waits_for_an_answer_but_not_for_ever(lead):
    pacer = Pacer(0.002, speed=0.0, lead=lead, patience=10.0)
    pacer.expect_answers()
    assert steps_taken(pacer, 0.0) == 100
    pacer.asked()
    assert steps_taken(pacer, 0.0) == lead
    pacer.asked()
    assert steps_taken(pacer, 9.0) == 0
    assert 0 < steps_taken(pacer, 11.0) <= 6
