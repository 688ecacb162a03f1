"""The parts of `track`, each for doing what it says."""

from contextlib import closing

import numpy as np
import pytest
import torch
from devices import nothing_leaves_the_device
from imitation import ImitationWatch
from train_runs import read_log, run_train

from bfm_controller.latent_trajectory import LatentTrajectory
from bfm_controller.prompt_mux import PromptMux
from bfm_core import InputError, Model, Motion, robot
from bfm_core.model.bundle import shipped_folder
from bfm_core.model.features import FEATURES
from bfm_core.model.observation import FRAME
from bfm_training import mirror
from bfm_training.algorithms.track.algorithm import Track
from bfm_training.algorithms.track.bundles import load_tracker, write_tracker
from bfm_training.algorithms.track.config import PpoConfig, TaskConfig, TrackConfig
from bfm_training.algorithms.track.evaluation import evaluate
from bfm_training.algorithms.track.networks import CRITIC_EXTRAS, Critic, Mixture, Tracker
from bfm_training.algorithms.track.ppo import Ppo
from bfm_training.algorithms.track.references import Playheads, References
from bfm_training.algorithms.track.rewards import TERMS, Tolerances
from bfm_training.algorithms.track.sampler import STRETCH, Sampler
from bfm_training.algorithms.track.style import Style
from bfm_training.algorithms.track.task import TrackingTask, sense
from bfm_training.dataset import Clip
from bfm_training.dataset.build import build_dataset
from bfm_training.dataset.loading import load_motions
from bfm_training.env.draws import Draws
from bfm_training.env.randomisation import EXACT
from bfm_training.env.robots import Robots
from bfm_training.runner import settings
from bfm_training.runner.distributed import DistributedContext
from bfm_training.teachers import TrackerTeacher


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.fixture(scope="module")
def motion():
    """Four seconds of swinging the arms."""
    qpos = np.tile(robot.stand_qpos(), (4 * STRETCH, 1))
    qpos[:, 7:][:, robot.ARMS] += 0.3 * np.sin(np.arange(len(qpos)) / 6 + 1)[:, None]
    return Motion(qpos)


@pytest.fixture(scope="module")
def references(motion):
    return References([Clip("swing", "test", motion, 1.0)])


