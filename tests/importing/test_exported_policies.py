"""`bfm import onnx` with no contract: from Unitree's deploy.yaml, or the graph's metadata."""

import math

import numpy as np
import onnx
import pytest
import yaml
from scipy.spatial.transform import Rotation
from test_contracts import ISAAC_LAB, readings
from toy_policies import linear_graph

from bfm_core import Model, Motion, robot
from bfm_core.model.contract import Actor, ActorMemory
from bfm_core.model.graphs import open_graph

MOTORS = list(range(29))
FEW = [motor for motor in MOTORS if motor not in (13, 14, 20, 21, 27, 28)]
KP, KD, POSE = 20.0 + np.arange(29), 1 + np.arange(29) / 10, np.linspace(-0.14, 0.14, 29).round(3)
SCALE = 0.1 + np.arange(29) / 100  # all four are in motor order
WALKER = {"base_ang_vel": 0.2, "velocity_commands": [2, 3, 4], "joint_pos_rel": 1, "last_action": 1}


def deploy_yaml(order=ISAAC_LAB, terms=WALKER, history=1, **options):
    """As unitree_rl_lab's exporter writes it, with Python's tags."""
    ranges = {"lin_vel_x": [-0.5, 1], "lin_vel_y": [-0.3, 0.3], "ang_vel_z": [-0.2, 0.2]}
    action = {"clip": None, "joint_names": [".*"], "joint_ids": slice(None)}
    action |= {"scale": SCALE[order].tolist(), "offset": POSE[order].tolist()}
    params = {"gait_phase": {"period": 0.6}}
    observations = {
        name: {"params": params.get(name, {}), "clip": None, "scale": s, "history_length": history}
        for name, s in terms.items()
    }
    content = {
        "joint_ids_map": order,
        "step_dt": 0.02,
        "stiffness": KP.tolist(),
        "damping": KD.tolist(),
        "default_joint_pos": POSE[order].tolist(),
        "commands": {"base_velocity": {"ranges": ranges | {"heading": (-math.pi, math.pi)}}},
        "actions": {"JointPositionAction": action},
        "observations": options | observations,
    }
    return yaml.dump(content, default_flow_style=None, sort_keys=False)


def metadata(order=MOTORS, **changes):
    tables = {"joint_stiffness": KP, "joint_damping": KD, "default_joint_pos": POSE}
    tables["action_scale"] = SCALE
    return {
        "run_path": "local",
        "joint_names": ",".join(robot.JOINT_NAMES[motor] for motor in order),
        **{key: ",".join(f"{x:.3f}" for x in table[order]) for key, table in tables.items()},
        "command_names": "motion",
        "observation_names": "command,motion_anchor_ori_b,joint_pos",
        "anchor_body_name": "torso_link",
        **changes,
    }


@pytest.fixture
def export(bfm, tmp_path):
    """Imports a graph of `width` inputs, all of whose actions are the first input."""

    def run(width, text=None, metadata=None, joints=29, encoding="utf-8", **ports):
        ports = {"obs": [1, width], **ports}
        matrix = np.zeros((sum(shape[1] for shape in ports.values()), joints))
        matrix[0] = 1
        graph = linear_graph(ports, {"actions": matrix})
        onnx.helper.set_model_props(graph, metadata or {})
        for folder in ("exported", "params"):
            (tmp_path / "walk" / folder).mkdir(parents=True)
        onnx.save(graph, tmp_path / "walk/exported/policy.onnx")
        if text:
            (tmp_path / "walk/params/deploy.yaml").write_text(text, encoding)
        return bfm("import", "onnx", "walk/exported/policy.onnx")

    return run


def steps_of(model, latents):
    """Each step's readings, the graph's input and the targets."""
    actor = Actor(model.contract, open_graph((model.folder / "policy.onnx").read_bytes()))
    memory = ActorMemory()
    for sensors, z in zip(readings(len(latents)), np.array(latents), strict=True):
        seen = actor.observe(sensors, z, memory)[0]["obs"]
        targets, memory = actor.step(sensors, z, memory)
        yield sensors, seen, targets


