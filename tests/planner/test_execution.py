"""The follower on a toy robot, whose faults are known exactly."""

import numpy as np
import pytest

from bfm_core import BfmError, rotations
from bfm_planner.execution import Execution
from bfm_planner.plan import Turn, Wait, Walk


def follow(steps, respond=lambda velocity: velocity, heading=0.0):
    """The final x, y and unwrapped heading, and the time taken."""
    execution = Execution(steps)
    pose, velocity, time = np.array([0.0, 0.0, heading]), np.zeros(3), 0.0
    while not execution.done:
        quat = rotations.from_yaw(pose[2])
        velocity += 0.08 * (respond(execution.update(time, pose[:2], quat)) - velocity)
        pose[:2] += 0.02 * rotations.rotate(quat, np.array([*velocity[:2], 0.0]))[:2]
        pose[2] += 0.02 * velocity[2]
        time += 0.02
    return pose, time


def clumsy(velocity):
    """Ignores slow commands, is slower than asked, and veers."""
    if np.abs(velocity).max() < 0.18:
        return np.zeros(3)
    return 0.6 * velocity + [0.0, 0.03, -0.1]


@pytest.mark.parametrize("respond", [lambda velocity: velocity, clumsy])
def test_errors_do_not_add_up_over_a_square(respond):
    pose, _ = follow([Walk(2, 0), Turn(90)] * 4, respond, heading=3.0)
    np.testing.assert_allclose(pose, [0, 0, 3.0 + 2 * np.pi], atol=0.13)


def test_walks_are_in_the_robots_frame():
    pose, _ = follow([Turn(-90), Walk(-1, 0), Walk(0, 0.5)])
    np.testing.assert_allclose(pose, [0.5, 1.0, -np.pi / 2], atol=0.11)


def test_a_long_turn_goes_the_way_it_was_told():
    assert follow([Turn(-270)])[0][2] == pytest.approx(-1.5 * np.pi, abs=0.11)


def test_a_wait_stands_for_its_time():
    pose, time = follow([Wait(3)])
    assert not pose.any()
    assert time == pytest.approx(3, abs=0.05)


def test_a_blocked_robot_gives_up_and_says_how_far_off_it_is():
    with pytest.raises(BfmError, match=r"1\.00 m"):
        follow([Walk(1, 0)], np.zeros_like)


UPRIGHT, LYING = rotations.from_rpy(np.array([[0, 0, 0], [0, 1.5, 0]]))


def test_a_fall_ends_the_plan():
    execution = Execution([Wait(1)])
    execution.update(0.0, np.zeros(2), UPRIGHT)
    with pytest.raises(BfmError, match="fallen"):
        execution.update(0.02, np.zeros(2), LYING)


def test_a_robot_that_is_down_gets_time_to_rise():
    rises, stays = Execution([Walk(1, 0)]), Execution([Walk(1, 0)])
    for time, quat, moves in [(0, LYING, 0), (4, LYING, 0), (5, UPRIGHT, 0), (8, UPRIGHT, 1)]:
        assert rises.update(time, np.zeros(2), quat).any() == moves
    stays.update(0.0, np.zeros(2), LYING)
    with pytest.raises(BfmError, match="fallen"):
        stays.update(16.0, np.zeros(2), LYING)
