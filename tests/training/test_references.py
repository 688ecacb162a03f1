import numpy as np
import pytest
import torch
from small_tasks import library

from bfm_core import Motion, robot
from bfm_core.model.features import FEATURES, state_features
from bfm_core.robot.colliders import COLLIDERS, collider_heights, sole_heights
from bfm_core.robot.kinematics import FEET, body_velocity, forward_kinematics
from bfm_core.robot.mass import centre_of_mass
from bfm_core.simulation import SimulatedRobot
from bfm_training.baselines import Teacher
from bfm_training.env.draws import Draws
from bfm_training.mirror import VELOCITY_FEATURES
from bfm_training.motion_lib import cache
from bfm_training.motion_lib.augmentation import varied
from bfm_training.motion_lib.floor import fall, resting_poses
from bfm_training.motion_lib.gaits import PHASES, GaitStyles, hops, strides
from bfm_training.motion_lib.library import PromptKind, Reference
from bfm_training.motion_lib.moves import kick, kneeling, kneeling_poses
from bfm_training.motion_lib.prompts import prompt_latents
from bfm_training.motion_lib.rising import ways_up
from bfm_training.motion_lib.sampler import MotionSampler
from bfm_training.motion_lib.variety import one_leg_stands, random_sprawls, random_stances

VELOCITIES = np.array([[0.3, 0, 0], [1.0, 0, 0.8], [-0.5, 0.3, 0], [0, 0, -3.0]])


def test_a_stride_has_its_velocity_and_a_planted_foot():
    for velocity, qpos, qvel in zip(
        VELOCITIES, *strides(GaitStyles.plain(VELOCITIES)), strict=True
    ):
        mean = state_features(qpos, qvel).mean(axis=0)
        np.testing.assert_allclose(mean[VELOCITY_FEATURES], velocity, atol=0.03)
        poses, flat = forward_kinematics(qpos), slice(7, 16)  # of the left foot's stance
        assert np.abs(sole_heights(poses)[flat, 0]).max() < 0.005
        assert np.abs(body_velocity(poses, qvel, FEET[0])[0][flat]).max() < 0.03
        assert np.abs(qvel[:, 6:] / robot.SPEED_LIMIT).max() < 1


def test_stances_are_grounded_and_balanced():
    poses = forward_kinematics(random_stances(60, np.random.default_rng(0)))
    assert np.abs(collider_heights(poses).min(axis=1)).max() < 0.03
    offsets = centre_of_mass(poses) - poses.positions[:, FEET].mean(axis=1)
    assert np.abs(offsets[:, :2]).max() < 0.06


def test_resting_poses_mostly_stay_where_they_are_put():
    sinking = []
    for pose in resting_poses(40, np.random.default_rng(0)):
        body = SimulatedRobot()
        body.reset(pose)
        for _ in range(25):
            body.step(pose[7:])
        sinking.append(abs(body.qpos[2] - pose[2]))
    assert len(sinking) > 10
    assert np.median(sinking) < 0.04


def test_a_variation_stays_within_the_joints_and_as_near_the_floor():
    rng = np.random.default_rng(0)
    original = fall(robot.stand_qpos(), random_sprawls(1, rng)[0], rng)
    assert original.qpos[-1, 2] < 0.3
    qpos = varied(Motion(np.tile(original.qpos[-1], (100, 1))), rng).qpos
    assert np.ptp(qpos[:, 7:], axis=0).mean() > 0.1
    np.testing.assert_array_equal(np.clip(qpos[:, 7:], robot.LOWER, robot.UPPER), qpos[:, 7:])
    assert np.ptp(collider_heights(forward_kinematics(qpos)).min(axis=1)) < 1e-6


def test_ways_up_start_on_the_floor_and_rise(shared_data):
    rng = np.random.default_rng(0)
    poses = np.concatenate([random_sprawls(20, rng), resting_poses(400, rng)])
    paths = ways_up(Teacher(shared_data / "policies" / Teacher.FILE_NAME), poses, 16, rng)
    assert max(path.qpos[0, 2] for path in paths) <= 0.14
    assert min(path.qpos[-1, 2] for path in paths) > 0.14


