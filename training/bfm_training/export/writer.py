"""Writes a model bundle: graphs, calibrated prompts, the state bank, a card and the manifest."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import nn

from bfm_core import robot
from bfm_core.arrays import Array
from bfm_core.model import bundle, manifest
from bfm_core.model.features import FEATURES, state_features
from bfm_core.model.observation import FRAME, History
from bfm_core.model.packing import npz_bytes, pack
from bfm_core.robot import RobotSpec
from bfm_core.simulation import read_sensors
from bfm_training.env.task import HISTORY_FADING, HISTORY_LAGS
from bfm_training.export.bank import collect_bank
from bfm_training.export.calibration import VELOCITY_LIMITS, calibrate
from bfm_training.motion_lib.library import TRACKING_HORIZON
from bfm_training.networks.actor import ActorNetwork
from bfm_training.networks.encoder import EncoderNetwork
from bfm_training.networks.graphs import to_onnx

_LATENT_MAX_NORM = 45.0  # lying down is about 25, and a violent fall up to 40


def write_bundle(
    folder: Path,
    actor: ActorNetwork,
    encoder: EncoderNetwork,
    poses: Array,
    *,
    card: str,
    robot_spec: RobotSpec,
    calibration_runs: int,
    bank_runs: int,
    seed: int,
) -> None:
    """Fills an empty folder. `poses` are the features of still ones, the stand first."""
    rng = np.random.default_rng(seed)
    print("Calibrating velocities and collecting the state bank...", flush=True)
    stand = encoder.encode(poses[:1])[0]
    grid = calibrate(actor, encoder, robot_spec, calibration_runs, rng)
    files = {
        bundle.PROMPTS: npz_bytes(
            stand=stand, velocity_limits=VELOCITY_LIMITS, velocity_latents=grid
        ),
        bundle.BANK: npz_bytes(**collect_bank(actor, encoder, robot_spec, poses, bank_runs, rng)),
    }
    seal(folder, files, actor, encoder, card, robot_spec, further=actor.further_sizes)


@torch.no_grad()
def seal(
    folder: Path,
    files: dict[str, bytes],
    actor: nn.Module,
    encoder: nn.Module,
    card: str,
    robot_spec: RobotSpec,
    *,
    further: dict[str, int] | None = None,
    lags: Sequence[int] = HISTORY_LAGS,
    horizon: int = TRACKING_HORIZON,
    longest_latent: float = _LATENT_MAX_NORM,
) -> None:
    """Packs the graphs with the prompts and the bank. The known answers are torch's own."""
    rng, further = np.random.default_rng(0), further or {}
    qpos = np.tile(robot.stand_qpos(), (2, 1))
    qpos[:, 7:] += rng.normal(0, 0.2, (2, robot.NUM_JOINTS))
    qvel = rng.normal(0, 0.5, (2, robot.QVEL_SIZE))
    features = torch.from_numpy(state_features(qpos, qvel))
    proprio = History(2, lags, HISTORY_FADING).observe(*read_sensors(qpos, qvel, 1.0, rng))
    observation = np.hstack([proprio, rng.normal(0, 0.1, (2, sum(further.values())))])
    inputs = {"observation": torch.from_numpy(observation).float(), "z": encoder(features)}
    targets, cadence = actor(*inputs.values())
    answers = {"features": features, **inputs, "targets": targets, "cadence": cadence}
    graphs = {
        bundle.POLICY: to_onnx(actor, inputs, ["targets", "cadence"]),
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
        mode_machines=[robot_spec.mode_machine],
        robots=[robot_spec],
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
