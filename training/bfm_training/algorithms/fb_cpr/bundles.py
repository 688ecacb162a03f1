"""Between behaviours and bundles: the one that a run starts from, and the one that it leaves."""

import copy
import math
from pathlib import Path

import numpy as np
import torch

from bfm_core import InputError, Model, robot
from bfm_core.arrays import Array
from bfm_core.model import bfm_zero, bundle
from bfm_core.model.features import state_features
from bfm_core.model.packing import npz_bytes
from bfm_training.algorithms.fb_cpr import graphs
from bfm_training.algorithms.fb_cpr.behaviour import FbModel
from bfm_training.algorithms.fb_cpr.clocked import ClockedFbModel
from bfm_training.algorithms.fb_cpr.config import FbConfig
from bfm_training.algorithms.fb_cpr.interfaces import (
    BFM_ZERO,
    BFM_ZERO_SCALE,
    CLOCKED,
    COMPACT,
    PolicyInterface,
)
from bfm_training.export import writer
from bfm_training.export.bank import collect_bank
from bfm_training.export.calibration import VELOCITY_LIMITS, gait_latents, velocity_grid
from bfm_training.export.card import model_card
from bfm_training.motion_lib.gaits import PHASES, strides
from bfm_training.motion_lib.library import MotionLibrary
from bfm_training.motion_lib.variety import plain_gaits, random_stances
from bfm_training.networks.graphs import check_inputs, graph_weights, load_networks, to_onnx

_INTERFACES = {"compact": COMPACT, "bfm-zero": BFM_ZERO}
_RUN_STATES = 16  # spread over a stride, or over as many frames of a motion
_LEAST_SHARE = 0.05  # of the runs, that make a bank


def first_behaviour(config: FbConfig) -> tuple[FbModel, PolicyInterface]:
    interface = _INTERFACES[config.inputs]
    if not config.start_from:
        return FbModel.untrained(interface.spaces, config.sizes), interface
    folder = Path(config.start_from)
    check_inputs(model := Model.load(folder), None, "fb-cpr")
    files = [name for name in model.manifest.files if name.endswith(".onnx")]
    weights = {
        name.removeprefix(graphs.PREFIX): weight
        for file in files
        for name, weight in graph_weights(folder / file).items()
        if name.startswith(graphs.PREFIX)
    }
    if not weights:
        return ClockedFbModel(*load_networks(folder)), CLOCKED
    behaviour = FbModel.untrained(interface.spaces, config.sizes)
    try:
        behaviour.load_state_dict(weights)
    except RuntimeError:
        raise InputError(
            f"the networks in {folder} have other inputs or sizes than these settings: pass the "
            "--preset or the --config that it was trained with"
        ) from None
    return behaviour, interface


def write(folder: Path, behaviour: FbModel, motions: MotionLibrary, config: FbConfig) -> None:
    """Fills an empty folder."""
    behaviour, card = (
        copy.deepcopy(behaviour).cpu(),
        model_card("fb-cpr", config.motions, config.start_from),
    )
    if isinstance(behaviour, ClockedFbModel):
        start, networks = Model.load(config.start_from), (behaviour.actor, behaviour.encoder)
        files = writer.prompts_and_bank(start)  # they depend on the encoder, which is the same
        writer.seal(folder, files, *networks, card, config.task.robots, ancestor=start.latent_space)
    elif config.inputs == "compact":
        _write_compact(folder, behaviour, _bank(motions, config), config, card)
    else:
        _write_bfm_zero(folder, behaviour, _bank(motions, config), config, card)


def _bank(motions: MotionLibrary, config: FbConfig) -> tuple[Array, Array]:
    """Runs of states, (R, 16, 36) and (R, 16, 35): of the motions, of gaits and of stances."""
    rng, quarter = np.random.default_rng(config.seed), config.bank_runs // 4 + 1
    every = PHASES // _RUN_STATES
    first = rng.integers(len(motions.last), size=(2 * quarter, 1))
    frames = np.minimum(first + np.arange(0, PHASES, every), motions.last.cpu().numpy()[first])
    gait_qpos, gait_qvel = (part[:, ::every] for part in strides(plain_gaits(quarter, rng)))
    stances = np.array([robot.stand_qpos(), *random_stances(quarter, rng)])
    held = np.repeat(stances[:, None], _RUN_STATES, axis=1)
    still = np.zeros((*held.shape[:2], robot.QVEL_SIZE))
    qpos = np.concatenate([motions.qpos.cpu().numpy()[frames], gait_qpos, held])
    qpos[..., :2] = 0.0
    return qpos, np.concatenate([motions.qvel.cpu().numpy()[frames], gait_qvel, still])


def _write_compact(
    folder: Path, behaviour: FbModel, references: tuple[Array, Array], config: FbConfig, card: str
) -> None:
    """Rewards are inferred over its own states, unless it falls in nearly all its runs."""
    print("Collecting the state bank...", flush=True)
    actor, encoder = graphs.CompactPolicyGraph(behaviour), graphs.EncoderGraph(behaviour)
    rng, robot_spec = np.random.default_rng(config.seed), config.task.robot
    stances = np.array([robot.stand_qpos(), *random_stances(config.bank_runs, rng)])
    poses = state_features(stances, np.zeros((len(stances), robot.QVEL_SIZE)))
    grid = velocity_grid()[::2, ::2, ::2]
    walks = gait_latents(encoder.encode, grid.reshape(-1, 3)).reshape(*grid.shape[:3], -1)
    bank = collect_bank(
        actor, encoder.encode, robot_spec, poses, config.bank_runs, rng, is_symmetric=False
    )
    if len(bank["prompts"]) <= _LEAST_SHARE * config.bank_runs:
        qpos, qvel = (np.concatenate(part).astype(np.float16) for part in references)
        bank = {"qpos": qpos, "qvel": qvel, "run": np.arange(len(qpos)) // _RUN_STATES}
    stand = encoder.encode(poses[:1])[0]
    prompts = npz_bytes(stand=stand, velocity_limits=VELOCITY_LIMITS, velocity_latents=walks)
    files = {bundle.PROMPTS: prompts, bundle.BANK: npz_bytes(**bank)}
    writer.seal(
        folder,
        files,
        actor,
        encoder,
        card,
        config.task.robots,
        horizon=config.learning.window,
        longest_latent=2 * math.sqrt(behaviour.latent_size),
    )


def _write_bfm_zero(
    folder: Path, behaviour: FbModel, bank: tuple[Array, Array], config: FbConfig, card: str
) -> None:
    spaces = behaviour.spaces
    inputs = {"inputs": torch.zeros(1, spaces.observation + behaviour.latent_size)}
    features = {"features": torch.zeros(1, spaces.features)}
    bfm_zero.write_bundle(
        folder,
        to_onnx(graphs.BfmZeroActorGraph(behaviour), inputs, ["action"]),
        to_onnx(graphs.EncoderGraph(behaviour), features, ["z"]),
        bfm_zero.Conventions(
            default_pose=robot.STAND_POSE,
            action_scale=BFM_ZERO_SCALE,
            kp=robot.KP,
            kd=robot.KD,
            mode_machines=[config.task.robot.mode_machine],
            history_lag=1,
            clip_to_range=False,
            released_references=False,
            tracking_weights=[1.0] * config.learning.window,
        ),
        name="bfm-g1",
        licence="That of the motions that it learned from",
        card=card,
        bank=(np.concatenate(bank[0]), np.concatenate(bank[1])),
    )
