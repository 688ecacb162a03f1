"""A graph is fed, and obeyed, as its contract says."""

import json

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from toy_policies import contract, linear_graph, wrapped

from bfm_core import InputError, Motion, robot, rotations
from bfm_core.model.contract import Actor, ActorMemory, Contract
from bfm_core.model.graphs import open_graph
from bfm_core.robot.kinematics import TORSO, forward_kinematics
from bfm_core.robot.limiter import limit_targets

# The motor of each of Isaac Lab's joints, which it lists breadth first.
ISAAC_LAB = [0, 6, 12, 1, 7, 13, 2, 8, 14, 3, 9, 15, 22, 4, 10, 16, 23, 5, 11, 17, 24, 18, 25]
ISAAC_LAB += [19, 26, 20, 27, 21, 28]
GYRO = {"term": "gyro", "scale": 1}
VX = {"term": "command_vx", "scale": 1}


def readings(count):
    rng = np.random.default_rng(0)
    for _ in range(count):
        quat = rotations.from_rotvec(rng.normal(0, 0.3, 3))
        yield quat, rng.normal(size=3), robot.STAND_POSE + rng.normal(0, 0.02, 29), rng.random(29)


def inputs_seen(content, latents):
    """The graph's input at each step, when it answers with zeros."""
    checked = Contract(content)
    width = sum(block.width for block in checked.inputs["obs"])
    graph = linear_graph({"obs": [1, width]}, {"y": np.zeros((width, 29))})
    actor, memory, rows = Actor(checked, open_graph(graph.SerializeToString())), ActorMemory(), []
    for sensors, z in zip(readings(len(latents)), latents, strict=True):
        inputs, memory = actor.observe(sensors, np.array(z), memory)
        rows.append(inputs["obs"])
    return np.array(rows)


def test_a_tracker_in_isaac_labs_order_with_a_look_ahead_and_two_inputs(tmp_path):
    rng = np.random.default_rng(1)
    matrix, home = rng.normal(0, 0.1, (3 + 29 + 29 + 58 + 2, 29)), rng.normal(0, 0.2, 29)
    inputs = {
        "own": [
            {"term": "gravity", "scale": [1, 2, 3]},
            {"term": "joint_angles", "minus": home.tolist(), "scale": 2},
            {"term": "previous_action", "scale": 1},
        ],
        "future": [
            {"term": "reference_joint_angles", "ahead": [1, 4], "minus": 0, "scale": 1},
            {"term": "reference_pelvis_linear_velocity", "axes": "yx", "ahead": 0, "scale": 0.5},
        ],
    }
    content = contract("tracker", [], inputs=inputs, joint_order="isaaclab")
    graph = linear_graph({"own": ["batch", 61], "future": [1, 2, 30]}, {"y": matrix})
    model = wrapped(tmp_path, graph, content)
    assert model.kp[[0, 3, 4, 12, 15]].tolist() == [200, 300, 250, 200, 40]

    qpos = robot.stand_qpos() + rng.normal(0, 0.01, (6, 36))
    qpos[:, 3:7] = rotations.from_yaw(1.0)
    motion, policy, action = Motion(qpos), model.policy(), np.zeros(29)
    for step, (z, sensors) in enumerate(zip(model.track(motion), readings(6), strict=True)):
        quat, _, q, dq = sensors
        down = Rotation.from_quat(quat, scalar_first=True).inv().apply([0, 0, -1])
        future = [qpos[min(step + ahead, 5), 7:][ISAAC_LAB] for ahead in (1, 4)]
        forward, left, _ = Rotation.from_euler("z", -1.0).apply(motion.qvel[step, :3])
        row = [
            down * [1, 2, 3],
            2 * (q[ISAAC_LAB] - home),
            action,
            *future,
            [left / 2, forward / 2],
        ]
        action = np.concatenate(row) @ matrix
        wanted = qpos[step, 7:].copy()
        wanted[ISAAC_LAB] += 0.5 * np.clip(action, -2, 2)
        expected = limit_targets(wanted, q, dq, model.kp, model.kd)
        np.testing.assert_allclose(policy.step(*sensors, z), expected, atol=1e-5)
        policy.follow(expected.astype(np.float32))
    assert np.abs(expected - wanted).max() > 0.01  # so the limiter cut, and was not fed back