@pytest.mark.parametrize(("by_frame", "encoding"), [(False, "utf-8"), (True, "utf-16")])
def test_a_walker_of_unitree_rl_lab(export, by_frame, encoding):
    text = deploy_yaml(history=3, use_gym_history=by_frame)
    status, said = export(3 * 64, text, encoding=encoding)
    assert status == 0 and "deploy.yaml" in said and "unitree_rl_lab" in said
    assert "asked to stand for 10 s in simulation, the robot hit the floor" in said
    assert "will refuse" in said
    model, command = Model.load("imported/walk"), np.array([0.5, 0.2, -0.1])
    assert model.velocity_limits.tolist() == [[-0.5, 1], [-0.3, 0.3], [-0.2, 0.2]]
    np.testing.assert_allclose([model.kp, model.kd], [KP, KD])
    frames, action = [], 0
    for (_, gyro, q, _), seen, targets in steps_of(model, [command] * 4):
        frame = [0.2 * gyro, [2, 3, 4] * command, (q - POSE)[ISAAC_LAB], np.full(29, action)]
        frames = [*(frames or [frame] * 3)[1:], frame]
        rows = frames if by_frame else zip(*frames, strict=True)
        np.testing.assert_allclose(seen, np.hstack([np.hstack(row) for row in rows]), atol=1e-6)
        action = seen[0]
        np.testing.assert_allclose(targets, POSE + SCALE * action, atol=1e-6)


@pytest.mark.parametrize(("order", "rests"), [(MOTORS, True), (ISAAC_LAB, False)])
def test_only_unitree_rl_mjlabs_gait_clock_rests(export, order, rests):
    export(5, deploy_yaml(order, {"gait_phase": [1, 1], "velocity_commands": None}))
    commands = [[0.5, 0, 0], [0.08, 0.08, 0], [0.05, 0.05, 0.05]]
    clock = [seen[:2] for _, seen, _ in steps_of(Model.load("imported/walk"), commands)]
    angles = 2 * np.pi * np.arange(3) / 30
    expected = np.c_[np.sin(angles), np.cos(angles)] * [[1], [1], [not rests]]
    np.testing.assert_allclose(clock, expected, atol=1e-6)


@pytest.mark.parametrize("packed", [False, True])
def test_a_policy_for_23_joints_fits_that_robot(export, packed):
    content = yaml.unsafe_load(deploy_yaml(FEW if packed else FEW[::-1]))
    content["stiffness"] = (KP[FEW] if packed else KP[:27]).tolist()
    assert export(52, yaml.dump(content, sort_keys=False), joints=23)[0] == 0
    model = Model.load("imported/walk")
    assert model.mode_machines == (4,) and model.kp[FEW].tolist() == KP[FEW].tolist()


@pytest.mark.parametrize("source", ["deploy.yaml", "mjlab", "BeyondMimic"])
def test_a_tracker(export, source):
    order = MOTORS if source == "mjlab" else ISAAC_LAB
    if source == "deploy.yaml":
        terms = dict.fromkeys(["motion_command", "motion_anchor_ori_b", "joint_pos_rel"], 1)
        export(93, deploy_yaml(terms=terms))
    else:
        export(93, metadata=metadata(order), time_step=[1, 1])
    model, qpos = Model.load("imported/walk"), np.tile(robot.stand_qpos(), (3, 1))
    qpos[:, 7:] += np.outer([0, 1, 2], SCALE / 50)
    np.testing.assert_allclose([model.kp, model.kd], [KP, KD])
    (quat, _, q, _), seen, targets = next(steps_of(model, model.track(Motion(qpos))))
    pelvis = Rotation.from_quat(quat, scalar_first=True)
    torso = pelvis * Rotation.from_euler("ZXY", q[12:15])
    heading = Rotation.from_euler("z", 2 * np.arctan2(quat[3], quat[0]))
    error = (torso.inv() * heading).as_matrix()[:, :2].ravel()
    expected = [robot.STAND_POSE[order], SCALE[order], error, (q - POSE)[order]]
    np.testing.assert_allclose(seen, np.hstack(expected), atol=1e-5)
    np.testing.assert_allclose(targets, POSE + SCALE * seen[0], atol=1e-6)


