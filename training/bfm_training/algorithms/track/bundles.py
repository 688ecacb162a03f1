"""From a tracker to a bundle that the controller loads, and back."""

from pathlib import Path

import torch

from bfm_core import InputError, robot
from bfm_core.model import bundle, contract, wrapping
from bfm_core.model.features import FEATURES
from bfm_core.model.observation import FRAME
from bfm_training.algorithms.track.networks import Tracker
from bfm_training.export.graphs import graph_weights, to_onnx
from bfm_training.export.writer import MODE_MACHINES
from bfm_training.teachers import NAME, TrackerTeacher


def write_tracker(folder: Path, tracker: Tracker, card: str) -> None:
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
        "mode_machines": MODE_MACHINES,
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
    wrapping.write_bundle(folder, to_onnx(tracker, inputs, ["targets"]), terms, card)


def load_tracker(folder: Path) -> Tracker:
    ahead = TrackerTeacher(folder).ahead  # refuses a damaged bundle, or one of another kind
    weights = graph_weights(folder / bundle.POLICY)
    try:
        layers = range(sum(name.startswith("net.experts.0.odd.") for name in weights))
        widths = [2 * len(weights[f"net.experts.0.odd.{layer}.weight"]) for layer in layers]
        experts = sum(name.startswith("net.experts.") and ".odd.0." in name for name in weights)
        tracker = Tracker(widths, experts, ahead)
        tracker.load_state_dict({name: weights[name] for name in tracker.state_dict()})
    except (KeyError, IndexError, RuntimeError) as error:
        raise InputError(f"{folder} lacks weights that training needs: {error}") from error
    return tracker


def _unscaled(term: str) -> dict[str, object]:
    offset = {"minus": 0} if term in ("joint_angles", "previous_targets") else {}
    return {"term": term, "scale": 1, **offset}