def test_a_gait_wraps_round_under_one_latent_and_a_clip_stops():
    (stride, _, motion), kinds = library().starts[6:9], library().kind[library().starts[6:9]]
    assert kinds.tolist() == [PromptKind.GAIT, PromptKind.GAIT, PromptKind.MOTION]
    ends = torch.stack([stride, motion]) + PHASES - 1
    assert library().later(ends, 3).tolist() == [stride + 2, ends[1]]
    latents = prompt_latents(library(), lambda features: features)
    assert np.ptp(latents[stride : stride + PHASES].numpy(), axis=0).max() == 0
    assert 0.4 < latents[stride, FEATURES["foot_contact"]].min() < 0.8
    torch.testing.assert_close(latents[motion], library().features[motion : motion + 5].mean(dim=0))


def test_kinds_keep_their_shares_and_what_fails_is_drawn_more_often():
    kind, clip, rng = library().kind, library().clip, Draws(0)
    sampler = MotionSampler(
        library(), 100, lambda failures, _: 1 + 3 * (failures > 0), (1, 2, 1, 0)
    )
    frames = library().starts[6:7] + 10
    sampler.update(frames, frames > 0, 0.0 * frames, torch.clone)
    drawn = sampler.sample(8000, rng)
    np.testing.assert_allclose(kind[drawn].bincount() / 8000, [0.25, 0.5, 0.25], atol=0.02)
    gaits = sampler.sample(5000, rng, kinds=torch.full((5000,), PromptKind.GAIT))
    np.testing.assert_allclose(clip[gaits].bincount()[6:] / 5000, [0.8, 0.2], atol=0.02)
    assert len(gaits.unique()) == 2 * PHASES
    sampler.set_pool("odd", library().frames % 2 == 1)
    assert (sampler.sample(100, rng, "odd") % 2 == 1).all()


def test_references_are_prepared_again_only_when_their_inputs_change(tmp_path, monkeypatch):
    monkeypatch.setenv("BFM_HOME", str(tmp_path))
    monkeypatch.setattr(cache, "WORTH_KEEPING", 0.0)
    source, builds = tmp_path / "clips" / "a.csv", []

    def build():
        builds.append(Reference.of_pose(robot.stand_qpos() + len(builds)))
        return builds[-1:]

    def load(settings=1):
        return cache.cached_library(build, settings, [str(source.parent)]).qpos

    source.parent.mkdir()
    source.write_text("1")
    assert torch.equal(load(), load()) and len(builds) == 1
    source.write_text("2")
    assert not torch.equal(load(), load(settings=2)) and len(builds) == 3
    for file in tmp_path.rglob("*.npz"):
        file.write_bytes(file.read_bytes()[:300])
    assert load()[0, 0] == pytest.approx(3) and load()[0, 0] == pytest.approx(3)


def test_a_hop_leaves_the_floor_twice_a_turn_and_a_run_once_a_step():
    spot, fast = (GaitStyles.plain(np.array([[speed, 0, 0]])) for speed in (0.0, 2.6))
    for (qpos,), _ in (hops(spot, np.array([0.45])), strides(fast)):
        soles = sole_heights(forward_kinematics(qpos))
        flying = soles.min(axis=1) > 0.005
        assert np.sum(flying & ~np.roll(flying, 1)) == 2 and soles.min() > -0.005
        np.testing.assert_allclose(robot.mirror_joints(qpos[:24, 7:]), qpos[24:, 7:], atol=0.01)


def test_a_kneel_rests_on_knees_and_toes_and_a_kick_on_one_foot():
    rng = np.random.default_rng(0)
    poses = kneeling_poses(6, rng)
    bodies = forward_kinematics(poses)
    shins = [index for index, each in enumerate(COLLIDERS) if "shin" in each.name]
    assert sole_heights(bodies).max() < 0.015 and collider_heights(bodies)[:, shins].max() < 0.015
    assert kneeling(poses[0], rng).qpos[:, 2].min() < 0.5
    left, right = sole_heights(forward_kinematics(kick(one_leg_stands(3, rng)[0], rng).qpos)).T
    assert left.max() > 0.15 and right.max() < 0.03
