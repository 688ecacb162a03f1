"""Plans on a toy robot, whose faults are known exactly."""

import re

import numpy as np
import pytest

from bfm_core import BfmError, rotations
from bfm_eval.inprocess.autonomy import AutonomousStack
from bfm_perception.leg_odometry import LegOdometry
from bfm_planner.execution import Execution
from bfm_planner.plan import Arc, Perform, Turn, Wait, Walk
from bfm_planner.pose_controller import PoseController
from bfm_planner.skills.step_prompt import StepPrompt

UPRIGHT, LYING = rotations.from_rpy(np.array([[0, 0, 0], [0, 1.5, 0]]))
STANDING_AT, SITTING_AT = np.array([0, 0, 0.78]), np.array([0, 0, 0.12])
LATENTS = np.zeros((1, 4))


class Run:
    """`path` holds x, y and the unwrapped heading; `prompts` the prompt of each control step."""

    def __init__(self, steps, prompts=None, respond=lambda velocity: velocity, heading=0.0):
        execution = Execution(steps, prompts)
        pose, velocity, played = np.array([0.0, 0.0, heading]), np.zeros(3), 0.0
        path, self.prompts = [], [execution.prompt]
        while not execution.done:
            quat = rotations.from_yaw(pose[2])
            asked = execution.update(0.02 * len(path), np.r_[pose[:2], 0.78], quat, played)
            played = played + 0.02 if execution.prompt is self.prompts[-1] else 0.0
            velocity += 0.08 * (respond(asked) - velocity)
            pose[:2] += 0.02 * rotations.rotate(quat, np.array([*velocity[:2], 0.0]))[:2]
            pose[2] += 0.02 * velocity[2]
            path.append(pose.copy())
            self.prompts.append(execution.prompt)
        self.path, self.pose, self.time = np.array(path), pose, 0.02 * len(path)

    @property
    def time_in_skills(self):
        return 0.02 * sum(prompt.latents is not None for prompt in self.prompts)


def clumsy(velocity):
    """Ignores slow commands, is slower than asked, and veers."""
    if np.abs(velocity).max() < 0.18:
        return np.zeros(3)
    return 0.6 * velocity + [0.0, 0.03, -0.1]


@pytest.mark.parametrize("respond", [lambda velocity: velocity, clumsy])
def test_errors_do_not_add_up_over_a_square(respond):
    run = Run([Walk(2, 0), Turn(90)] * 4, respond=respond, heading=3.0)
    np.testing.assert_allclose(run.pose, [0, 0, 3.0 + 2 * np.pi], atol=0.13)


def test_walks_are_in_the_robots_frame():
    run = Run([Turn(-90), Walk(-1, 0), Walk(0, 0.5)])
    np.testing.assert_allclose(run.pose, [0.5, 1.0, -np.pi / 2], atol=0.11)


@pytest.mark.parametrize("is_loaded", [False, True])
@pytest.mark.parametrize("way", [-1, 1])
def test_it_docks_without_running_past_the_stance(way, is_loaded):
    controller, place, velocity, farthest = PoseController(), np.zeros(3), np.zeros(3), 0.0
    controller.sense(0.0, place, UPRIGHT)
    controller.target[0] = 0.3 * way
    for step, asked in enumerate(controller.dock(10.0, is_loaded), 1):
        velocity += 0.02 / 0.45 * (asked - velocity)
        place += 0.02 * velocity
        farthest = max(farthest, way * place[0])
        controller.sense(0.02 * step, place, UPRIGHT)
    assert 0.26 < way * place[0] <= farthest < 0.31


def test_a_seated_robot_that_is_told_to_stand_up_plays_nothing_more_by_its_seat():
    is_seated, skill = True, StepPrompt(LATENTS, 1.0, steered=False)
    execution, place = Execution([Perform("get_up")], [skill], is_seated=lambda: is_seated), 0.0
    for step in range(1000):
        place += 0.02 * execution.update(0.02 * step, np.r_[place, 0, 0.78], UPRIGHT, 9.0)[0]
        is_seated &= execution.prompt.kind != "stand"
        assert execution.prompt.latents is None
    assert execution.done and place > 0.25


