"""A bundle's manifest: everything that its weights assume. No field has a default."""

import hashlib
import json
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any, get_args, get_origin, get_type_hints

import numpy as np

from bfm_core import robot
from bfm_core.errors import InputError
from bfm_core.model.features import FEATURES
from bfm_core.model.observation import FRAME

FILE_NAME = "manifest.json"
FORMAT_VERSION = 1
ARCHITECTURE = "bfm-clocked-mlp"
_MAX_BYTES = 2**20
_MAX_STEPS = 100  # of history and of look-ahead


@dataclass(frozen=True)
class Manifest:
    format_version: int
    architecture: str
    name: str
    joint_names: list[str]
    control_rate: float  # Hz
    kp: list[float]
    kd: list[float]
    mode_machines: list[int]  # the G1 variants that the gains and limits fit
    observation_frame: dict[str, int]  # SI units; all scaling is inside the graphs
    history_lags: list[int]
    history_fading: float  # the newest frame's share of the running mean
    encoder_features: dict[str, int]
    latent_size: int
    latent_max_norm: float
    tracking_horizon: int  # frames averaged into each latent of a motion
    files: dict[str, str]  # name: SHA-256
    known_answers: dict[str, list[list[float]]]  # graph inputs and outputs, checked at load
    hash: str

    def computed_hash(self) -> str:
        """Identifies the behaviour: the weights, with the gains and the history they expect."""
        graphs = {name: digest for name, digest in self.files.items() if name.endswith(".onnx")}
        contract = [graphs, self.kp, self.kd, self.history_lags, self.history_fading]
        return hashlib.sha256(json.dumps(contract, sort_keys=True).encode()).hexdigest()

    def save(self, folder: Path) -> None:
        lines = [f"  {json.dumps(key)}: {json.dumps(value)}" for key, value in asdict(self).items()]
        (folder / FILE_NAME).write_text("{\n" + ",\n".join(lines) + "\n}\n")

    @classmethod
    def load(cls, folder: Path) -> "Manifest":
        path = folder / FILE_NAME
        content = _read_json(path)
        if content.get("format_version") != FORMAT_VERSION:
            raise InputError(
                f"{path} has format_version {content.get('format_version')!r}; this bfm reads "
                f"version {FORMAT_VERSION}. If the bundle is newer, update bfm"
            )
        types = get_type_hints(cls)
        for field in fields(cls):
            if field.name not in content:
                raise InputError(f"{path} lacks the field {field.name!r}")
            if not _has_type(content[field.name], types[field.name]):
                raise InputError(f"{path}: {field.name!r} must be a finite {types[field.name]}")
        if unknown := sorted(content.keys() - types.keys()):
            raise InputError(f"{path} has unknown fields: {', '.join(unknown)}")
        manifest = cls(**content)
        manifest._check_contract(path)
        return manifest

    def _check_contract(self, path: Path) -> None:
        supported = {
            "architecture": ARCHITECTURE,
            "joint_names": list(robot.JOINT_NAMES),
            "control_rate": robot.CONTROL_RATE,
            "observation_frame": FRAME.sizes,
            "encoder_features": FEATURES.sizes,
        }
        for name, value in supported.items():
            if json.dumps(getattr(self, name)) != json.dumps(value):
                raise InputError(f"{path}: {name!r} must be {value}")
        sound = {
            "kp": len(self.kp) == robot.NUM_JOINTS and min(self.kp) > 0,
            "kd": len(self.kd) == robot.NUM_JOINTS and min(self.kd) >= 0,
            "history_lags": self.history_lags
            and all(0 <= lag <= _MAX_STEPS for lag in self.history_lags),
            "history_fading": 0 < self.history_fading <= 1,
            "tracking_horizon": 1 <= self.tracking_horizon <= _MAX_STEPS,
            "latent_max_norm": self.latent_max_norm > 0,
        }
        for name, holds in sound.items():
            if not holds:
                raise InputError(f"{path}: {name!r} has the wrong length or is out of range")
        if self.hash != self.computed_hash():
            raise InputError(
                f"{path}: the gains, history or graphs are not the ones that were exported "
                "together. Restore the manifest, or export the bundle again"
            )


def _read_json(path: Path) -> dict[str, Any]:
    try:
        if path.stat().st_size > _MAX_BYTES:
            raise InputError(f"it is larger than {_MAX_BYTES} bytes")
        content = json.loads(path.read_bytes())
    except FileNotFoundError:
        raise InputError(f"{path.parent} is not a model bundle: it has no {FILE_NAME}") from None
    except (OSError, ValueError, RecursionError) as error:
        raise InputError(f"cannot read {path}: {error}") from error
    if not isinstance(content, dict):
        raise InputError(f"{path} must hold a JSON object")
    return content


def _has_type(value: Any, expected: Any) -> bool:
    container = get_origin(expected)
    if container is None:
        if expected is float:
            return type(value) in (int, float) and abs(value) < float(np.finfo(np.float32).max)
        return type(value) is expected
    if not isinstance(value, container):
        return False
    items = value.values() if isinstance(value, dict) else value
    return all(_has_type(item, get_args(expected)[-1]) for item in items)
