"""Partial goals, on the shipped weights and the simulated robot."""

import json
import shutil

import numpy as np
import pytest

from bfm_core import BfmError, InputError, Model, UnsupportedPromptError, robot, rotations
from bfm_core.generative import Inpainter, Keyframe, PartialGoal, Route, Situation, Target
from bfm_core.generative.behaviour import behaving
from bfm_core.generative.inpainting.points import BODIES, body_points
from bfm_core.generative.route import random_waypoints
from bfm_core.prompts import pose_from_joints
from bfm_core.rollout import roll_out, steps_in
from bfm_core.simulation import REALISTIC, SimulatedRobot
from bfm_eval.odometry import locator

NAN = float("nan")
STAND = robot.stand_qpos()


@pytest.fixture(scope="module")
def model():
    return Model.load()


def perform(model, goal, seconds, until_done=False):
    behaviour = goal if isinstance(goal, Inpainter) else Inpainter(model, goal)
    body = SimulatedRobot(REALISTIC)
    driver = behaving(model, behaviour, locator(body))
    trace = roll_out(body, driver, steps_in(seconds), stop=lambda *_: until_done and behaviour.done)
    assert not trace.fell
    return trace, behaviour


def where(qpos, body):
    return body_points(qpos)[..., BODIES.index(body), :]


@pytest.mark.parametrize(
    ("body", "position"),
    [
        ("right_hand", (0.33, -0.2, 1.15)),
        ("left_hand", (0.35, 0.1, 0.45)),
        ("left_hand", (0.0, 0.5, 1.0)),
    ],
)
def test_a_hand_reaches_its_target_and_keeps_still_there(model, body, position):
    trace, behaviour = perform(model, PartialGoal([Target(body, position)]), 4)
    held = where(trace.qpos[-25:], body)
    assert np.linalg.norm(held - position, axis=1).max() < 0.04
    assert held.std(axis=0).max() < 0.01
    assert not behaviour.done and not behaviour.note


def test_what_has_no_target_stays_at_rest(model):
    trace, _ = perform(model, PartialGoal([Target("left_hand", (0.3, 0.2, 1.1))]), 4)
    assert np.abs(trace.qpos[-1, 7:] - robot.STAND_POSE)[robot.RIGHT_ARM].max() < 0.2
    assert trace.contacts.all()


@pytest.mark.xfail(reason="the shipped policy lifts a hand too high: see its card", strict=False)
def test_timed_targets_are_met_on_time_and_then_it_ends(model):
    stops = {1.5: (0.3, -0.25, 1.2), 2.5: (0.1, -0.45, 0.9), 3.5: (0.3, -0.1, 0.85)}
    goal = PartialGoal([Target("right_hand", position, time) for time, position in stops.items()])
    trace, _ = perform(model, goal, 6, until_done=True)
    assert 3.9 < len(trace) / 50 < 4.2
    for time, position in stops.items():
        assert np.linalg.norm(where(trace.qpos[steps_in(time)], "right_hand") - position) < 0.06


def test_head_and_hands_alone_bring_the_whole_body_down(model):
    pose = pose_from_joints({"left_elbow": 0.0, "right_shoulder_pitch": -1.0}, height=0.55)
    goal = PartialGoal([Target(body, where(pose, body)) for body in BODIES[:1] + BODIES[2:4]])
    trace, _ = perform(model, goal, 4)
    assert np.linalg.norm(body_points(trace.qpos[-1]) - body_points(pose), axis=1)[:4].max() < 0.08


def test_a_foot_is_lifted_to_its_target_and_put_down(model):
    up, down = (0.15, 0.12, 0.2), where(STAND, "left_foot")
    goal = PartialGoal([Target("left_foot", up, 1.2), Target("left_foot", down, 2.4)])
    trace, _ = perform(model, goal, 4)
    assert np.linalg.norm(where(trace.qpos[steps_in(1.2)], "left_foot") - up) < 0.12
    assert trace.contacts[-1].all()


