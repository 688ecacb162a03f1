import numpy as np
import pytest

from bfm_bridge.protocol import LOW_CMD, LOW_STATE, position_command
from bfm_core import Model, rotations
from bfm_perception.foot_filter import FootFilter
from bfm_perception.leg_odometry import LegOdometry
from bfm_sim.g1 import SimulatedG1


def walk(velocity, seconds):
    """The odometry, and the true pose, after a walk on noisy sensors."""
    model, odometry = Model.load(), LegOdometry()
    policy, g1 = model.policy(), SimulatedG1(seed=1, noise=1.0, delay=0.01)
    g1.release()
    for step in range(50 * seconds):
        state, truth = LOW_STATE.decode(g1.lowstate()), g1.data.qpos.copy()
        imu, motors = state["imu_state"], state["motor_state"][:29]
        quat, gyro, q = imu["quaternion"], imu["gyroscope"], motors["q"]
        odometry.update(step / 50, quat, gyro, imu["accelerometer"], q, motors["tau_est"])
        z = model.blend(model.stand, model.velocity(*velocity), min(step / 25, 1.0))
        targets = policy.step(quat, gyro, q, motors["dq"], z)
        g1.command(LOW_CMD.encode(position_command(5, targets, model.kp, model.kd)))
        for _ in range(10):
            g1.step()
    return odometry, truth


@pytest.mark.parametrize("velocity", [(0.6, 0, 0), (-0.4, 0, 0), (0, 0.3, 0), (0.4, 0, 0.5)])
def test_it_follows_a_walk(velocity):
    odometry, truth = walk(velocity, seconds=8)
    assert np.linalg.norm(odometry.position - truth[:3]) < 0.08 * 8 * np.linalg.norm(velocity[:2])
    assert abs(odometry.position[2] - truth[2]) < 0.03
    turn = rotations.multiply(rotations.conjugate(odometry.quat), truth[3:7])
    assert np.linalg.norm(rotations.to_rotvec(turn)) < 0.06
    assert np.linalg.norm(odometry.quat) == pytest.approx(1, abs=1e-7)


def test_noise_does_not_move_a_standing_robot():
    odometry, truth = walk((0, 0, 0), seconds=15)
    assert np.linalg.norm(odometry.position - truth[:3]) < 0.05


def position_after(*phases):
    """Each phase is steps of 20 ms, the feet's speed relative to the body, and their contact."""
    tracker = FootFilter(np.zeros(3))
    for steps, speed, contact in phases:
        moved = np.tile([0.02 * speed, 0, 0], (2, 1))
        for _ in range(steps):
            tracker.update(0.02, np.zeros(3), moved, np.full(2, contact))
    return tracker.state[0, 0]


@pytest.mark.parametrize("contact", [0.0, 1.0])
def test_feet_that_swing_in_a_hop_do_not_move_the_body(contact):
    assert abs(position_after((50, 0, 1), (4, -2.5, contact), (50, 0, 1))) < 0.02


def test_it_finds_a_speed_that_the_accelerometer_missed():
    assert position_after((50, 0, 1), (250, -1.0, 1)) == pytest.approx(5.0, abs=0.3)
