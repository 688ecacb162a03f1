from contextlib import closing
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from train_runs import read_checkpoint, read_log, run_train

from bfm_core import InputError, Model, Motion, robot
from bfm_core.model.bundle import shipped_folder
from bfm_core.model.features import state_features
from bfm_core.rollout import prompted, roll_out
from bfm_core.simulation import SimulatedRobot
from bfm_training.algorithms.fb_cpr.algorithm import FbCpr
from bfm_training.algorithms.fb_cpr.config import FbConfig
from bfm_training.algorithms.tracking_evaluation import TrackingScore
from bfm_training.env.randomisation import EXACT
from bfm_training.env.state import State
from bfm_training.env.vec_env import VecEnv
from bfm_training.runner.distributed import DistributedContext
from bfm_training.runner.settings import changed, with_preset
from bfm_training.tasks.unsupervised import UNSUPERVISED

STAND = robot.stand_qpos()
JOINT = {name.removesuffix("_joint"): 7 + i for i, name in enumerate(robot.JOINT_NAMES)}


def small_run(preset="laptop", **changes):
    torch.manual_seed(0)
    config = changed(with_preset(with_preset(FbConfig(), preset), "smoke"), changes, "fb-cpr")
    return closing(FbCpr(config, DistributedContext(), {}))


@pytest.mark.filterwarnings("ignore::bfm_core.rewards.PoorMatchWarning")
@pytest.mark.parametrize("preset", ["laptop", "workstation", "paper"])
def test_the_bundle_acts_as_the_agent_does_and_takes_every_prompt(preset, tmp_path):
    with small_run(preset, **{"learning.actor_lr": 0.01}) as run:
        run.iterate(64)
        run.export(tmp_path)
    model, behaviour = Model.load(tmp_path), run.agent.behaviour.requires_grad_(False)

    qpos, qvel = run.library.qpos[:20], run.library.qvel[:20]
    latents = behaviour.encode(run.library.columns["described"][:20])
    np.testing.assert_allclose(model.encode(qpos, qvel), latents, atol=2e-3)
    task = replace(run.env.task, randomisation=EXACT, events={}, truncations={})
    env, policy = VecEnv(task, 1, {"library": run.library, "latent_size": 1}), model.policy()
    for z in latents[:8, None]:
        deployed = policy.step(*(part[0] for part in env.robots.sense_exactly()), z[0])
        action = behaviour.act(env.observe("policy"), z)
        env.step(action, torch.zeros(1))
        np.testing.assert_allclose(deployed, env.robots.targets[0], atol=1e-3)
    assert action.abs().max() > 0.2

    prompts = [
        model.track(Motion(qpos.numpy(), 50))[0],
        model.goal(qpos[0]),
        model.velocity(0.5, 0, 0.3),
        model.reward("move-ego-0-0"),
    ]
    assert np.isfinite(prompts).all()
    assert len(np.unique(np.round(prompts, 3), axis=0)) == len(prompts)


@pytest.mark.parametrize(
    "changes", [{}, {"preset": "paper"}, {"start_from": str(shipped_folder())}], ids=str
)
def test_every_tensor_is_made_on_the_runs_device(changes):
    """One that is made on the default device instead cannot be mixed with the others."""
    with small_run(**changes, **{"fine_tuning.warm_up_updates": 1}) as run, torch.device("meta"):
        _, figures = run.iterate(448)
    assert {"value/task", "motions/distance", "tracking/error"} <= figures.keys()
    assert np.isfinite(list(figures.values())).all()


def test_a_run_from_the_shipped_bundle_keeps_its_latents_and_still_walks(tmp_path):
    assert run_train("fb-cpr", "--smoke", "--from", shipped_folder(), "--out", tmp_path) == 0
    model, shipped, log = Model.load(tmp_path / "bundle"), Model.load(), read_log(tmp_path)
    assert model.hash != shipped.hash
    np.testing.assert_allclose(model.goal(STAND), shipped.goal(STAND), atol=1e-5)
    assert log[0]["start/survival"] == log[-1]["tracking/survival"] == 1
    assert "value/task" not in log[1]  # the actor waits for F and the critics
    trace = roll_out(SimulatedRobot(), prompted(model, model.velocity(0.5)), 200)
    assert not trace.fell
    assert trace.qpos[-1, 0] > 1.4


def test_a_run_starts_from_an_earlier_ones_bundle_of_the_same_sizes(tmp_path):
    first = tmp_path / "first"
    assert run_train("fb-cpr", "--smoke", "--steps", 192, "--out", first) == 0
    learned = read_checkpoint(first)["parts"]["agent"]["networks"]
    with small_run(start_from=str(first / "bundle")) as run:
        for name, weight in run.agent.behaviour.state_dict().items():
            assert torch.equal(weight, learned[f"behaviour.{name}"])
    with pytest.raises(InputError, match="other inputs or sizes"):
        small_run("paper", start_from=str(first / "bundle"))