@pytest.mark.parametrize("fill", ["first", "zeros"])
def test_a_history_lists_whole_frames_in_the_order_of_its_lags(fill):
    terms = [{"history": [VX, {"term": "constant", "values": [7]}], "lags": [2, 0], "fill": fill}]
    rows = inputs_seen(contract("velocity", terms), [[vx, 0, 0] for vx in (1, 2, 3, 4)])
    before = [1, 7] if fill == "first" else [0, 0]
    assert rows.tolist() == [[*before, 1, 7], [*before, 2, 7], [1, 7, 3, 7], [2, 7, 4, 7]]


def test_the_gait_clock_runs_on_while_it_rests():
    clock = {"period": 0.8, "phases": [0, 0.25], "rest_below": 0.1, "at_rest": [5, 6]}
    terms = [{"term": "gait_sin", **clock}, {"term": "command_yaw_rate", "scale": 0.25}]
    rows = inputs_seen(contract("velocity", terms), [[1, 0, 0], [0.05, 0, 0], [0, 0, -1]])
    angle = 2 * np.pi * 2 / 40
    expected = [[0, 1, 0], [5, 6, 0], [np.sin(angle), np.cos(angle), -0.25]]
    np.testing.assert_allclose(rows, expected, atol=1e-6)


def test_a_recurrent_policy_of_the_legs_alone(tmp_path):
    """Its state counts up the commands, and moves the left knee by their sum."""
    legs = [name.removesuffix("_joint") for name in robot.JOINT_NAMES[11::-1]]
    inputs = {"obs": [VX], "h_in": [{"term": "recurrent", "output": "h_out", "size": 2}]}
    others = {"angles": {"all": 0.1, "elbow": 0.2}, "kp": 30, "kd": 1}
    content = contract("velocity", [], inputs=inputs, joint_order=legs, other_joints=others)
    content |= {"kp": 20, "kd": 0}
    content["action"] |= {"offset": 0}
    to_action = np.zeros((3, 12))
    to_action[2, legs.index("left_knee")] = 1
    outputs = {"y": to_action, "h_out": [[0, 1], [0, 0], [0, 1]]}
    model = wrapped(tmp_path, linear_graph({"obs": [1, 1], "h_in": [2, 1, 1]}, outputs), content)
    assert model.kp.tolist() == [20] * 12 + [30] * 17
    policy, still = model.policy(), (rotations.IDENTITY, np.zeros(3), np.zeros(29), np.zeros(29))
    for _ in range(2):
        targets = np.array([policy.step(*still, model.velocity(0.2)) for _ in range(3)])
        np.testing.assert_allclose(targets[:, 3], [0, 0.1, 0.2], atol=1e-6)
        np.testing.assert_allclose(targets[-1, [4, 12, 18]], [0, 0.1, 0.2], atol=1e-6)
        policy.reset()


def test_a_policy_on_standby_keeps_its_history_and_learns_what_the_motors_were_given(tmp_path):
    """The graph answers with the action that it is told it took two steps ago."""
    past = {"history": [{"term": "previous_action", "scale": 1}], "lags": [1], "fill": "zeros"}
    graph = linear_graph({"obs": [1, 30]}, {"y": np.eye(30, 29)})
    model = wrapped(tmp_path, graph, contract("velocity", [past, VX]))
    policy, still = (
        model.policy(),
        (rotations.IDENTITY, np.zeros(3), robot.STAND_POSE, np.zeros(29)),
    )
    for offset in (0.01, 0.02, 0.03):
        policy.follow(robot.STAND_POSE + offset)
        policy.observe(*still)
    np.testing.assert_allclose(policy.act(model.stand), robot.STAND_POSE + 0.02, atol=1e-6)