def test_a_walker_of_mjlab_with_scales_and_a_history(export):
    stated = metadata(
        command_names="twist",
        action_scale="0.5",
        observation_names="joint_vel,command",
        observation_terms_scale="0.050,2.000;3.000;4.000",
        observation_terms_history_length="2.000,0.000",
        observation_terms_flatten_history_dim="1.000,1.000",
        observation_terms_clip="-inf;inf,-inf;inf",
    )
    status, said = export(61, metadata=stated)
    assert status == 0 and "assumed: as in the stock tasks, 50 Hz" in said and "vx from" in said
    (before, *_), (now, seen, targets) = steps_of(Model.load("imported/walk"), [[0.1] * 3] * 2)
    expected = [0.05 * before[3], 0.05 * now[3], [0.2, 0.3, 0.4]]
    np.testing.assert_allclose(seen, np.hstack(expected), atol=1e-6)
    np.testing.assert_allclose(targets, POSE + 0.5 * seen[0], atol=1e-6)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("base_ang_vel", "height_scan", "observations has height_scan, which bfm cannot"),
        ("clip: null\n    scale", "clip: [-1, 1]\n    scale", "base_ang_vel.clip is set"),
        ("clip: null\n    joint_names", "clip: [[0, 1]]\n    joint_names", "Action.clip is set"),
        ("[null, null, null]", "[0, 12, null]", "joint_ids is set"),
        ("params: {}", "params: {asset_cfg: {joint_ids: [0]}}", "no use for 'asset_cfg'"),
        ("JointPositionAction", "JointVelocityAction", "no use for 'JointVelocityAction'"),
        ("step_dt: 0.02", "step_dt: 0.01", "step_dt must be 0.02"),
        ("step_dt: 0.02", "step_dt: 0.02\nlow_pass: 0.8", "no use for 'low_pass'"),
        ("[0, 6, 12,", "[0, 6, 6,", "each joint of a G1"),
        ("[20.0, ", "[", "stiffness must have a value for each motor"),
        ("history_length: 1", "history_length: 2", "takes 64 values, but the contract gives"),
        ("builtins.slice", "os.getcwd", "not valid YAML"),
    ],
)
def test_a_deploy_yaml_that_cannot_be_followed_is_refused(export, tmp_path, old, new, cause):
    assert old in deploy_yaml()
    status, said = export(64, deploy_yaml().replace(old, new))
    assert status == 2 and cause in said and not (tmp_path / "imported").exists()


@pytest.mark.parametrize(
    ("key", "value", "cause"),
    [
        ("observation_names", "motion_anchor_pos_b,base_lin_vel", "pos_b, base_lin_vel, which"),
        ("observation_names", "command,phase", "has phase, which"),
        ("observation_terms_clip", "-inf;inf,-inf;inf,-5;5", "clips joint_pos"),
        ("action_mode", "residual", "no use for 'action_mode'"),
        ("anchor_body_name", "head_link", "cannot be 'head_link'"),
        ("command_names", "motion,twist", "command_names lists 2 values"),
        ("joint_names", "FL_hip_joint", "there is no joint 'fl_hip'"),
        ("joint_stiffness", "40,40", "joint_stiffness lists 2 values"),
    ],
)
def test_metadata_that_cannot_be_followed_is_refused(export, key, value, cause):
    status, said = export(93, metadata=metadata(**{key: value}))
    assert status == 2 and cause in said and "the metadata of" in said