def starts_by_stretch(sampler):
    return (sampler.draw(4000, Draws(0)) // STRETCH).bincount(minlength=4) / 4000


@pytest.mark.parametrize("adaptive", [True, False])
def test_episodes_start_before_falls_and_then_where_tracking_is_worst(references, adaptive):
    sampler, frames = (
        Sampler(references, adaptive, DistributedContext()),
        torch.arange(200).repeat(40),
    )
    error = torch.where(frames // STRETCH == 3, 0.2, 0.03)
    for _ in range(10):
        sampler.learn(frames, frames == 2 * STRETCH + 5, error)
    while_falling = starts_by_stretch(sampler)
    for _ in range(10):
        sampler.learn(frames, frames < 0, error)
    afterwards = starts_by_stretch(sampler)
    if adaptive:
        assert while_falling[1] > 0.6 and afterwards[3] > 0.45
        assert min(while_falling.min(), afterwards.min()) > 0.04  # nothing is forgotten
    else:
        np.testing.assert_allclose([while_falling, afterwards], 0.25, atol=0.03)


def test_tolerances_follow_the_errors_down_but_never_up():
    fixed, adaptive = (
        Tolerances(False, DistributedContext()),
        Tolerances(True, DistributedContext()),
    )
    first = fixed.values.clone()

    def after(share):
        for tolerances in (fixed, adaptive) * 400:
            tolerances.learn((share * first).expand(2, 3, -1))
        return adaptive.values / first

    np.testing.assert_allclose(after(0.3), 0.3, atol=0.01)
    gain = [t.reward(0.25 * first) - t.reward(0.3 * first) for t in (fixed, adaptive)]
    assert gain[1] > 1.5 * gain[0]  # a further improvement pays more
    np.testing.assert_allclose(after(2.0), 0.3, atol=0.01)
    assert after(0.0).min() > 0.1
    assert torch.equal(fixed.values, first)
    assert fixed.reward(torch.zeros(len(TERMS))) == pytest.approx(1)


def test_the_gate_gives_each_kind_of_input_to_the_expert_that_suits_it():
    mixture = Mixture(mirror.VECTOR, (16,), 2)
    inputs = torch.randn(128, 3)
    kind = torch.arange(128) % 2
    inputs[:, 0] = 4.0 * kind - 2
    with torch.no_grad():
        mixture.experts[1].even_head.bias += 1
        wanted = torch.where(kind[:, None] == 0, *(expert(inputs) for expert in mixture.experts))
    optimiser = torch.optim.Adam(mixture.gate.parameters(), 0.03)
    for _ in range(40):
        optimiser.zero_grad()
        (mixture(inputs) - wanted).square().mean().backward()
        optimiser.step()
    assert mixture.shares(inputs)[torch.arange(128), kind].min() > 0.9


def test_a_mixture_mirrors_its_targets_with_its_inputs():
    tracker = Tracker((32,), 3, (1, 4))
    senses, reference = torch.randn(5, FRAME.size) / 4, torch.randn(5, 2, FEATURES.size) / 4
    reflected = mirror.SENSOR_FRAME(senses.numpy()), mirror.STATE_FEATURES(reference.numpy())
    with torch.no_grad():
        direct = tracker(senses, reference.flatten(1))
        opposite = tracker(*(torch.tensor(part).flatten(1) for part in reflected))
    np.testing.assert_allclose(mirror.JOINTS(direct.numpy()), opposite, atol=1e-4)


def test_style_pays_for_moving_as_the_reference_does(references):
    style, features = Style(references, DistributedContext()), references.features
    trembling = features[1:].clone()
    trembling[:, FEATURES["leg_speeds"]] += 3.0
    for _ in range(15):
        style.learn(features[:-1], trembling)
    like, unlike = (style.reward(features[:-1], after) for after in (features[1:], trembling))
    assert like.mean() > 0.8 and like.max() <= 1
    assert 0 <= unlike.mean() < like.mean() - 0.25


def test_ppo_moves_toward_what_pays_and_keeps_to_its_kl():
    actor, critic, std = Tracker((16,), 1, (1,)), Critic((16,)), torch.full((29,), 0.2)
    ppo = Ppo(
        actor, critic, PpoConfig(epochs=2, minibatches=1, target_kl=0.05), DistributedContext()
    )
    steps = {"senses": torch.zeros(1, 256, FRAME.size), "reference": torch.zeros(1, 256, 77)}
    steps["privileged"] = torch.zeros(2, 256, 3 * FEATURES.size + len(CRITIC_EXTRAS))
    steps["fell"] = torch.ones(1, 256, dtype=torch.bool)
    steps["cut"], misses, kls = ~steps["fell"], [], []
    for _ in range(30):
        mean = actor(steps["senses"][0], steps["reference"][0]).detach()[None]
        action = mean + std * torch.randn_like(mean)
        reward = -30 * (action[..., [3, 9]] - 0.6).abs().mean(dim=-1)  # both knees
        rollout = steps | {"mean": mean, "action": action, "reward": reward}
        kls.append(ppo.learn(rollout, std, 1.0)["kl"])
        misses.append((mean[0, 0, 3] - 0.6).abs())
    assert misses[-1] < 0.3 * misses[0]
    assert 0.015 < np.median(kls[15:]) < 0.15


def test_episodes_start_on_the_clip_or_the_stand_and_a_limp_policy_falls(references):
    with closing(Robots(32, randomisation=EXACT)) as robots:
        sampler = Sampler(references, False, DistributedContext())
        task = TrackingTask(robots, references, sampler, TaskConfig(stand_share=0.5))
        wanted = task.playheads.features((0,))[:, 0, FEATURES["joint_angles"]]
        assert (robots.state.q - wanted).abs().mean(dim=1).max() < 0.04
        assert 5 < task.playheads.in_clip.sum() < 27
        assert task.playheads.frames.max() > 2 * STRETCH
        crouch = torch.tensor(robot.per_joint(0.0, knee=2.5), dtype=torch.float32).expand(32, -1)
        fell = torch.stack([task.step(crouch).fell for _ in range(25)])
        assert fell.any(dim=0).sum() > 28 and robots.state.qpos[:, 2].min() > 0.5


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    torch.manual_seed(0)
    tracker, folder = Tracker((32, 16), 2, (1, 4)), tmp_path_factory.mktemp("tracker") / "bundle"
    write_tracker(folder, tracker, "# Card\n")
    return tracker, folder


def test_the_controller_gives_the_bundle_what_training_gave_the_actor(exported, motion, references):
    """From the stand, through the blend, along the clip and back."""
    tracker, folder = exported
    model, playheads, first = Model.load(folder), Playheads(references, 1), torch.tensor([0])
    mux = PromptMux(model)
    latents = model.track(motion)
    mux.play(LatentTrajectory(latents, duration=(len(latents) - 1) / 50))
    playheads.jump(first, first, first + 25, first + 25)
    for step in range(270):
        seen = playheads.features(tracker.ahead).flatten()
        np.testing.assert_allclose(mux.step(step / 50 + 1e-9)[: len(seen)], seen, atol=1e-3)
        playheads.position += 1

    policy = model.policy()
    with closing(Robots(1, randomisation=EXACT)) as robots, torch.no_grad():
        for z in latents[:10]:
            deployed = policy.step(*(reading[0].numpy() for reading in robots.sense()), z)
            robots.step(tracker(sense(robots), torch.tensor(z[None, : len(seen)]).float()))
            np.testing.assert_allclose(deployed, robots.targets[0], atol=1e-3)


def test_a_bundle_gives_its_weights_back_and_teaches_as_it_acts(exported, motion):
    tracker, folder = exported
    torch.testing.assert_close(load_tracker(folder).state_dict(), tracker.state_dict())
    model, teacher = Model.load(folder), TrackerTeacher(folder)
    cues = teacher.reference(motion.qpos, motion.qvel)
    latents = model.track(motion)
    np.testing.assert_allclose(cues, latents[:, : cues.shape[1]], atol=1e-5)
    sensors = motion.qpos[9, 3:7], np.full(3, 0.1), motion.qpos[9, 7:], motion.qvel[9, 6:]
    taught, _ = teacher.step(cues[5], sensors, teacher.action_for(cues[5], sensors[2]))
    np.testing.assert_allclose(taught, model.policy().step(*sensors, latents[5]), atol=1e-4)
    with pytest.raises(InputError, match="not a bundle that `bfm train track` made"):
        load_tracker(shipped_folder())


def test_evaluation_counts_a_robot_that_does_not_balance_as_fallen(exported, motion):
    figures = evaluate(exported[0], [Clip("swing", "test", motion)], 4, 10.0, 0)
    assert figures["survival"] == 0 and 0.3 < figures["seconds"] < 3


def test_a_run_from_a_bundle_keeps_to_its_device_and_warms_up_the_critic(
    exported, motion, tmp_path
):
    motion.save(tmp_path / "swing.bfm")
    config = TrackConfig(motions=str(tmp_path), start_from=str(exported[1]), style_weight=0.5)
    config = settings.changed(settings.with_preset(config, "smoke"), {"adaptive_tolerance": True})
    with closing(Track(config, DistributedContext(), {})) as track:
        track.iterate(1)
        torch.testing.assert_close(track.actor.state_dict(), exported[0].state_dict())
        with nothing_leaves_the_device():
            assert track.iterate(128)[1]["kl"] > 0


def test_motions_come_from_any_folder_or_file_and_a_bad_one_is_named(tmp_path, motion):
    motion.save(tmp_path / "long.bfm")
    motion.trimmed(0, 2).resampled(30).save(tmp_path / "deeper" / "short.npz")
    clips = load_motions(tmp_path)
    assert [(clip.name, clip.motion.fps) for clip in clips] == [("short", 50), ("long", 50)]
    np.testing.assert_allclose([clip.weight for clip in clips], [1 / 3, 2 / 3], atol=0.01)
    assert len(load_motions(tmp_path / "long.bfm")) == 1
    (tmp_path / "notes.csv").write_text("not, a, motion\n")
    with pytest.raises(InputError, match=r"notes\.csv"):
        load_motions(tmp_path)


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("motions=", "--motions"),
        ("style_weight=2", "at most 1"),
        ("network.widths=63", "even"),
        ("network.ahead=4,1", "must rise"),
        ("ppo.minibatches=100000", "minibatches"),
    ],
)
def test_settings_that_cannot_work_are_refused(tmp_path, setting, cause):
    with pytest.raises(InputError, match=cause):
        run_train("track", "--set", "motions=.", "--set", setting, "--out", tmp_path / "run")


