"""The Python API, closed-loop on the shipped weights with sensor noise and delay."""

import subprocess
import sys

import numpy as np
import pytest

from bfm_core import InputError, Model, Motion, robot, rotations
from bfm_core.model.features import FEATURES, state_features
from bfm_core.model.observation import FRAME, History
from bfm_core.simulation import REALISTIC, SimulatedRobot


@pytest.fixture(scope="module")
def model():
    return Model.load()


def roll_out(model, latents):
    simulated, policy = SimulatedRobot(REALISTIC, kp=model.kp, kd=model.kd), model.policy()
    states = []
    for z in latents:
        simulated.step(policy.step(*simulated.sense(), z))
        states.append((simulated.qpos, simulated.qvel))
    return tuple(np.array(part) for part in zip(*states, strict=True))


def test_it_stands_where_it_is(model):
    qpos, _ = roll_out(model, [model.stand] * 500)
    assert np.linalg.norm(qpos[-1, :2]) < 0.05
    assert abs(rotations.yaw(qpos[-1, 3:7])) < np.radians(5)


@pytest.mark.parametrize("command", [(0.5, 0, 0), (-0.4, 0, 0), (0, 0.3, 0), (1.0, 0, -0.8)])
def test_it_walks_as_fast_as_it_is_told(model, command):
    features = state_features(*roll_out(model, [model.velocity(*command)] * 350))[100:].mean(0)
    walked = [*features[FEATURES["linear_velocity"]][:2], features[FEATURES["angular_velocity"]][2]]
    np.testing.assert_allclose(walked, command, atol=0.1)


def test_it_reaches_a_goal_pose(model):
    pose = robot.stand_qpos()
    pose[7:] += robot.per_joint(0.0, left_shoulder_pitch=-2.0, right_shoulder_roll=-1.0)
    qpos, _ = roll_out(model, [model.goal(pose)] * 150)
    assert np.abs(qpos[-1, 7:] - pose[7:]).max() < 0.25


def test_it_tracks_a_motion_at_any_frame_rate(model):
    times = np.arange(121) / 30
    poses = np.tile(robot.stand_qpos(), (len(times), 1))
    swing = robot.per_joint(0.0, shoulder_pitch=-0.8, waist_yaw=0.3)
    poses[:, 7:] += (1 - np.cos(np.pi * times))[:, None] * swing
    motion = Motion(poses, fps=30)
    latents = model.track(motion)
    assert latents.shape == (201, model.latent_size)
    qpos, _ = roll_out(model, latents[:-1])
    assert np.abs(qpos - motion.resampled(50).qpos[1:])[:, 7:][:, swing != 0].mean() < 0.1


def test_prompts_and_policy_ignore_position_and_heading(model):
    pose = robot.stand_qpos()
    moved = np.array([3.0, -2.0, pose[2], *rotations.from_yaw(2.5), *pose[7:]])
    np.testing.assert_allclose(model.goal(moved), model.stand, atol=1e-4)
    rest = ([0, 0, 0], pose[7:], np.zeros(29), model.stand)
    targets = [model.policy().step(qpos[3:7], *rest) for qpos in (pose, moved, -moved)]
    np.testing.assert_allclose(targets[1:], [targets[0]] * 2, atol=1e-5)


def test_an_observation_holds_the_readings_newest_first():
    history, rng = History(1, lags=(0, 2), fading=0.5), np.random.default_rng(0)
    quats, angles = rotations.normalize(rng.normal(size=(3, 1, 4))), rng.normal(size=(3, 1, 29))
    for quat, q in zip(quats, angles, strict=True):
        observation = history.observe(quat, np.zeros((1, 3)), q, np.zeros((1, 29)))
        history.advance(q + 1, np.array([6.25]))
    frames, (mean,) = np.split(observation[0, :-2].reshape(3, -1), [2])
    expected = [0.25, 0.25, 0.5] @ angles[:, 0]
    np.testing.assert_allclose(mean[FRAME["joint_angles"]], expected, atol=1e-6)
    expected = rotations.gravity(quats[[2, 0], 0])
    np.testing.assert_allclose(frames[:, FRAME["gravity"]], expected, atol=1e-6)
    expected = [angles[1, 0] + 1, angles[0, 0]]
    np.testing.assert_allclose(frames[:, FRAME["previous_targets"]], expected, atol=1e-6)
    np.testing.assert_allclose(observation[0, -2:], [1, 0], atol=1e-6)


def test_velocities_are_clamped_and_zero_is_the_stand(model):
    np.testing.assert_array_equal(model.velocity(0, 0, 0), model.stand)
    np.testing.assert_allclose(model.velocity(99, -99, 99), model.velocity(2.8, -0.5, 1.5))
    np.testing.assert_allclose(model.walking_limits[0], [-0.8, 1.6])


def test_bad_input_is_refused_and_leaves_the_history_whole(model):
    policy, sensors = model.policy(), SimulatedRobot().sense()
    with pytest.raises(InputError, match="dq holds NaN"):
        policy.step(*sensors._replace(dq=np.full(29, np.nan)), model.stand)
    with pytest.raises(InputError, match=r"z must have shape"):
        policy.step(*sensors, model.stand[:5])
    with pytest.raises(InputError, match="unit quaternion"):
        model.goal(np.zeros(36))
    with pytest.raises(InputError, match="velocity"):
        model.velocity(float("inf"))
    expected = model.policy().step(*sensors, model.stand)
    np.testing.assert_array_equal(policy.step(*sensors, model.stand), expected)


def test_an_enormous_latent_is_shortened(model):
    z = model.check_latent(np.full(model.latent_size, 1e300))
    assert np.linalg.norm(z) == pytest.approx(model.manifest.latent_max_norm)
    np.testing.assert_allclose(model.check_latent(model.stand), model.stand)


def test_the_api_needs_neither_ros_nor_torch():
    script = "import sys, bfm_core; bfm_core.Model.load(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"torch", "rclpy"} & set(loaded)
