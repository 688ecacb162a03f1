"""Makes a bundle of a tracker or a velocity policy, from its graph and its contract."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from bfm_core import robot
from bfm_core.arrays import Array
from bfm_core.errors import InputError
from bfm_core.model.bundle import POLICY
from bfm_core.model.contract import Actor, ActorMemory, Contract
from bfm_core.model.graphs import open_graph
from bfm_core.model.manifest import CONTRACT_FORMAT_VERSION, ContractManifest
from bfm_core.model.packing import known_answers, pack


def write_bundle(
    folder: Path,
    graph: bytes,
    contract: dict[str, Any],
    card: str,
    robots: Sequence[robot.RobotSpec] = (),
) -> None:
    """`contract` is as a contract file holds it, and `card` is the model card in Markdown."""
    checked = Contract(contract)
    if checked.kind == "tracker":
        z = checked.reference_layout.of_states(robot.stand_qpos(), np.zeros(robot.QVEL_SIZE))
    elif checked.kind == "velocity":
        z = checked.velocity_limits[:, 1] / 2
    else:
        raise InputError(f"a {checked.kind} policy needs its encoder: use `bfm import bfm-zero`")
    manifest = replace(manifest_for(checked, graph, z), robots=list(robots))
    pack(folder, manifest, {POLICY: graph}, card)


def manifest_for(contract: Contract, graph: bytes, z: Array) -> ContractManifest:
    """A manifest to pack. Its known answer is the graph's, under `z`, for a swaying robot."""
    session = open_graph(graph)
    sway = np.random.default_rng(0).normal(0, 0.1, (3, robot.NUM_JOINTS))
    sensors = robot.stand_qpos()[3:7], sway[0, :3], robot.STAND_POSE + sway[1], sway[2]
    inputs, _ = Actor(contract, session).observe(sensors, z, ActorMemory())
    return ContractManifest(
        format_version=CONTRACT_FORMAT_VERSION,
        architecture=contract.kind,
        files={},
        known_answers=known_answers(session, inputs),
        hash="",
        contract=contract.content,
        encoder={},
    )