def test_keyframes_are_met_and_the_way_between_them_is_walked(model):
    arms_up = pose_from_joints({"left_shoulder_pitch": -2.0, "right_shoulder_pitch": -2.0})
    ahead = [STAND + np.eye(36)[0] * metres for metres in (0.6, 1.2, 1.8)]
    poses = [arms_up, STAND, *ahead]
    goal = PartialGoal(keyframes=[Keyframe(pose, 1.5 + k) for k, pose in enumerate(poses)])
    trace, _ = perform(model, goal, 6)
    assert np.abs(trace.qpos[steps_in(1.5), 7:] - arms_up[7:]).mean() < 0.1
    assert abs(trace.qpos[-1, 0] - 1.8) < 0.25


def test_a_path_is_followed_with_the_hands_held_at_a_height(model):
    waypoints = random_waypoints(np.random.default_rng(5), 4.0)
    hands = [Target(body, (NAN, NAN, 1.1)) for body in ("left_hand", "right_hand")]
    trace, behaviour = perform(model, PartialGoal(hands, waypoints=waypoints), 20, until_done=True)
    assert behaviour.done
    assert Route(waypoints).distances_to(trace.qpos[:, :2]).max() < 0.2
    assert np.linalg.norm(trace.qpos[-1, :2] - waypoints[-1]) < 0.25
    assert np.abs(body_points(trace.qpos[150:])[:, 2:4, 2] - 1.1).mean() < 0.04


def test_a_path_behind_the_robot_is_turned_to(model):
    trace, _ = perform(model, PartialGoal(waypoints=[(-1.0, 0.0)]), 12, until_done=True)
    assert np.linalg.norm(trace.qpos[-1, :2] - [-1, 0]) < 0.3  # with the drift of odometry
    assert abs(rotations.twist(trace.qpos[-1, 3:7])) > 2.5


def test_the_robot_walks_to_a_pelvis_target_that_is_fixed_on_the_floor(model):
    goal = PartialGoal([Target("pelvis", (1.2, 0.4, NAN), 3.0)], frame="start")
    trace, behaviour = perform(model, goal, 8, until_done=True)
    assert behaviour.done and np.linalg.norm(trace.qpos[-1, :2] - [1.2, 0.4]) < 0.2


def test_a_live_head_target_in_odometry_leads_the_robot_but_a_far_one_does_not(model):
    for position, expected in (((0.8, 0.0, 1.2), 0.8), ((6.0, 0.0, 1.2), 0.0)):
        behaviour = Inpainter(model, PartialGoal())
        behaviour.aim("head", position, in_odometry=True, facing=0.0)
        trace, _ = perform(model, behaviour, 4)
        assert trace.qpos[-1, 0] == pytest.approx(expected, abs=0.25)
    assert "out of reach" in behaviour.note


def test_text_sets_it_moving_and_a_seed_repeats_it(model):
    first, again, other = (
        perform(model, PartialGoal(text="dance", seed=seed), 3)[0].qpos for seed in (1, 1, 2)
    )
    assert (first == again).all() and np.abs(first - other).max() > 0.3
    assert first[50:, 7:].std(axis=0).mean() > 0.05


@pytest.mark.parametrize(
    "position", [(5.0, 0, 1.0), (0.3, 0, -2.0), (0.35, 0.35, 0.0), (0, 0, 1e5), (0, 0, 0.95)]
)
def test_an_unreachable_target_is_reported_and_not_chased(model, position):
    trace, behaviour = perform(model, PartialGoal([Target("left_hand", position)]), 5)
    assert "left_hand" in behaviour.note
    assert np.linalg.norm(trace.qpos[-1, :2]) < 0.3


def test_a_foot_only_hints_at_a_target_that_is_out_of_reach(model):
    trace, behaviour = perform(model, PartialGoal([Target("left_foot", (0.93, 0.49, 1.13))]), 4)
    assert "out of reach" in behaviour.note
    assert where(trace.qpos, "left_foot")[:, 2].max() < 0.2
    assert np.linalg.norm(trace.qpos[-1, :2]) < 0.2


