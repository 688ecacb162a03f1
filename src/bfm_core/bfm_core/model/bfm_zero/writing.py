"""Makes a bundle of BFM-Zero's architecture from its two graphs."""

from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np

from bfm_core import robot, rotations
from bfm_core.arrays import Array
from bfm_core.model.bfm_zero.conventions import Conventions
from bfm_core.model.bfm_zero.encoder import BackwardEncoder, project
from bfm_core.model.bfm_zero.features import robot_features
from bfm_core.model.bundle import BANK, ENCODER, POLICY, PROMPTS, Bundle, shipped_folder
from bfm_core.model.contract import Contract
from bfm_core.model.graphs import open_graph
from bfm_core.model.packing import known_answers, npz_bytes, pack
from bfm_core.model.wrapping import manifest_for
from bfm_core.rewards.inference import successor_weights
from bfm_core.rewards.measures import measure
from bfm_core.rewards.reward import ramp
from bfm_core.rewards.terms import move, upright

VELOCITY_LIMITS = np.array([[-0.6, 1.2], [-0.4, 0.4], [-1.5, 1.5]])  # m/s, m/s, rad/s
_GRID = (7, 5, 5)
_WALKING_HEIGHT = 0.68  # m of the pelvis, or more


def write_bundle(
    folder: Path,
    actor: bytes,
    encoder: bytes,
    conventions: Conventions,
    *,
    name: str,
    licence: str,
    card: str,
    bank: tuple[Array, Array] | None = None,
) -> None:
    """Each graph has one input and one output, and normalises its input itself.

    Rewards and velocities are inferred over `bank`, states (N, 36) and (N, 35); by default, over
    those of the shipped model.
    """
    qpos, qvel = bank or Bundle(shipped_folder()).arrays(BANK, "qpos", "qvel")
    qpos = np.hstack([np.zeros((len(qpos), 2)), qpos[:, 2:]])
    qpos[:, 3:7] = rotations.normalize(qpos[:, 3:7])
    graph = open_graph(encoder)
    backward = BackwardEncoder(graph, conventions.encoder(), conventions.default_pose)
    stand = backward.goal(robot.stand_qpos())
    contract = Contract(conventions.contract(name, licence, _ports(actor), len(stand)))

    manifest = manifest_for(contract, actor, stand)
    features = robot_features(qpos[:1], qvel[:1], conventions.default_pose)
    answers = known_answers(graph, {graph.get_inputs()[0].name: features})
    answers = {f"{ENCODER}:{port}": rows for port, rows in answers.items()}
    manifest = replace(
        manifest, known_answers=manifest.known_answers | answers, encoder=conventions.encoder()
    )
    grid = _velocity_latents(backward, qpos, qvel, stand).astype(np.float32)
    files = {
        POLICY: actor,
        ENCODER: encoder,
        PROMPTS: npz_bytes(stand=stand, velocity_limits=VELOCITY_LIMITS, velocity_latents=grid),
        BANK: npz_bytes(
            qpos=qpos.astype(np.float16), qvel=qvel.astype(np.float16), run=np.arange(len(qpos))
        ),
    }
    pack(folder, manifest, files, card)


def _ports(graph: bytes) -> tuple[str, str]:
    session = open_graph(graph)
    return session.get_inputs()[0].name, session.get_outputs()[0].name


def _velocity_latents(backward: BackwardEncoder, qpos: Array, qvel: Array, stand: Array) -> Array:
    """For each velocity of an even grid, the latent of the reward for walking upright at it."""
    qpos = np.vstack([qpos, robot.mirror_qpos(qpos)])
    qvel = np.vstack([qvel, robot.mirror_qvel(qvel)])
    states, latents = measure(qpos, qvel), backward.of_robot(qpos, qvel)
    erect = upright().score(states) * ramp(states.height, _WALKING_HEIGHT, np.inf, 0.2)
    grid = []
    for velocity in product(*map(np.linspace, *VELOCITY_LIMITS.T, _GRID)):
        rewards = np.maximum(erect * move(*velocity).score(states), 1e-12)
        at_rest = np.allclose(velocity, 0)
        grid.append(stand if at_rest else successor_weights(rewards).astype(np.float32) @ latents)
    return project(np.array(grid)).reshape(*_GRID, -1)
