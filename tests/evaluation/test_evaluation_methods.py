"""The measures themselves, on made-up states whose answers are known."""

import numpy as np
import pytest

from bfm_core import Motion, robot, rotations
from bfm_core.motion.following import contact_agreement
from bfm_core.robot.colliders import collider_heights
from bfm_core.robot.kinematics import forward_kinematics
from bfm_core.rollout import has_fallen, spells
from bfm_core.simulation import SimulatedRobot
from bfm_eval import Check, metrics
from bfm_eval.rows.get_up import lay_down
from bfm_eval.rows.goals import still_frames
from bfm_eval.rows.tracking import windows


def standing(frames):
    return np.tile(robot.stand_qpos(), (frames, 1))


def test_velocity_is_measured_in_the_heading_frame():
    vx, vy, yaw_rate = 0.8, -0.2, 1.1
    heading = 2.0 + yaw_rate * np.arange(400) / 50
    circle = (vx + 1j * vy) * np.exp(1j * heading) / (1j * yaw_rate)
    qpos = standing(400)
    qpos[:, 0], qpos[:, 1], qpos[:, 3:7] = circle.real, circle.imag, rotations.from_yaw(heading)
    assert metrics.mean_velocity(qpos) == pytest.approx([vx, vy, yaw_rate], abs=1e-3)


def test_jerk_is_the_third_derivative():
    qpos = standing(20)
    qpos[:, 7:] += 2 * (np.arange(20)[:, None] / 50) ** 3
    assert metrics.jerk(qpos) == pytest.approx(12)
    assert metrics.jerk(qpos[:3]) is None


def test_a_foot_that_should_be_up_and_is_down_counts():
    one_leg = robot.stand_qpos()
    one_leg[[7, 10]] = -1.0, 1.5
    assert contact_agreement(standing(4), one_leg) == 0.5


def test_spells():
    assert spells(np.array([1, 1, 0, 0, 1, 0, 1, 1, 1], bool)).tolist() == [2, 1, 3]
    assert spells(np.zeros(3, bool)).tolist() == []


def test_windows_cover_a_clip_end_to_end():
    clips = {"long": Motion(standing(1126), 50), "short": Motion(standing(40), 50)}
    assert [(one.start, one.steps) for one in windows(clips, 500)] == [(0, 500), (10, 500)]
    assert [one.steps for one in windows(clips, 50)] == [500, 500, 125]


def test_goal_frames_are_still_upright_and_apart():
    qpos = standing(600)
    qpos[:200, 0] = np.arange(-200, 0) / 50
    qpos[420:, 2] = 0.3
    assert still_frames(Motion(qpos, 50)) == [201, 301, 401]


@pytest.mark.parametrize(
    ("side", "down"),
    [
        ("back", [-1, 0, 0]),
        ("front", [1, 0, 0]),
        ("left side", [0, 1, 0]),
        ("right side", [0, -1, 0]),
    ],
)
def test_the_robot_starts_lying_as_named(side, down):
    body = SimulatedRobot()
    for seed in range(5):
        lay_down(body, side, np.random.default_rng(seed))
        assert has_fallen(body.qpos)
        assert rotations.gravity(body.qpos[3:7]) @ down > 0.7
        assert collider_heights(forward_kinematics(body.qpos)).min() == pytest.approx(0, abs=0.01)


def test_a_figure_that_could_not_be_measured_misses_its_target():
    assert Check("error", 0.1, "<=", 0.1).met is True
    assert Check("error", 0.1, "<", 0.1).met is False
    assert Check("error", None, "<=", 0.1).met is False
    assert Check("error", float("nan"), "<=", 0.1).met is False
    assert Check("error", 0.1, "<=", None).met is None