def test_trackers_follow_their_motion_and_the_others_hold_a_latent():
    episodes = {"steps": (50, 50), "in_step_share": 1.0, "fallen_share": 0.0, "latent_steps": 4}
    with small_run(episodes=episodes, **{"schedule.random_steps": 1000}) as run:
        run.iterate(64)
    batch, of_motions = run.replay.sample(300), run.latents(run.library, run.library.frames)
    tracked = torch.cdist(batch.z, of_motions).amin(dim=1) < 0.02
    held = torch.cdist(batch.z, run.agent.recent_latents).amin(dim=1) < 0.02
    assert (tracked != held).all()
    assert 0.4 < tracked.float().mean() < 0.6
    assert 4 < len(batch.z[held].unique(dim=0)) <= 8  # two latents for each of four robots


@pytest.mark.parametrize(("preset", "ends"), [("laptop", True), ("paper", False)])
def test_a_fall_ends_an_episode_at_a_laptops_size_only(preset, ends):
    with small_run(preset, **{"task.command.episode_steps": (100, 100)}) as run:
        falls = sum(run.step(at_random=True) for _ in range(80))
        assert (falls > 0) == ends == run.replay.sample(4000).absorbed.any()


def test_walks_get_their_share_of_the_motions(tmp_path):
    for category, frames in (("walk", 50), ("dance", 450)):
        Motion(np.tile(STAND, (frames, 1)), 50).save(tmp_path / category / f"{category}.bfm")
    with small_run(motions=str(tmp_path), generated_walks=0, walk_share=0.5) as run:
        weights = run.library.clip.bincount(run.library.weight)
    np.testing.assert_allclose(weights[:2], [0.45, 0.55], atol=1e-6)


def test_motions_that_are_tracked_badly_are_drawn_more(tmp_path):
    Motion(np.tile(STAND, (1001, 1)), 50).save(tmp_path / "long.bfm")
    with small_run(motions=str(tmp_path), generated_walks=0) as run:
        sampler, clip = run.env.command.sampler, run.library.clip
    assert run.library.lengths.tolist() == [334, 334, 333, 50]
    sampler.errors = torch.tensor([0.1, 5.0, 0.0, 0.9])  # the third is not measured yet
    sampler.refresh()
    expected = np.array([2 / 3, 16 / 3, 16 / 3, 0.2 * 2**1.8])
    drawn = clip[sampler.sample(20_000, run.env.rng)].bincount() / 20_000
    np.testing.assert_allclose(drawn, expected / expected.sum(), atol=0.01)


@pytest.mark.parametrize(
    ("term", "index", "value", "expected"),
    [
        ("joint_limits", JOINT["waist_roll"], 0.52, 0.026),
        ("ankle_roll", JOINT["left_ankle_roll"], 0.2, 0.04),
        ("foot_tilt", JOINT["left_ankle_roll"], 0.2, np.sin(0.2)),
        ("contact", 2, 0.1, 1.0),
        ("slip", 36, 0.3, 0.6),
        ("action_rate", 71, 0.1, 0.25),
    ],
)
def test_each_penalty_penalises_its_fault_and_not_for_standing(term, index, value, expected):
    rows = torch.tensor(np.r_[STAND, np.zeros(35 + 29)]).float().repeat(2, 1)
    rows[1, index] = value
    qpos, qvel, action_change = rows.split([36, 35, 29], dim=1)
    env = SimpleNamespace(state=State(qpos, qvel), memory={"action_change": action_change})
    env.device, penalty = qpos.device, UNSUPERVISED.rewards[term]
    assert penalty(env).tolist() == pytest.approx([0, expected], abs=1e-3)
    assert penalty.settings["weight"] < 0


def test_a_score_tells_bad_timing_from_bad_poses_and_counts_a_fall():
    reference = np.tile(STAND, (4, 1))
    reference[2:, 7:11] += 0.5
    backwards = reference[::-1].copy()
    backwards[1, 2] = 0.3
    score = TrackingScore.of(
        *(state_features(p, np.zeros((4, 35))) for p in (backwards, reference))
    )
    assert score[:6] == pytest.approx((1.0, 0.0, False, 0.25, 0.04, 2 / 29), abs=1e-6)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--set", "generated_walks=0"], "--motions"),
        (["--smoke", "--set", "learning.batch=30"], "multiple of learning.window"),
        (["--smoke", "--set", "learning.discount=1"], "less than 1"),
        (["--smoke", "--set", "episodes.steps=9,3"], "rising pair"),
        (["--smoke", "--set", "schedule.replay=8"], "schedule.replay"),
        (["--smoke", "--set", "randomisation.friction=1,0.5"], "rising pair"),
        (
            ["--smoke", "--set", "episodes.fallen_share=30"],
            "drop.share: should be less than or equal to 1",
        ),
        (["--smoke", "--from", "."], "not a model bundle"),
    ],
)
def test_bad_settings_are_refused_before_anything_is_written(tmp_path, words, cause):
    with pytest.raises(InputError, match=cause):
        run_train("fb-cpr", *words, "--out", tmp_path / "run")
    assert not (tmp_path / "run").exists()