@pytest.mark.parametrize("on_standby", [False, True])
def test_a_policy_goes_on_from_the_memory_of_another(tmp_path, on_standby):
    past = {
        "history": [GYRO, {"term": "previous_action", "scale": 1}],
        "lags": [2],
        "fill": "first",
    }
    clock = {"term": "gait_sin", "period": 0.8, "phases": [0], "rest_below": 0, "at_rest": [0]}
    state = {"term": "recurrent", "output": "h_out", "size": 2}
    content = contract("velocity", [], inputs={"obs": [past, clock, VX], "h_in": [state]})
    rng = np.random.default_rng(2)
    outputs = {"y": rng.normal(0, 0.05, (36, 29)), "h_out": rng.normal(0, 0.3, (36, 2))}
    model = wrapped(tmp_path, linear_graph({"obs": [1, 34], "h_in": [1, 2]}, outputs), content)
    first, restored, fresh = (model.policy() for _ in range(3))
    z, sensors = model.velocity(0.4), list(readings(10))
    for each in sensors[:5]:
        first.step(*each, z)
    if on_standby:
        first.observe(*sensors[5])
    restored.restore(json.loads(json.dumps(first.memory())))
    targets = [[p.step(*each, z) for each in sensors[6:]] for p in (first, restored, fresh)]
    np.testing.assert_allclose(targets[1], targets[0], atol=1e-7)
    assert np.abs(np.subtract(targets[2], targets[0])).max() > 0.01


def test_the_orientation_error_starts_from_the_way_that_the_robot_faces():
    content = contract("tracker", [{"term": "torso_orientation_error", "scale": 1}])
    qpos = np.tile(robot.stand_qpos(), (5, 1))
    qpos[:, 3:7] = rotations.from_rpy(np.linspace([0, 0.2, 2.6], [0.3, -0.2, 3.8], 5))
    qpos[:, 7 + 12 : 7 + 15] = 0.4, -0.2, 0.3
    rows = inputs_seen(
        content, Contract(content).reference_layout.of_motion(qpos, np.zeros((5, 35)))
    )

    own = np.array([np.r_[0, 0, 1, quat, q] for quat, _, q, _ in readings(5)])
    start = rotations.twist(own[0, 3:7]) - rotations.twist(qpos[0, 3:7])
    torso, wanted = (forward_kinematics(poses).rotations[:, TORSO] for poses in (own, qpos))
    error = torso.swapaxes(1, 2) @ Rotation.from_euler("z", start).as_matrix() @ wanted
    np.testing.assert_allclose(rows, error[..., :2].reshape(5, 6), atol=1e-6)


def test_a_recurrent_policy_gets_over_a_nan(tmp_path):
    inputs = {"obs": [GYRO, VX], "h_in": [{"term": "recurrent", "output": "h_out", "size": 1}]}
    outputs = {"y": np.zeros((5, 29)), "h_out": np.ones((5, 1))}
    graph = linear_graph({"obs": [1, 4], "h_in": [1, 1]}, outputs)
    model = wrapped(tmp_path, graph, contract("velocity", [], inputs=inputs))
    policy, (quat, gyro, q, dq) = model.policy(), next(readings(1))
    policy.observe(quat, np.nan * gyro, q, dq)
    assert np.isnan(policy.act(model.stand)).all()
    assert np.isfinite(policy.step(quat, gyro, q, dq, model.stand)).all()


def test_a_contract_of_too_many_values_is_refused_before_it_is_expanded():
    term = {"term": "reference_features", "ahead": list(range(250)), "scale": 1}
    history = {"history": [term] * 250, "lags": 0, "fill": "zeros"}
    with pytest.raises(InputError, match="limit of 16384 values"):
        Contract(contract("tracker", [history] * 250))
