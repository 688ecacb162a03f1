import numpy as np
import pytest

from bfm_bridge.protocol import LOW_CMD, LOW_STATE, ProtocolError, position_command
from bfm_core import InputError, robot, rotations
from bfm_sim.g1 import SimulatedG1
from bfm_sim.pacing import Pacer
from bfm_sim.wear import Wear

ELBOW = robot.JOINT_NAMES.index("left_elbow_joint")


def make(seed=0, noise=0.0, delay=0.0):
    return SimulatedG1(seed, noise, delay)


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
    assert (g1.sends_lowcmd, g1.hand_force) == (False, 0)
    forces = [g1.step() or g1.hand_force for _ in range(1000)]
    assert g1.fallen and max(forces) > 10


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


def test_with_chances_it_waits_for_each_of_several_states():
    pacer = Pacer(0.002, speed=0.0, lead=0, patience=1.0, chances=2)
    pacer.expect_answers()
    pacer.take_step(0.0)
    for wall in (0.0, 1.5, 3.0):
        pacer.asked()
        assert not pacer.take_step(wall + 0.5)
        assert pacer.take_step(wall + 1.5)
    assert not pacer.expecting


def test_the_gantry_hoists_the_robot_and_a_slack_rope_pulls_nothing():
    g1 = make()
    floor = g1.data.qpos[2]
    g1.gantry.attach(0.1)
    run(g1, 2.0)
    assert g1.data.qpos[2] - floor == pytest.approx(0.085, abs=0.02)
    assert g1.data.ncon == 0
    g1.gantry.attach(-0.05)
    run(g1, 2.5)
    assert not g1.data.xfrc_applied.any()
    assert not g1.fallen


def test_motors_heat_with_their_torque_and_the_battery_drains():
    g1, command = SimulatedG1(0, 0.0, 0.0, wear=Wear(50.0, minutes=1.0)), stiff_stand()
    command["motor_cmd"]["q"][-7] = 3.0  # the last wrist, into its stop
    g1.release()
    g1.command(LOW_CMD.encode(command))
    casing, winding = run(g1, 6.0)["motor_state"]["temperature"][:29].T
    assert (winding.argmax(), winding.max(), casing.max()) == (28, 39, 37)
    assert g1.battery == pytest.approx(40.0)


def test_an_injected_fault_ends_by_itself_and_leaves_the_truth_alone():
    g1 = make()
    g1.inject("angle_offset", "left_elbow", 2.0, duration=0.1)
    assert run(g1, 0.05)["motor_state"]["q"][ELBOW] == pytest.approx(3.0, abs=0.02)
    assert run(g1, 0.06)["motor_state"]["q"][ELBOW] == pytest.approx(1.0, abs=0.02)


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (("gremlins",), "use stale_state"),
        (("deaf", "left_knee"), "takes no joint"),
        (("deaf", "", 3.0), "no value"),
        (("battery", "", np.nan), "from 0 to 100"),
        (("motor_bits", "tail", 1), "tail"),
        (("bad_crc", "", 0, -1.0), "duration"),
    ],
)
def test_a_wrong_injection_is_refused(fault, cause):
    with pytest.raises(InputError, match=cause):
        make().inject(*fault)
