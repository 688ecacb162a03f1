"""Writes the inpainting part of a bundle."""

from pathlib import Path

import numpy as np
import torch

from bfm_core.arrays import Array
from bfm_core.generative.inpainting import contract
from bfm_core.generative.inpainting.points import BODIES, LEFT_FOOT, TWINS, body_points
from bfm_core.generative.inpainting.workspace import CELL
from bfm_core.generative.parts import write_part
from bfm_training.algorithms.cvae.network import CODE, InpaintingVae
from bfm_training.algorithms.frozen import FrozenModel
from bfm_training.generative.vocabulary import VOCABULARY
from bfm_training.motion_lib.library import MotionLibrary
from bfm_training.motion_lib.partial_goals import GoalSource
from bfm_training.networks.graphs import to_onnx

_SAMPLED_FRAMES = 200_000
_HIGHEST_FOOT = 0.35  # m


def write_inpainting(
    folder: Path, base: FrozenModel, network: InpaintingVae, references: MotionLibrary
) -> None:
    stand = torch.tensor(base.model.stand[None]).float()
    inputs = {
        "senses": network.proprio_mean[None],
        "goal": torch.full((1, contract.GOAL.size), 0.5),
        "text": torch.zeros(1, len(VOCABULARY)),
        "last": stand,
        "before": stand.clone(),
        "noise": torch.ones(1, len(CODE)),
    }
    graph = to_onnx(network, inputs, ["z"]), {name: each.numpy() for name, each in inputs.items()}
    trained = np.array(VOCABULARY.labels)[references.columns["labels"].any(dim=0).cpu().numpy()]
    settings = contract.assumptions() | {"vocabulary": VOCABULARY.only(trained).to_json()}
    arrays = _workspaces(references)
    arrays |= {
        "feature_mean": base.encoder.mean.numpy(),
        "feature_scale": base.encoder.scale.numpy(),
    }
    graphs = {contract.GRAPH: graph}
    write_part(folder / contract.PART, base.model.latent_space, settings, graphs, arrays)


def _workspaces(references: MotionLibrary) -> dict[str, Array]:
    """The cells that each point has been in: on planted feet, or in a foot's slow lift."""
    some = slice(None, None, 1 + len(references) // _SAMPLED_FRAMES)
    qpos, kinds = references.qpos[some].cpu().numpy(), references.kind[some].cpu().numpy()
    points = np.concatenate([body_points(rows) for rows in np.array_split(qpos, 64) if len(rows)])
    points = np.concatenate([points, points[:, TWINS] * [1, -1, 1]])
    planted = np.tile(np.isin(kinds, [GoalSource.MIME, GoalSource.REACH]), 2)
    lifts = np.tile(kinds == GoalSource.FOOT_LIFT, 2) & (
        points[:, LEFT_FOOT:, 2] < _HIGHEST_FOOT
    ).all(1)
    cells = {}
    for body, name in enumerate(BODIES):
        visited = points[planted if body < LEFT_FOOT else lifts, body]
        cells[name] = np.unique(np.round(visited / CELL), axis=0).astype(np.int8)
    return cells
