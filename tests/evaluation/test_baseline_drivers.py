"""The baselines are driven as their authors meant: a wrong wrapper would flatter our model."""

import numpy as np
import pytest

from bfm_core import Motion
from bfm_core.motion.following import follow
from bfm_core.rollout import roll_out
from bfm_core.simulation import SimulatedRobot
from bfm_eval.drivers import TEACHER, TWIST2, Baselines
from bfm_eval.metrics import mean_velocity


@pytest.fixture(scope="module")
def baselines(shared_data):
    return Baselines(shared_data / "policies")


@pytest.mark.parametrize("name", [TEACHER, TWIST2])
def test_a_tracker_follows_a_walk(shared_data, baselines, name):
    clip = Motion.load(shared_data / "motions/lafan1/walk1_subject1.csv.xz", fps=30)
    walk = clip.trimmed(10, 18).resampled(50)
    driver = baselines.tracker(name, walk.qpos, walk.qvel)
    attempt = follow(walk, driver.act, SimulatedRobot(kp=driver.kp, kd=driver.kd))
    assert attempt.fell_at is None
    assert attempt.joint_error < 0.1
    assert attempt.contact_agreement > 0.75


def test_holosoma_walks_at_its_known_speed(baselines):
    trace = roll_out(SimulatedRobot(), baselines.walker(np.array([0.5, 0, 0])), 400)
    assert mean_velocity(trace.qpos[150:]) == pytest.approx([0.42, 0, 0], abs=0.04)
