"""Writes a model bundle: graphs, calibrated prompts, the state bank, a card and the manifest."""

import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from bfm_core import InputError, Model, robot
from bfm_core.arrays import Array
from bfm_core.model import bundle, manifest
from bfm_core.model.features import FEATURES, state_features
from bfm_core.model.observation import FRAME, History
from bfm_core.model.packing import npz_bytes, pack
from bfm_core.robot import RobotSpec
from bfm_core.simulation import read_sensors
from bfm_training.env.task import HISTORY_FADING
from bfm_training.export.bank import collect_bank
from bfm_training.export.calibration import VELOCITY_LIMITS, calibrate
from bfm_training.motion_lib.library import TRACKING_HORIZON
from bfm_training.networks.actor import ActorNetwork
from bfm_training.networks.encoder import EncoderNetwork
from bfm_training.networks.graphs import skipping_residuals, to_onnx

_LATENT_MAX_NORM = 45.0  # lying down is about 25, and a violent fall up to 40


def write_bundle(
    folder: Path,
    actor: ActorNetwork,
    encoder: EncoderNetwork,
    poses: Array,
    *,
    card: str,
    robots: Sequence[RobotSpec],
    calibration_runs: int,
    bank_runs: int,
    seed: int,
    start_from: str | None = None,
    is_unchanged: bool = False,
) -> None:
    """Fills an empty folder. `poses` are the features of still ones, the stand first.

    It keeps the parts of the bundle that it was trained on from, and its prompts and bank too
    if the policy `is_unchanged` without its further inputs.
    """
    actor.smooths = True
    rng, stand = np.random.default_rng(seed), encoder.encode(poses[:1])[0]
    start = _with_stand(start_from, stand)
    if start and is_unchanged:
        files = prompts_and_bank(start)
    else:
        print("Calibrating velocities and collecting the state bank...", flush=True)
        grid = calibrate(actor, encoder, robots[0], calibration_runs, rng)
        bank = collect_bank(actor, encoder.encode, robots[0], poses, bank_runs, rng)
        prompts = npz_bytes(stand=stand, velocity_limits=VELOCITY_LIMITS, velocity_latents=grid)
        files = {bundle.PROMPTS: prompts, bundle.BANK: npz_bytes(**bank)}
    seal(
        folder,
        files,
        actor,
        encoder,
        card,
        robots,
        ancestor=start.latent_space if start else "",
    )
    if start:
        keep_parts(start, folder)


def keep_parts(start: Model, folder: Path) -> None:
    for part in start.folder.glob(f"*/{manifest.FILE_NAME}"):
        shutil.copytree(part.parent, folder / part.parent.name)


def prompts_and_bank(model: Model) -> dict[str, bytes]:
    return {name: (model.folder / name).read_bytes() for name in (bundle.PROMPTS, bundle.BANK)}


def _with_stand(folder: str | None, stand: Array) -> Model | None:
    """The bundle, if it is still there and still has the encoder that gives this latent."""
    with suppress(InputError):
        if folder and np.allclose((model := Model.load(folder)).stand, stand, atol=1e-4):
            return model
    return None


@torch.no_grad()
def seal(
    folder: Path,
    files: dict[str, bytes],
    actor: Any,
    encoder: nn.Module,
    card: str,
    robots: Sequence[RobotSpec],
    *,
    ancestor: str = "",
    horizon: int = TRACKING_HORIZON,
    longest_latent: float = _LATENT_MAX_NORM,
) -> None:
    """Packs the graphs with the prompts and the bank. The known answers are torch's own."""
    rng, further = np.random.default_rng(0), getattr(actor, "further_sizes", {})
    qpos, lags = np.tile(robot.stand_qpos(), (2, 1)), actor.history_lags
    qpos[:, 7:] += rng.normal(0, 0.2, (2, robot.NUM_JOINTS))
    qvel = rng.normal(0, 0.5, (2, robot.QVEL_SIZE))
    features = torch.from_numpy(state_features(qpos, qvel))
    proprio = History(2, lags, HISTORY_FADING).observe(*read_sensors(qpos, qvel, 1.0, rng))
    observation = np.hstack([proprio, rng.normal(0, 0.1, (2, sum(further.values())))])
    inputs = {"observation": torch.from_numpy(observation).float(), "z": encoder(features)}
    targets, cadence = actor(*inputs.values())
    answers = {"features": features, **inputs, "targets": targets, "cadence": cadence}
    graphs = {
        bundle.POLICY: skipping_residuals(to_onnx(actor, inputs, ["targets", "cadence"]), further),
        bundle.ENCODER: to_onnx(encoder, {"features": features}, ["z"]),
    }
    contents = manifest.Manifest(
        format_version=manifest.FORMAT_VERSION,
        architecture=manifest.ARCHITECTURE,
        name="bfm-g1",
        joint_names=list(robot.JOINT_NAMES),
        control_rate=robot.CONTROL_RATE,
        kp=robot.KP.round(4).tolist(),
        kd=robot.KD.round(4).tolist(),
        mode_machines=[*dict.fromkeys(each.mode_machine for each in robots)],
        robots=list(robots),
        ancestor=ancestor,
        observation_frame=FRAME.sizes | further,
        history_lags=list(lags),
        history_fading=HISTORY_FADING,
        encoder_features=FEATURES.sizes,
        latent_size=inputs["z"].shape[1],
        latent_max_norm=longest_latent,
        tracking_horizon=horizon,
        known_answers={k: v.double().numpy().round(6).tolist() for k, v in answers.items()},
        files={},
        hash="",
    )
    pack(folder, contents, files | graphs, card)
