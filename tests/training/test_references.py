import numpy as np
import torch

from bfm_core import Motion, robot
from bfm_core.model.features import FEATURES, state_features
from bfm_core.robot.colliders import collider_heights, sole_heights
from bfm_core.robot.kinematics import FEET, body_velocity, forward_kinematics
from bfm_core.robot.mass import centre_of_mass
from bfm_core.simulation import SimulatedRobot
from bfm_training.algorithms.student.task.frames import Frames
from bfm_training.algorithms.student.task.sampler import FrameSampler
from bfm_training.baselines import Teacher
from bfm_training.env.draws import Draws
from bfm_training.motion_lib.augmentation import varied
from bfm_training.motion_lib.floor import fall, resting_poses
from bfm_training.motion_lib.gaits import PHASES, GaitStyles, strides
from bfm_training.motion_lib.library import Kind, Library, Reference
from bfm_training.motion_lib.rising import ways_up
from bfm_training.motion_lib.variety import random_sprawls, random_stances
from bfm_training.networks.actor import VELOCITY_FEATURES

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


def gait_library():
    pairs = zip(*strides(GaitStyles.plain(VELOCITIES)), strict=True)
    return Library([Reference(Kind.GAIT, *pair) for pair in pairs], stand_weight=1.0)


def test_a_gait_wraps_round_under_one_latent():
    library = gait_library()
    assert library.later(np.array([0, PHASES]), 3).tolist() == [0, 3]
    latents = library.latents(lambda features: features)
    assert np.ptp(latents[1 : 1 + PHASES], axis=0).max() == 0
    assert 0.4 < latents[1, FEATURES["foot_contact"]].min() < 0.8


def test_references_that_were_fallen_in_are_drawn_more_often():
    sampler = FrameSampler(Frames(gait_library()), Draws(0))
    sampler.report_falls(torch.full((50,), 10))
    sampler.refresh()
    counts = np.bincount((sampler.gaits(7000) - 1) // PHASES)
    np.testing.assert_allclose(counts, [4000, 1000, 1000, 1000], rtol=0.12)
