"""The guard in the whole stack, with the simulated camera or with none."""

from contextlib import closing

import numpy as np
import pytest

from bfm_controller.latent_trajectory import LatentTrajectory, Request
from bfm_controller.obstacles import Obstacles
from bfm_controller.previewing import previewed
from bfm_controller.progress import ProgressChecker
from bfm_core import Motion, robot, rotations
from bfm_core.interaction import actions
from bfm_core.interaction.engagement import FREE
from bfm_core.interaction.solid import Solid
from bfm_core.robot.kinematics import FEET, forward_kinematics
from bfm_core.surroundings import HEIGHT_STEP, OccupancyMap
from bfm_eval.inprocess.autonomy import AutonomousStack
from bfm_eval.intent.episodes import episode
from bfm_eval.intent.hazards import scene_with
from bfm_ros.lifecycle import Outcome

EDGE = 1.3  # m ahead
FORWARD = np.array([0.6, 0.0, 0.0])


@pytest.fixture
def facing(model, graphics, tmp_path):
    def make(hazard, seed=0, **options):
        scene = scene_with(hazard, np.array([EDGE, 0.0]), np.random.default_rng(seed), tmp_path)
        return closing(AutonomousStack(model, seed, scene, **options))

    return make


def drive(stack, stream, velocity, seconds):
    stack.each_period = lambda: stack.stream(stream, velocity)
    stack.run(seconds)


def assert_stops_short(stack, goal, cause):
    result = stack.finish(goal, 10.0)
    assert result.error_code == Outcome.FAILED
    assert result.message.startswith(f"blocked: {cause}")
    stack.run(1.0)
    assert stack.g1.qpos[0] < EDGE - 0.2 and not (stack.g1.touched or stack.fell)


@pytest.mark.parametrize(
    ("hazard", "seed", "text", "cause"),
    [
        ("table", 0, "run 3 m", "an obstacle"),
        ("high step", 0, "run 5 m", "an obstacle"),
        ("drop-off", 0, "walk 5 m", "a drop-off"),
        ("drop-off", 9, "walk 5 m", "a drop-off"),  # so deep that no depth comes back
    ],
)
def test_a_walk_stops_short_and_says_why(facing, hazard, seed, text, cause):
    with facing(hazard, seed) as stack:
        assert_stops_short(stack, stack.say(text), cause)


@pytest.mark.parametrize(
    ("hazard", "seed", "posture"),
    [("wall", 718396632, "hands up"), ("table", 1219163465, "waving")],
)
def test_raised_arms_have_room_to_come_down(model, graphics, hazard, seed, posture):
    record = episode(model, "walk", "", hazard, seed)
    assert posture in record["task"] and not record["hit"]
    assert "blocked: an obstacle" in record["outcome"]


def test_a_prompt_that_cannot_be_slowed_is_ended(facing):
    with facing("wall") as stack:
        goal = stack.prompt(Request("velocity", velocity=(0.8, 0.0, 0.0)))
        assert_stops_short(stack, goal, "an obstacle")


@pytest.mark.parametrize("stream", ["cmd_vel", "teleop"])
def test_a_driver_is_held_back_and_may_move_away(facing, stream):
    with facing("wall") as stack:
        drive(stack, stream, FORWARD, 4.0)
        nearest = stack.g1.qpos[0]
        assert 0.6 < nearest < EDGE - 0.25 and not stack.g1.touched
        assert stack.controller.guard.status.startswith("blocked: an obstacle")
        drive(stack, stream, -FORWARD, 1.5)
        assert stack.g1.qpos[0] < nearest - 0.3 and not stack.controller.guard.status


def test_with_no_camera_it_stops_within_two_seconds_of_a_touch_and_may_leave(facing):
    with facing("wall", camera=False) as stack:
        goal = stack.say("walk 5 m")
        assert stack.run(5.0, until=lambda: stack.g1.touched)
        assert stack.finish(goal, 2.0).message.startswith("blocked: the robot makes no progress")
        assert stack.finish(stack.say("walk back 0.5 m")).error_code == Outcome.NONE


@pytest.mark.parametrize("clip", ["49_12", "127_21"], ids=["a stumble", "a jump"])
def test_nothing_blocks_a_motion_on_an_empty_floor(model, graphics, shared_data, clip):
    motion = Motion.load(shared_data / f"motions/cmu/{clip}.bvh.xz").trimmed(0.0, 4.5)
    with closing(AutonomousStack(model, 0)) as stack:
        goal = stack.prompt(Request("motion", qpos=motion.qpos, fps=motion.fps))
        assert stack.finish(goal).error_code == Outcome.NONE


def test_a_turn_that_also_makes_up_for_a_little_drift_is_not_judged_by_its_travel(model):
    stack = AutonomousStack(model, 0, camera=False)
    stack.relay = lambda reading: (reading[0], reading[1] * [0, 0, 1], reading[2], 0 * reading[3])

    def northward():
        heading = rotations.twist(stack.odometry.quat)
        stack.stream("cmd_vel", rotations.rotate_xy(np.array([0.2, 0.0, 0.9]), -heading))
        statuses.add(stack.controller.guard.status)

    statuses, stack.each_period = set(), northward
    stack.run(4.0)
    assert statuses == {""}