def test_the_whole_chain_runs_with_no_teacher_but_its_own(tmp_path, motion, monkeypatch):
    clips, tracked, dataset = tmp_path / "clips", tmp_path / "tracked", tmp_path / "dataset"
    motion.save(clips / "swing.bfm")
    options = ["network.experts=2", "adaptive_tolerance=true", "style_weight=0.3"]
    options = [word for option in options for word in ("--set", option)]
    assert run_train("track", "--smoke", *options, "--motions", clips, "--out", tracked) == 0
    log = read_log(tracked)
    assert "untrained/survival" in log[0] and "evaluation/survival" in log[-1]
    assert log[-1]["tolerance/legs"] < TERMS["legs"][1] and 0 < log[-1]["style"] < 1

    built = build_dataset([clips], dataset, tracked / "bundle", jobs=1)
    assert not built.errors and len(built.prepared) == 1
    words = ["--motions", dataset, "--teacher", tracked / "bundle", "--steps", 3072]
    watch = ImitationWatch(monkeypatch)
    assert run_train("distill", "--smoke", *words, "--out", tmp_path / "student") == 0
    assert watch.share_of_loss_left() < 0.6
    student = Model.load(tmp_path / "student" / "bundle")
    assert "LAFAN1" not in (student.folder / "README.md").read_text()
