"""Small linear graphs, and contracts for them."""

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from bfm_core import Model, robot
from bfm_core.model.wrapping import write_bundle


def linear_graph(inputs, outputs):
    """`inputs` are shapes and `outputs` are matrices, by port; it multiplies the joined inputs."""
    nodes = [helper.make_node("Flatten", [name], [f"{name}_row"], axis=0) for name in inputs]
    nodes += [helper.make_node("Concat", [f"{name}_row" for name in inputs], ["row"], axis=1)]
    nodes += [helper.make_node("MatMul", ["row", f"{name}_matrix"], [name]) for name in outputs]
    graph = helper.make_graph(
        nodes,
        "toy",
        [helper.make_tensor_value_info(n, TensorProto.FLOAT, shape) for n, shape in inputs.items()],
        [helper.make_tensor_value_info(n, TensorProto.FLOAT, None) for n in outputs],
        [numpy_helper.from_array(np.float32(m), f"{n}_matrix") for n, m in outputs.items()],
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)


def contract(kind, terms, **changes):
    """Its gains are stiff enough to stand with no balancing."""
    tracker = kind == "tracker"
    limits = {"velocity_limits": {"vx": [-0.5, 1], "vy": [0, 0], "yaw_rate": [-1, 1]}}
    offset = "reference" if tracker else robot.STAND_POSE.tolist()
    return {
        "format": "bfm-policy-contract",
        "format_version": 1,
        "name": f"toy {kind}",
        "licence": "CC0",
        "kind": kind,
        "prompts": ["motion"] if tracker else ["velocity"],
        **({} if tracker else limits),
        "control_rate": 50,
        "mode_machines": [5],
        "joint_order": "unitree",
        "kp": {"all": 40, "hip": 200, "knee": 300, "ankle": 250, "waist": 200},
        "kd": {"all": 1.5, "hip": 5, "knee": 6, "ankle": 5, "waist": 5},
        "inputs": {"obs": terms},
        "action": {
            "output": "y",
            "clip": 2,
            "scale": 0.5,
            "offset": offset,
            "clip_to_range": False,
        },
        **changes,
    }


def passive_policy(kind):
    """A graph and its contract. The robot holds its reference or its stand, and stays alive."""
    terms = [{"term": "gyro", "scale": 1}]
    terms += [{"term": "command_vx", "scale": 1}] if kind == "velocity" else []
    width = len(terms) + 2
    return linear_graph({"obs": [1, width]}, {"y": np.full((width, 29), 1e-3)}), contract(
        kind, terms
    )


def wrapped(folder, graph, content):
    write_bundle(folder / "bundle", graph.SerializeToString(), content, "")
    return Model.load(folder / "bundle")
