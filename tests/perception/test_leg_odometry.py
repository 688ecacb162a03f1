import numpy as np
import pytest

from bfm_core import Model, rotations
from bfm_core.simulation import REALISTIC, SimulatedRobot
from bfm_perception.leg_odometry import LegOdometry


def walk(velocity, seconds):
    """The odometry and the robot after a walk, with an IMU whose heading is far from true."""
    model = Model.load()
    policy, g1, odometry = model.policy(), SimulatedRobot(REALISTIC, seed=1), LegOdometry()
    imu_heading = rotations.from_yaw(2.0)
    for step in range(50 * seconds):
        quat, gyro, q, dq = g1.sense()
        odometry.update(step / 50, rotations.multiply(imu_heading, quat), gyro, q, g1.torque)
        z = model.blend(model.stand, model.velocity(*velocity), min(step / 25, 1.0))
        g1.step(policy.step(quat, gyro, q, dq, z))
    return odometry, g1.qpos


@pytest.mark.parametrize("velocity", [(0.6, 0, 0), (-0.4, 0, 0), (0, 0.3, 0), (0.4, 0, 0.5)])
def test_it_follows_a_walk(velocity):
    odometry, truth = walk(velocity, seconds=8)
    assert np.linalg.norm(odometry.position - truth[:3]) < 0.08 * 8 * np.linalg.norm(velocity[:2])
    assert abs(odometry.position[2] - truth[2]) < 0.03
    turn = rotations.multiply(rotations.conjugate(odometry.quat), truth[3:7])
    assert np.linalg.norm(rotations.to_rotvec(turn)) < 0.06


def test_noise_does_not_move_a_standing_robot():
    odometry, truth = walk((0, 0, 0), seconds=30)
    assert np.linalg.norm(odometry.position - truth[:3]) < 0.08
