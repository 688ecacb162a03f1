import mujoco
import numpy as np
import pytest

from bfm_core import robot, rotations
from bfm_core.robot import colliders, kinematics, limiter, mjcf
from bfm_core.robot.mass import centre_of_mass
from bfm_core.simulation import Conditions, SimulatedRobot


def random_state(seed):
    rng = np.random.default_rng(seed)
    root = [*rng.normal(size=3), *rotations.normalize(rng.normal(size=4))]
    return np.array([*root, *rng.uniform(robot.LOWER, robot.UPPER)]), rng.normal(size=35)


def index(name):
    return robot.JOINT_NAMES.index(f"{name}_joint")


def test_limits_and_gains_are_unitrees():
    assert (robot.LOWER[index("right_hip_roll")], robot.UPPER[1]) == (-2.9671, 2.9671)
    assert robot.TORQUE_LIMIT[[0, 3, 4, 13, 18, 21]].tolist() == [88, 139, 35, 35, 25, 5]
    expected = [40.1792, 99.0984, 28.5012, 40.1792, 14.2506, 16.7783]
    np.testing.assert_allclose(robot.KP[[0, 3, 4, 12, 18, 21]], expected, rtol=1e-5)
    assert robot.KD[index("left_knee")] == pytest.approx(6.3088, rel=1e-5)


def test_the_compiled_model_keeps_the_motor_order():
    model = mjcf.build_model()
    assert tuple(model.joint(i + 1).name for i in range(29)) == robot.JOINT_NAMES
    assert tuple(model.actuator(i).name for i in range(29)) == robot.JOINT_NAMES
    assert model.body_mass.sum() == pytest.approx(33.34, abs=0.01)


@pytest.mark.parametrize("seed", range(5))
def test_kinematics_agree_with_mujoco(seed):
    qpos, qvel = random_state(seed)
    simulated = SimulatedRobot()
    simulated.reset(qpos, qvel)
    poses = kinematics.forward_kinematics(qpos)
    np.testing.assert_allclose(poses.positions, simulated.data.xpos[1:], atol=1e-9)
    np.testing.assert_allclose(poses.rotations.reshape(-1, 9), simulated.data.xmat[1:], atol=1e-9)
    np.testing.assert_allclose(centre_of_mass(poses), simulated.data.subtree_com[1], atol=1e-6)

    hand, expected = kinematics.HANDS[1], np.zeros(6)
    frame = mujoco.mjtObj.mjOBJ_XBODY
    mujoco.mj_objectVelocity(simulated.model, simulated.data, frame, hand + 1, expected, 0)
    linear, angular = kinematics.body_velocity(poses, qvel, hand)
    np.testing.assert_allclose([*angular, *linear], expected, atol=1e-9)


def test_a_batch_of_poses_is_placed_as_each_one_is():
    batch = np.array([random_state(seed)[0] for seed in range(5)])
    together = kinematics.forward_kinematics(batch)
    for index, alone in enumerate(map(kinematics.forward_kinematics, batch)):
        np.testing.assert_allclose(together.positions[index], alone.positions, atol=1e-12)
        np.testing.assert_allclose(together.rotations[index], alone.rotations, atol=1e-12)


@pytest.mark.parametrize("seed", range(5))
def test_a_grounded_pose_just_touches_mujocos_floor(seed):
    simulated = SimulatedRobot()
    qpos = colliders.grounded(random_state(seed)[0])
    qpos[2] -= 0.001
    simulated.reset(qpos)
    contacts = simulated.data.contact
    assert contacts.dist[contacts.geom.min(axis=1) == 0].min() == pytest.approx(-0.001)


def test_mirroring_reflects_the_limbs():
    qpos, _ = random_state(0)
    limbs = kinematics.FEET + kinematics.HANDS
    original = kinematics.forward_kinematics(qpos).positions[limbs]
    mirrored = kinematics.forward_kinematics(robot.mirror_qpos(qpos)).positions[limbs]
    np.testing.assert_allclose(mirrored[[1, 0, 3, 2]] * [1, -1, 1], original, atol=1e-4)


def test_the_limiter_bounds_torque_and_angle_and_is_idempotent():
    rng = np.random.default_rng(0)
    q = rng.uniform(robot.LOWER, robot.UPPER, (500, 29))
    dq, wild = rng.uniform(-4, 4, q.shape), rng.normal(0, 10, q.shape)
    targets = limiter.limit_targets(wild, q, dq, robot.KP, robot.KD)
    assert (np.abs(robot.KP * (targets - q) - robot.KD * dq) <= robot.TORQUE_LIMIT + 1e-9).all()
    assert ((targets >= limiter.TARGET_LOWER) & (targets <= limiter.TARGET_UPPER)).all()
    np.testing.assert_array_equal(
        limiter.limit_targets(targets, q, dq, robot.KP, robot.KD), targets
    )


def test_the_limiter_leaves_safe_targets_alone_even_past_the_range():
    targets = robot.STAND_POSE.copy()
    targets[index("left_ankle_roll")] = 0.6
    for kp in (robot.KP, np.zeros(29)):
        limited = limiter.limit_targets(targets, robot.STAND_POSE, np.zeros(29), kp, robot.KD)
        np.testing.assert_array_equal(limited, targets)


def test_a_delayed_command_has_not_acted_within_its_delay():
    raised = robot.STAND_POSE + robot.per_joint(0.0, left_elbow=-1.0)
    moved = []
    for delay in (0.0, 0.01, 0.02):
        simulated = SimulatedRobot(Conditions(delay=delay))
        simulated.step(raised)
        moved.append((robot.STAND_POSE - simulated.qpos[7:])[index("left_elbow")])
    assert moved[0] > 2 * moved[1] > 0.01 > 2 * abs(moved[2])