def test_it_can_be_turned_off(facing):
    with facing("wall", camera=False, guarded=False) as stack:
        drive(stack, "cmd_vel", FORWARD, 4.5)
        assert stack.g1.touched and stack.controller.mux.velocity[0] == FORWARD[0]


def test_a_lost_camera_stops_the_walk_once(model, graphics):
    with closing(AutonomousStack(model)) as stack:
        goal = stack.say("walk 5 m")
        stack.run(0.5)
    assert "the camera's map has stopped" in stack.finish(goal, 6.0).message
    assert stack.g1.qpos[0] < 1.3
    assert stack.finish(stack.say("walk 0.5 m")).error_code == Outcome.NONE


@pytest.mark.parametrize(("top", "is_hit"), [(0.3, False), (1.2, True)])
def test_a_hand_passes_over_what_is_low(top, is_hit):
    cells = np.full((20, 2), round(top / HEIGHT_STEP))
    obstacles = Obstacles(OccupancyMap(0.0, np.array([0.42, -0.5]), 0.05, cells))
    poses = np.tile(robot.stand_qpos(), (2, 1))
    poses[1, 7:] += robot.per_joint(0.0, shoulder_pitch=-1.7, elbow=0.5)
    assert bool(obstacles.swept_by(poses)) == is_hit


@pytest.mark.parametrize(("speed", "outcome"), [(0.4, Outcome.NONE), (-0.4, Outcome.INVALID)])
def test_floor_that_it_has_seen_need_not_be_stated(model, graphics, speed, outcome):
    latents = np.tile(model.velocity(speed, 0.0, 0.0), (150, 1))
    with closing(AutonomousStack(model)) as stack:
        stack.controller.free_floor = 1.0
        assert stack.finish(stack.prompt(Request("latents", latents=latents))).error_code == outcome


def test_a_camera_that_is_lost_in_a_wait_fails_the_walk_after_it(model, graphics):
    with closing(AutonomousStack(model)) as stack:
        goal = stack.say("wait 6 s, then walk 1 m")
        stack.run(0.4)
    assert "the camera's map has stopped" in stack.finish(goal, 8.0).message
    assert stack.g1.qpos[0] < 0.1


@pytest.mark.parametrize(("node", "cause"), [("odometry", "odometry"), ("vision", "map is late")])
def test_a_velocity_prompt_neither_hangs_nor_runs_blind(model, graphics, node, cause):
    with closing(AutonomousStack(model)) as stack:
        if node == "vision":
            stack.close()
        else:
            stack.odometry = None
            stack.run(0.6)
        goal = stack.prompt(Request("velocity", 4.0, velocity=(0.8, 0.0, 0.0)))
        assert cause in stack.finish(goal, 2.0).message


def test_a_posture_on_the_spot_is_previewed_over_its_feet(model):
    poses = previewed(model, Request("steer", joints={"waist_pitch_joint": 0.45})).poses
    feet = forward_kinematics(poses).positions[:, FEET, :2]
    assert np.ptp(feet, axis=0).max() < 0.015 < np.ptp(poses[:, 0])  # the hips go back


@pytest.mark.parametrize(("is_named", "is_blocked"), [(False, True), (True, False)])
def test_a_stagger_in_the_preview_of_a_bow_may_meet_what_the_prompt_names(
    model, is_named, is_blocked
):
    stack = AutonomousStack(model, camera=False)
    guard, mux = stack.controller.guard, stack.controller.mux
    guard.on_map(OccupancyMap(stack.now, np.array([0.2, -0.2]), 0.05, np.full((8, 8), 20)))
    poses = np.tile(robot.stand_qpos(), (100, 1))
    poses[:, 7] -= np.linspace(0, 0.3, 100)  # the left foot swings forward
    named = (Solid.of((0.4, 0, 0.2), (0.4, 0.4, 0.4)),) * is_named
    mux.play(LatentTrajectory(0 * model.stand[None], 0, steered=True, poses=poses, touchable=named))
    pose = stack.controller.odometry.pose()
    assert any(guard.check(stack.state, pose, mux, model.stand) for _ in range(5)) == is_blocked


@pytest.mark.parametrize(("is_loaded", "seconds"), [(False, 1.8), (True, 4.8)])
def test_a_loaded_robot_has_longer_to_set_off(model, is_loaded, seconds):
    stack = AutonomousStack(model, camera=False)
    guard, mux = stack.controller.guard, stack.controller.mux
    if is_loaded:
        guard.engagement = FREE.begun(0.0, actions.pick_up(Solid.of((0.42, 0, 0.15), (0.3,) * 3)))
    mux.velocity, pose = FORWARD, stack.controller.odometry.pose()
    steps = next(n for n in range(500) if guard.check(stack.state, pose, mux, model.stand))
    assert steps / 50 == pytest.approx(seconds, abs=0.7)


@pytest.mark.parametrize(("speed", "stalls"), [(0.11, False), (0.3, True)])
def test_a_dance_that_only_creeps_need_not_make_progress(speed, stalls):
    checker, wanted = ProgressChecker(), np.array([speed, 0.0])
    found = [checker.stalled(np.zeros(2), wanted, False, True, False) for _ in range(300)]
    assert any(found) == stalls