def test_a_turn_leaves_a_small_drift_to_the_next_walk():
    def drifting(velocity):
        return velocity + np.array([0.04, 0, 0]) * (abs(velocity[2]) > 0.2)

    turned = Run([Turn(90)], respond=drifting)
    assert 0.05 < np.hypot(*turned.pose[:2]) < 0.16
    assert np.diff(np.hypot(*turned.path[:, :2].T)).min() > -1e-4  # no step back
    np.testing.assert_allclose(
        Run([Turn(90), Walk(1, 0)], respond=drifting).pose[:2], [0, 1], atol=0.07
    )


def test_a_long_turn_goes_the_way_it_was_told():
    assert Run([Turn(-270)]).pose[2] == pytest.approx(-1.5 * np.pi, abs=0.11)


@pytest.mark.parametrize("speed", [0.2, 1.5])
def test_a_walk_has_its_speed_and_does_not_overshoot(speed):
    x = Run([Walk(8, 0, speed)]).path[:, 0]
    assert np.median(np.diff(x)[x[1:] < 6]) / 0.02 == pytest.approx(speed, rel=0.03)
    assert x.max() < 8.1


def test_a_turn_has_its_speed():
    assert np.diff(Run([Turn(180, 25)]).path[:, 2]).max() / 0.02 == pytest.approx(0.436, rel=0.03)


@pytest.mark.parametrize("degrees", [360, -180])
def test_an_arc_keeps_to_its_circle(degrees):
    run = Run([Arc(degrees, 1.5)], respond=clumsy)
    radii = np.linalg.norm(run.path[:, :2] - [0, np.copysign(1.5, degrees)], axis=1)
    assert np.abs(radii - 1.5).max() < 0.2
    assert run.pose[2] == pytest.approx(np.radians(degrees), abs=0.11)


def test_a_wait_stands_for_its_time():
    run = Run([Wait(3)])
    assert not run.path.any()
    assert run.time == pytest.approx(3, abs=0.05)


@pytest.mark.parametrize(("held", "seconds"), [(True, 7), (False, 3)])
def test_only_a_held_skill_lasts_through_a_wait(held, seconds):
    run = Run([Perform("any"), Wait(4)], [StepPrompt(LATENTS, 3.0, steered=False, held=held), None])
    assert run.time_in_skills == pytest.approx(seconds, abs=0.1)
    assert run.prompts[-1].latents is None


def test_a_repeated_skill_is_played_anew_and_a_seated_robot_stays_seated():
    wave, sit = StepPrompt(LATENTS, 2.0), StepPrompt(LATENTS, 1.0, held=True, on_floor=True)
    run = Run([Perform("any")] * 3, [wave, wave, sit])
    assert run.time_in_skills == pytest.approx(5, abs=0.2)
    assert run.prompts[-1].on_floor


def test_a_blocked_robot_gives_up_and_says_how_far_off_it_is():
    with pytest.raises(BfmError, match=r"1\.00 m"):
        Run([Walk(1, 0)], respond=np.zeros_like)


def test_a_fall_ends_the_plan():
    execution = Execution([Wait(1)])
    execution.update(0.0, STANDING_AT, UPRIGHT, 0.0)
    with pytest.raises(BfmError, match="fallen"):
        execution.update(0.02, STANDING_AT, LYING, 0.0)


@pytest.mark.parametrize("down", [(STANDING_AT, LYING), (SITTING_AT, UPRIGHT)])
def test_a_robot_that_is_down_gets_time_to_rise(down):
    rises, stays = Execution([Walk(1, 0)]), Execution([Walk(1, 0)])
    up = STANDING_AT, UPRIGHT
    for time, state, moves in [(0, down, 0), (4, down, 0), (5, up, 0), (8, up, 1)]:
        assert rises.update(time, *state, 0.0).any() == moves
    stays.update(0.0, *down, 0.0)
    with pytest.raises(BfmError, match="did not get up"):
        stays.update(16.0, *down, 0.0)


def test_a_question_is_answered_and_the_plan_goes_on_and_places_go_with_the_odometry(library):
    stack = AutonomousStack(library.model, camera=False)
    walk = stack.say("remember this place as home, then walk 1 m")
    stack.run(1.0)
    answer = stack.finish(stack.say("how is your battery? which places do you know?"), 0.1).message
    assert re.fullmatch(r"My battery is at \d+ %. I know home by name.", answer)
    assert stack.finish(walk).message == "done"
    stack.odometry = LegOdometry()
    stack.run(1.0)
    assert "no place" in stack.finish(stack.say("which places do you know")).message
