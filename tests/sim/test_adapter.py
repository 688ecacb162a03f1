"""The adapter, against motors that get a torque only with each command, as in unitree_mujoco."""

import numpy as np
import pytest

from bfm_bridge.protocol import LOW_CMD, LOW_STATE, damping_command, position_command
from bfm_core import robot
from bfm_safety.command_mux import RAMP_KD, RAMP_KP
from bfm_sim.adapter import G1Adapter, InferredClock

STEP = 0.005  # s
# kg m^2 that each joint of that simulator's G1 moves in the air, or less.
INERTIA = robot.per_joint(0.0103, hip=0.057, hip_yaw=0.02, knee=0.043, waist=0.044)


def unsealed(q=0.0, dq=0.0):
    state = LOW_STATE.blank()
    motors = state["motor_state"][: robot.NUM_JOINTS]
    motors["q"], motors["dq"] = q, dq
    return LOW_STATE.encode(state)[:-4] + bytes(4)


def last_speed(command, adapter):
    """Each torque comes from the sensors of the step before, and every fourth comes too late."""
    q, dq, torque = np.zeros(robot.NUM_JOINTS), np.ones(robot.NUM_JOINTS), 0.0
    seen = q, dq
    for step in range(400):
        sent = command
        if adapter:
            adapter.follow(LOW_CMD.encode(command))
            adapter.state(unsealed(*seen), step * STEP)
            sent = LOW_CMD.decode(adapter.command())
        motors = sent["motor_cmd"][: robot.NUM_JOINTS]
        if step % 4:
            torque = motors["tau"] + motors["kp"] * (motors["q"] - seen[0]) - motors["kd"] * seen[1]
        seen = q, dq
        dq = dq + STEP * np.clip(torque, -robot.TORQUE_LIMIT, robot.TORQUE_LIMIT) / INERTIA
        q = q + STEP * dq
    return np.abs(dq).max()


@pytest.mark.parametrize(
    "command",
    [damping_command(5), position_command(5, 0.1, RAMP_KP, RAMP_KD)],
    ids=["damp", "ramp"],
)
def test_gains_that_would_oscillate_come_to_rest(command):
    assert last_speed(command, None) > 1.0
    assert last_speed(command, G1Adapter()) < 0.05


def test_a_policy_keeps_its_stiffness_and_in_steady_motion_its_damping():
    adapter = G1Adapter()
    assert adapter.command() is adapter.last_command() is None
    adapter.follow(LOW_CMD.encode(position_command(5, 0.0, robot.KP, robot.KD)))
    for step in range(100):
        adapter.state(unsealed(dq=2.0), step * STEP)
    motors = LOW_CMD.decode(adapter.command())["motor_cmd"][: robot.NUM_JOINTS]
    np.testing.assert_allclose(motors["kp"], robot.KP, rtol=1e-6)
    np.testing.assert_allclose(motors["tau"] - 2 * motors["kd"], -2 * robot.KD, rtol=1e-4)
    assert not LOW_CMD.decode(adapter.last_command())["motor_cmd"]["kd"].any()


def test_the_clock_follows_a_slow_simulator_through_a_stall_a_rest_and_a_reset():
    clock, rng = InferredClock(), np.random.default_rng(0)
    q, now, phases = np.zeros(robot.NUM_JOINTS), 0.0, np.arange(robot.NUM_JOINTS)
    for count in range(2001):
        stalled, resting = 200 < count < 300, 1500 < count < 1900
        for _ in range(0 if stalled or not count else rng.choice([0, 1, 2], p=[0.5, 0.4, 0.1])):
            now += STEP
            dq = np.sin(10 * now + phases) * (not resting)
            q = q + STEP * dq
        q = q * (count != 1000)
        inferred = clock.update(q, dq if now else q, count * STEP)
    assert now < 0.65 * count * STEP
    assert inferred == pytest.approx(now, rel=0.03)


def test_a_robot_at_rest_does_not_seem_frozen():
    adapter = G1Adapter()
    first, second = (LOW_STATE.decode(adapter.state(unsealed(), wall)) for wall in (1.0, 1.005))
    assert (first["tick"], second["tick"]) == (1000, 1005)
    assert (first["motor_state"]["dq"] != second["motor_state"]["dq"]).any()
    assert (first["imu_state"]["gyroscope"] != second["imu_state"]["gyroscope"]).any()
