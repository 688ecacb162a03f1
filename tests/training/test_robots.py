"""The torch code of training, held equal to the numpy code that runs on the robot."""

import io
from dataclasses import replace

import mujoco
import numpy as np
import pytest
import torch

from bfm_core import InputError, robot, rotations, simulation
from bfm_core.model import observation
from bfm_core.model.features import state_features
from bfm_core.robot import limiter, mjcf
from bfm_core.robot.kinematics import BODY_NAMES
from bfm_training.env.draws import Draws
from bfm_training.env.history import History
from bfm_training.env.randomisation import EXACT
from bfm_training.env.robots import Robots, limit_targets
from bfm_training.env.state import State, clearance, lifted


def tensors(*arrays):
    return [torch.tensor(array, dtype=torch.float32) for array in arrays]


def random_states(count, seed=0):
    rng = np.random.default_rng(seed)
    place = rng.uniform((-3, -3, 0.2), (3, 3, 0.9), (count, 3))
    quat = rotations.normalize(rng.normal(size=(count, 4)))
    angles = rng.uniform(robot.LOWER, robot.UPPER, (count, robot.NUM_JOINTS))
    return np.hstack([place, quat, angles]), rng.normal(0, 2, (count, robot.QVEL_SIZE))


def test_features_equal_the_controllers():
    states = random_states(200)
    features = State(*tensors(*states)).features
    np.testing.assert_allclose(features, state_features(*states), atol=5e-5)


def test_bodies_move_as_mujocos_do():
    model = mjcf.build_model()
    data, velocity = mujoco.MjData(model), np.zeros(6)
    qpos, qvel = random_states(5)
    state = State(*tensors(qpos, qvel))
    for row in range(len(qpos)):
        data.qpos, data.qvel = qpos[row], qvel[row]
        mujoco.mj_forward(model, data)
        for index, name in enumerate(BODY_NAMES):
            body = data.body(name)
            mujoco.mj_objectVelocity(model, data, mujoco.mjtObj.mjOBJ_XBODY, body.id, velocity, 0)
            ours = (state.positions, state.rotations)
            ours += (state.angular_velocities, state.linear_velocities)
            found = torch.cat([measure[row, index].flatten() for measure in ours])
            np.testing.assert_allclose(found, [*body.xpos, *body.xmat, *velocity], atol=2e-5)


def test_poses_are_lifted_out_of_the_floor_and_never_lowered():
    (qpos,) = tensors(random_states(50)[0])
    before = clearance(qpos)
    assert before.min() < -0.1 and before.max() > 0.1
    np.testing.assert_allclose(clearance(lifted(qpos)), before.clamp(min=0), atol=1e-6)


def test_the_limiter_equals_the_monitors():
    targets, q, dq = np.random.default_rng(0).normal(0, [[[2]], [[1]], [[20]]], (3, 500, 29))
    expected = limiter.limit_targets(targets, q, dq, robot.KP, robot.KD)
    np.testing.assert_allclose(limit_targets(*tensors(targets, q, dq)), expected, atol=1e-5)


@pytest.mark.parametrize("lags", [(0,), (0, 1), (0, 2, 5)])
def test_the_history_equals_the_controllers(lags):
    ours, theirs = History(3, lags, 0.2), observation.History(3, lags, 0.2)
    for step in range(12):
        if step == 7:
            ours.reset(torch.tensor([1]))
            theirs.reset(np.array([1]))
        qpos, qvel = random_states(3, step)
        readings = qpos[:, 3:7], qvel[:, 3:6], qpos[:, 7:], qvel[:, 6:]
        observed = ours.observe(*tensors(*readings))
        np.testing.assert_allclose(observed, theirs.observe(*readings), atol=1e-5)
        command = -qpos[:, 7:], 10 * qpos[:, 2]
        ours.advance(*tensors(*command))
        theirs.advance(*command)


@pytest.mark.parametrize("delay_steps", [0, 2, 4])
def test_a_robot_moves_as_the_one_in_evaluation_does(delay_steps):
    robots = Robots(1, randomisation=replace(EXACT, delay_steps=(delay_steps, delay_steps)))
    single = simulation.SimulatedRobot(simulation.Conditions(delay=0.005 * delay_steps))
    start = robots.state.qpos[0].numpy()
    np.testing.assert_allclose(start, single.qpos, atol=1e-6)
    single.reset(start)  # the soles just touch, so rounding decides if the first step has contact
    for targets in np.random.default_rng(0).normal(robot.STAND_POSE, 0.05, (10, 29)):
        robots.step(*tensors(targets[None]))
        single.step(targets)
    np.testing.assert_allclose(robots.state.qpos[0], single.qpos, atol=1e-5)


def test_a_delay_of_40_ms_is_two_steps():
    prompt, late = (Robots(1, randomisation=replace(EXACT, delay_steps=(n, n))) for n in (0, 8))
    steps = tensors(*np.random.default_rng(0).normal(robot.STAND_POSE, 0.02, (6, 1, 29)))
    for now, earlier in zip(steps, [prompt.targets, prompt.targets, *steps], strict=False):
        late.step(now)
        prompt.step(earlier)
    torch.testing.assert_close(late.state.qpos, prompt.state.qpos, atol=1e-4, rtol=0)


def test_a_crooked_imu_turns_both_of_its_readings_alike():
    robots = Robots(200, randomisation=replace(EXACT, imu_error=0.08))
    robots.push(robots.all_env_ids, torch.zeros(200), spin=1.0)
    quat, gyro, _, _ = robots.sense().on_host()
    assert 0.07 < rotations.tilt(quat).max() < 0.08 * 2**0.5 + 1e-4
    np.testing.assert_allclose(rotations.rotate(quat, gyro), robots.state.qvel[:, 3:6], atol=0.015)


