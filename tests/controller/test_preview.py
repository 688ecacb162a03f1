"""What the controller simulates before it moves the robot, and how it leads in, out and stops."""

import copy
import math

import numpy as np
import pytest

from bfm_cli.cli import main
from bfm_controller.latent_trajectory import Request
from bfm_controller.previewing import FREE_FLOOR, floor_refusal, previewed
from bfm_controller.worker import Encoder
from bfm_core import InputError, Motion, robot, rotations
from bfm_core.playback.leads import motion_sequence
from bfm_core.playback.player import LatentSequence
from bfm_core.playback.preview import standing_failure
from bfm_core.playback.trial import Snapshot, run_trial
from bfm_core.prompts import save_prompt
from bfm_core.robot.colliders import grounded
from bfm_core.robot.limiter import JumpLimiter, jump_size
from bfm_core.rollout import prompted, roll_out
from bfm_core.simulation import REALISTIC, SimulatedRobot
from bfm_core.world import Shape, World
from bfm_eval import EvalSettings, evaluate
from bfm_motion.checking import simulate


def lying():
    qpos = robot.stand_qpos()
    qpos[3:7] = rotations.from_rotvec(np.array([0, -1.55, 0]))
    return grounded(qpos)


def travel(qpos):
    return np.linalg.norm(qpos[:, :2] - qpos[0, :2], axis=1).max()


@pytest.fixture(scope="module")
def run(model):
    """Two seconds from the middle of a run, with the arms far from the stand's."""
    qpos = roll_out(SimulatedRobot(), prompted(model, model.velocity(1.5, 0, 0)), 200).qpos[100:]
    qpos[:, [22, 29]] = -1.8
    return Motion(qpos)


def request_for(motion):
    return Request("motion", qpos=motion.qpos, fps=motion.fps)


def test_whatever_would_drop_the_robot_is_refused(model, tmp_path):
    z = model.goal(lying())
    save_prompt(tmp_path / "drop.json", model, z)
    for request in (
        request_for(Motion([robot.stand_qpos(), lying(), lying()], fps=2)),
        Request("goal", qpos=lying()),
        Request("latents", latents=z),
        Request("saved", path=str(tmp_path / "drop.json")),
    ):
        with pytest.raises(InputError, match=r"in its preview, the robot (fell|hit the floor)"):
            previewed(model, request)


def test_a_preview_meets_the_world_that_it_is_given(run, tmp_path, capsys):
    run.save(path := tmp_path / "run.bfm")
    assert main(["motion", "check", str(path), "--scene", "stairs"]) == 0
    assert "s in this scene" in capsys.readouterr().out
    assert main(["motion", "check", str(path), "--scene", "room"]) == 2


def test_heights_in_a_trial_count_from_the_ground(model):
    stage = World(terrain=(Shape("stage", (6, 6, 1), (0, 0, 0.5)),))
    stand, drop = (LatentSequence(z[None], 2.0) for z in (model.stand, model.goal(lying())))
    trial = run_trial(model, stand, REALISTIC, world=stage)
    assert not trial.failure and trial.qpos[:, 2].min() > 1.7
    assert "hit the floor" in run_trial(model, drop, REALISTIC, world=stage).failure


def test_motion_check_is_the_controllers_preview(model, run):
    trajectory, checked = previewed(model, request_for(run)), simulate(model, run).preview
    assert trajectory.floor == checked.floor
    np.testing.assert_allclose(trajectory.poses, checked.poses, atol=1e-5)


def test_leading_in_and_out_of_a_run_adds_under_a_metre(model, run):
    trial = run_trial(model, motion_sequence(model, run), REALISTIC)
    assert not trial.failure
    assert travel(run.qpos) - 1 < travel(trial.qpos) < travel(run.qpos) + 1


@pytest.mark.parametrize("name", ["09_01", "127_08"])
def test_captured_sprints_stay_within_their_own_floor(model, shared_data, name):
    motion = Motion.load(shared_data / f"motions/cmu/{name}.bvh.xz")
    trial = run_trial(model, motion_sequence(model, motion), REALISTIC)
    assert not trial.failure and travel(trial.qpos) < travel(motion.qpos) + 1