def test_both_feet_are_never_asked_off_the_floor(model):
    feet = [Target(body, (NAN, NAN, 0.3)) for body in ("left_foot", "right_foot")]
    assert "both feet" in perform(model, PartialGoal(feet), 3)[1].note


LYING = np.r_[0, 0, 0.1, 0.707, 0, 0.707, 0, robot.STAND_POSE]
HAND = Target("left_hand", (0.3, 0.2, 1.0))


@pytest.mark.parametrize(
    ("goal", "cause"),
    [
        (PartialGoal([Target("nose", (0, 0, 1))]), "unknown body"),
        (PartialGoal([Target("head", (0, 1))]), "x, y and z"),
        (PartialGoal([Target("head", (0, 0, np.inf))]), "x, y and z"),
        (PartialGoal([Target("head", (NAN, 0, 1))]), "free"),
        (PartialGoal([Target("head", (0, 0, 1), -1)]), "times"),
        (PartialGoal([Target("head", (0, 0, 1), NAN)]), "NaN"),
        (PartialGoal([HAND, HAND]), "same time"),
        (PartialGoal([Target("pelvis", (1, 0, 0.7))]), '"start"'),
        (PartialGoal([HAND], frame="map"), "frame"),
        (PartialGoal(keyframes=[Keyframe(LYING)]), "upright"),
        (PartialGoal(keyframes=[Keyframe(STAND[:30])]), "shape"),
        (PartialGoal(keyframes=[Keyframe(np.r_[STAND[:7], np.degrees(STAND[7:])])]), "units"),
        (PartialGoal(waypoints=[(1, NAN)]), "NaN"),
        (PartialGoal(waypoints=[(0, 0), (5000, 0)]), "metres"),
        (PartialGoal(waypoints=[(1, 0)], speed=3), "speed"),
        (PartialGoal(waypoints=[(1, 0)], velocity=(1, 0, 0)), "not both"),
        (PartialGoal([Target("left_foot", (0, 0, 0.2))], velocity=(1, 0, 0)), "feet"),
        (PartialGoal(text="fly"), "fly"),
    ],
)
def test_a_bad_goal_is_refused_with_its_cause(model, goal, cause):
    with pytest.raises(InputError, match=cause):
        Inpainter(model, goal)


def test_a_path_fails_without_odometry_or_without_progress(model):
    situation = Situation(STAND[3:7], np.zeros(3), STAND[7:], np.zeros(29), model.stand)
    with pytest.raises(BfmError, match="odometry"):
        Inpainter(model, PartialGoal(waypoints=[(1, 0)])).step(situation)
    blocked = Inpainter(model, PartialGoal(waypoints=[(1, 0)]))
    with pytest.raises(BfmError, match="no further"):
        for _ in range(steps_in(11)):
            blocked.step(situation._replace(place=np.zeros(3)))


def test_a_bundle_without_the_part_loads_and_says_what_it_lacks(model, tmp_path):
    shutil.copytree(model.folder, tmp_path / "bare", ignore=shutil.ignore_patterns("inpainting"))
    bare = Model.load(tmp_path / "bare")
    assert bare.hash == model.hash
    with pytest.raises(UnsupportedPromptError, match="lacks the part inpainting"):
        Inpainter(bare, PartialGoal([HAND]))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"format_version": 2}, "update bfm"),
        ({"model_hash": "0" * 64}, "another encoder"),
        ({"files": {"network.onnx": "0" * 64}}, "damaged"),
        ({"files": {}}, "damaged"),
        ({"settings": {}}, "other inputs"),
        ({"extra": 1}, "unknown key"),
    ],
)
def test_a_part_that_does_not_fit_is_refused(model, tmp_path, change, cause):
    shutil.copytree(model.folder, tmp_path / "bundle")
    manifest = tmp_path / "bundle" / "inpainting" / "manifest.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_text()) | change))
    with pytest.raises(InputError, match=cause):
        Inpainter(Model.load(tmp_path / "bundle"), PartialGoal([HAND]))