def test_a_load_in_the_hands_makes_the_arms_sag():
    def sag(**ranges):
        robots = Robots(4, randomisation=replace(EXACT, bodies=4, **ranges))
        for _ in range(15):
            robots.step(robots.targets)
        return (robots.state.q - robots.targets)[:, robot.ARMS].abs().mean()

    assert sag(hand_load=2.0, hand_load_share=1.0) > 1.5 * sag()


def test_sensor_noise_has_the_size_of_evaluations():
    robots = Robots(2000, randomisation=replace(EXACT, noise=(1, 1)))
    state, rng = robots.state, np.random.default_rng(0)
    expected = simulation.read_sensors(state.qpos.numpy(), state.qvel.numpy(), 1.0, rng)
    for ours, theirs in zip(robots.sense(), expected, strict=True):
        np.testing.assert_allclose(ours.std(dim=0), theirs.std(axis=0), rtol=0.1)


def test_contacts_are_those_that_mujoco_finds():
    robots = Robots(8)
    assert robots.state.foot_contact.all() and robots.state.touching.sum() == 16
    robots.push(robots.all_env_ids, robots.rng.uniform(2, 3, 8), spin=1.0)
    for _ in range(100):
        robots.step(robots.targets)
    for model, qpos, touching in zip(
        robots.bodies, robots.state.qpos, robots.state.touching, strict=True
    ):
        data = mujoco.MjData(model)
        data.qpos = qpos.numpy()
        mujoco.mj_forward(model, data)
        pairs = model.geom_bodyid[data.contact.geom]
        on_floor = {int(pair.max()) - 1 for pair in pairs if pair.min() == 0}
        assert len(on_floor) >= 2 and on_floor <= set(touching.nonzero()[:, 0].tolist())


def test_saved_robots_go_on_bit_for_bit():
    def wander(robots):
        for step in range(6):
            robots.step(robots.sense().q + 0.3 * robots.rng.normal(4, 29))
            robots.push(torch.tensor([step % 4]), torch.ones(1))
            robots.reset(torch.tensor([3]), robots.state.qpos[:1], robots.state.qvel[:1])
        return robots.state.qpos

    first, second, file = Robots(4, seed=3), Robots(4, seed=3), io.BytesIO()
    wander(first)
    torch.save(first.state_dict(), file)
    second.load_state_dict(torch.load(io.BytesIO(file.getvalue()), weights_only=True))
    assert torch.equal(wander(first), wander(second))
    with pytest.raises(ValueError, match=r"\(4, 29\), not \(2, 29\)"):
        Robots(2).load_state_dict(first.state_dict())


def test_threads_change_nothing_and_coarser_physics_little():
    ends = []
    for options in ({}, {"threads": 2}, {"physics_steps": 2}):
        robots = Robots(4, **options)
        for _ in range(10):
            robots.step(robots.initial.q + 0.1)
        ends.append(robots.state.qpos)
    assert torch.equal(ends[0], ends[1]) and 0 < (ends[2] - ends[0]).abs().max() < 0.02


def test_choices_follow_their_weights():
    chosen = Draws(0).choice(torch.tensor([0.0, 1, 0, 3, 0]).cumsum(0), 4000)
    np.testing.assert_allclose(chosen.bincount() / 4000, [0, 0.25, 0, 0.75], atol=0.03)


def test_an_unknown_simulator_is_refused():
    with pytest.raises(InputError, match="choose from mujoco"):
        Robots(1, sim="bullet")


def test_a_force_on_a_link_gives_the_robot_its_impulse():
    robots = Robots(2, randomisation=EXACT)
    aloft = robots.state.qpos.clone()
    aloft[:, 2] += 1.0
    robots.reset(robots.all_env_ids, aloft, robots.state.qvel)
    forces = torch.zeros(2, len(BODY_NAMES), 3)
    forces[0, BODY_NAMES.index("left_elbow_link"), 1] = 200.0
    robots.step(robots.targets, forces)
    robots.step(robots.targets)
    state = robots.state
    levers = (state.rotations * robots.centres[:, :, None]).sum(dim=-1)
    velocities = state.linear_velocities + torch.linalg.cross(state.angular_velocities, levers)
    momentum = (robots.masses * velocities[..., 1]).sum(dim=1)
    assert momentum.tolist() == pytest.approx([200 * 0.02, 0], abs=0.2)


def test_an_override_moves_a_joint_and_leaves_the_policys_targets():
    robots = Robots(1, randomisation=EXACT)
    overrides, targets = torch.zeros(1, robot.NUM_JOINTS), robots.targets
    overrides[:, 19] = 0.8  # a wrist's roll
    for _ in range(15):
        robots.step(targets, overrides=overrides)
    assert robots.state.q[0, 19] == pytest.approx(0.8, abs=0.1) and robots.targets.equal(targets)


def test_variants_are_every_kind_of_g1_and_soft_ground_gives_way():
    mixed = Robots(40, randomisation=replace(EXACT, bodies=40, variant_share=1.0))
    assert set(mixed.active.sum(dim=1).tolist()) == {23, 27, 29}
    assert not mixed.state.q[~mixed.active].any()
    hard, soft = (Robots(1, randomisation=replace(EXACT, soft_ground_share=s)) for s in (0, 1))
    for _ in range(10):
        hard.step(hard.targets), soft.step(soft.targets)
    assert 0.002 < (hard.state.sole_heights - soft.state.sole_heights).min() < 0.025