def test_a_motion_ends_where_its_clip_does(model):
    shares = np.clip(np.minimum(np.arange(220), 180 - np.arange(220)) / 40, 0, 1)
    latents = np.array([model.velocity(1.25 * share, 0, 0.1 * share) for share in shares])
    clip = Motion(roll_out(SimulatedRobot(), prompted(model, latents), 220).qpos)
    trial = run_trial(model, motion_sequence(model, clip), REALISTIC)
    assert math.dist(trial.qpos[-1, :2], clip.qpos[-1, :2]) < 0.45


def test_a_prompt_needs_the_floor_that_it_covers(model, run):
    running = previewed(model, request_for(run))
    assert running.floor > travel(running.poses) > FREE_FLOOR
    assert "--free-floor" in floor_refusal(running, FREE_FLOOR)
    assert not floor_refusal(running, 5.0) and not floor_refusal(running, 0.0)
    assert not floor_refusal(previewed(model, Request("goal", height=0.6)), FREE_FLOOR)

    endless = previewed(model, Request("reward", reward="move(vx=0.5)"))
    assert endless.floor == math.inf and "duration" in floor_refusal(endless, 100.0)
    timed = previewed(model, Request("reward", reward="move(vx=0.5)", duration=20.0))
    assert timed.floor == pytest.approx(10, abs=3)


def test_the_preview_starts_from_the_present_state(model):
    body, policy, z = SimulatedRobot(REALISTIC), model.policy(), model.velocity(1.2, 0, 0)
    for _ in range(150):
        body.step(policy.step(*body.sense(), z))
    request = Request("goal", joints={"left_elbow": 0.0})
    walking = previewed(model, request, Snapshot(body.sense(), z, policy.memory()))
    assert walking.floor > previewed(model, request).floor + 0.3


def test_a_model_that_walks_off_when_it_should_stand_is_found_out(model):
    restless = copy.copy(model)
    restless._stand = model.velocity(-0.3, 0, 0)
    assert not standing_failure(model) and "wandered" in standing_failure(restless)


def test_a_stop_is_quicker_than_the_blend_of_a_prompt_that_travels(model):
    sequence = LatentSequence(model.velocity(1.5, 0, 0)[None], 0.0, blend_out=2.0)
    trial = run_trial(model, sequence, REALISTIC, stop_at=2.5)
    assert not trial.failure and travel(trial.qpos[125:]) < 1.2


def test_the_benchmark_plays_what_passes_and_nothing_else(run, tmp_path, graphics):
    run.save(tmp_path / "run.bfm")
    Motion([robot.stand_qpos(), lying(), lying()], fps=2).save(tmp_path / "drop.bfm")
    row = evaluate(EvalSettings(clips=tmp_path, quick=True), ["preview"]).rows["preview"]
    assert row.summary == [{"clips": 2, "passed": 1}]
    assert all(check.met for check in row.checks), row.checks


def test_a_cancelled_preview_holds_up_no_later_prompt(model):
    encoder = Encoder(model)
    try:
        hour = encoder.submit(Request("latents", latents=np.tile(model.stand, (170_000, 1))))
        encoder.submit(Request("goal", height=0.7)).cancel()
        after = encoder.submit(Request("goal", height=0.6))
        assert hour.cancel()
        assert after.result(timeout=60).poses[-1, 2] == pytest.approx(0.6, abs=0.05)
    finally:
        encoder.close()


def test_one_jump_of_the_targets_is_spread_but_a_policy_that_keeps_jumping_shows():
    limiter, last, far = JumpLimiter(), np.zeros(29), np.full(29, 2.0)
    for _ in range(3):
        limited = limiter.limit(far, last)
        assert jump_size(limited - last) < 1
        last = limited
    np.testing.assert_array_equal(last, far)
    steps = [limiter.limit(far * (-1) ** step, np.zeros(29)) for step in range(8)]
    assert jump_size(steps[0]) < 1 < jump_size(steps[-1])
