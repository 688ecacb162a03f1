"""Stops, leases and broken odometry, in the whole stack's logic."""

from contextlib import closing

import numpy as np
import pytest

from bfm_controller.collision_guard import OLDEST_MAP
from bfm_controller.latent_trajectory import Request
from bfm_controller.patience import Patience, overdue_inputs
from bfm_core import rotations
from bfm_eval.inprocess.autonomy import AutonomousStack
from bfm_eval.intent.episodes import episode
from bfm_perception.leg_odometry import LegOdometry
from bfm_ros.lifecycle import Outcome
from bfm_safety.faults import Fault


@pytest.fixture
def stack(model):
    return AutonomousStack(model, camera=False)


def test_a_stop_ends_a_sentence_that_is_still_being_planned(stack):
    stack.planning_time = 0.3
    goal = stack.say("walk 2 m")
    stack.run(0.1)
    stack.controller.stop("stopped")
    stack.run(1.5)
    assert goal.result.result().error_code == Outcome.STOPPED
    assert abs(stack.g1.qpos[0]) < 0.1


def test_a_held_prompt_lapses_within_a_second_of_the_planners_death(stack):
    goal = stack.say("crouch for 30 seconds")
    assert stack.run(4.0, until=lambda: stack.g1.qpos[2] < 0.65)
    stack.planner = None
    assert stack.run(1.0, until=lambda: not stack.controller.mux.trajectory)
    assert stack.finish(goal, 6.0).error_code == Outcome.NOT_READY
    assert stack.g1.qpos[2] > 0.72


def late(stack):
    stack.relay = lambda reading: (reading[0] - 0.8, *reading[1:])


def shifted(stack):
    stack.relay = lambda reading: (reading[0], reading[1] + [-0.3, 0, 0], *reading[2:])


def turned(stack):
    turn = rotations.from_yaw(0.3)
    stack.relay = lambda each: (*each[:2], rotations.multiply(turn, each[2]), each[3])


@pytest.mark.parametrize(
    "spoil",
    [
        late,
        shifted,
        turned,
        lambda stack: setattr(stack, "odometry", None),
        lambda stack: setattr(stack, "odometry", LegOdometry()),
    ],
)
def test_a_walk_fails_and_stands_when_its_odometry_breaks(stack, spoil):
    goal = stack.say("walk forward 2 m")
    stack.run(3.0, until=lambda: stack.g1.qpos[0] > 0.5)
    spoil(stack)
    result = stack.finish(goal, 0.6)
    assert result.error_code == Outcome.FAILED and "odometry" in result.message
    stack.run(1.5)
    assert stack.g1.qpos[0] < 1.4 and np.linalg.norm(stack.g1.qvel[:2]) < 0.15


@pytest.mark.parametrize("step", [-3600.0, 60.0])
def test_setting_the_wall_clock_changes_no_duration(stack, step):
    goal, start = stack.say("wait 2 s"), stack.now
    stack.run(0.5)
    stack.clock_step = step
    assert stack.finish(goal, 3.0).error_code == Outcome.NONE
    assert stack.now - start == pytest.approx(2.0, abs=0.2)


def test_the_estimate_holds_still_while_the_robot_is_down(stack):
    stack.report(Fault.ESTOP)
    stack.run(3.0)
    landed = stack.odometry.position.copy()
    stack.run(5.0)
    assert stack.g1.fallen
    assert np.linalg.norm(stack.odometry.position - landed) < 0.03
    assert np.linalg.norm(landed - stack.g1.qpos[:3]) < 0.3


def test_an_input_that_stays_late_is_waited_for_once():
    patience, overdue = Patience(), {"odometry": 2.0}
    assert [patience.waits(overdue, wall) for wall in (0.0, 1.9, 2.1, 9.0)] == [1, 1, 0, 0]
    assert not patience.waits({}, 9.1)
    assert patience.waits(overdue, 9.2)


def test_in_lockstep_each_image_is_waited_for_from_the_time_that_a_motion_is_given(model, graphics):
    with closing(AutonomousStack(model)) as stack:
        stack.prompt(Request("latents", latents=np.tile(model.stand, (100, 1))))
    patience, waits = Patience(), []

    def wait_in_vain():
        overdue = overdue_inputs(stack.controller, 2.0, lockstep=True)
        if patience.waits(overdue, 1000 * stack.now):
            waits.append(stack.controller.guard.map_age)

    stack.each_period = wait_in_vain
    stack.run(2.0)
    assert sum(age < OLDEST_MAP for age in waits) >= 3 and max(waits) < 1.6


def test_the_campaign_sees_what_an_unguarded_robot_does(model, graphics, monkeypatch):
    monkeypatch.setattr("bfm_controller.obstacles.Obstacles.along", lambda *_: None)
    assert episode(model, "walk", "", "wall", seed=11)["hit"]
