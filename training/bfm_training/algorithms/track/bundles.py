"""From a tracker to a bundle that the controller loads."""

from pathlib import Path

import torch

from bfm_core import robot
from bfm_core.model import contract, wrapping
from bfm_core.model.features import FEATURES
from bfm_core.model.observation import FRAME
from bfm_training.networks.graphs import to_onnx
from bfm_training.networks.tracker import Tracker
from bfm_training.teachers import NAME


def write_tracker(
    folder: Path, tracker: Tracker, card: str, robot_spec: robot.RobotSpec = robot.G1
) -> None:
    inputs = {
        "senses": torch.zeros(1, FRAME.size),
        "reference": torch.zeros(1, FEATURES.size * len(tracker.ahead)),
    }
    terms = {
        "format": contract.FORMAT,
        "format_version": contract.FORMAT_VERSION,
        "name": NAME,
        "licence": "That of the motions that it was trained on",
        "kind": "tracker",
        "prompts": ["motion"],
        "control_rate": robot.CONTROL_RATE,
        "mode_machines": [robot_spec.mode_machine],
        "joint_order": "unitree",
        "kp": robot.KP.round(4).tolist(),
        "kd": robot.KD.round(4).tolist(),
        "inputs": {
            "senses": [_unscaled(name) for name in FRAME.sizes],
            "reference": [_unscaled("reference_features") | {"ahead": list(tracker.ahead)}],
        },
        "action": {
            "output": "targets",
            "clip": "none",
            "scale": 1,
            "offset": 0,
            "clip_to_range": False,
        },
    }
    wrapping.write_bundle(folder, to_onnx(tracker, inputs, ["targets"]), terms, card, [robot_spec])


def _unscaled(term: str) -> dict[str, object]:
    offset = {"minus": 0} if term in ("joint_angles", "previous_targets") else {}
    return {"term": term, "scale": 1, **offset}
