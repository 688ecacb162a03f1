"""A bundle's manifest: everything that its weights assume. No field has a default."""

import hashlib
import json
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, get_args, get_origin, get_type_hints

import numpy as np

from bfm_core import robot
from bfm_core.errors import InputError, UnsupportedPromptError
from bfm_core.model.contract import PROMPT_KINDS, Contract
from bfm_core.model.features import FEATURES
from bfm_core.model.observation import FRAME

FILE_NAME = "manifest.json"
FORMAT_VERSION, CONTRACT_FORMAT_VERSION = 1, 2
ARCHITECTURE = "bfm-clocked-mlp"
_MAX_BYTES = 2**22
_MAX_STEPS = 100  # of history and of look-ahead
_ABILITIES = {
    "motion": "follow a motion",
    "goal": "hold a pose",
    "velocity": "walk or turn on command",
    "reward": "pursue a reward",
}


@dataclass(frozen=True)
class _Common:
    format_version: int
    architecture: str
    files: dict[str, str]  # name: SHA-256
    known_answers: dict[str, list[list[float]]]  # graph inputs and outputs, checked at load
    hash: str

    def computed_hash(self) -> str:
        """Identifies the behaviour: the weights, with the gains and the history they expect."""
        graphs = {name: digest for name, digest in self.files.items() if name.endswith(".onnx")}
        hashed = json.dumps([graphs, *self._assumptions()], sort_keys=True)
        return hashlib.sha256(hashed.encode()).hexdigest()

    def save(self, folder: Path) -> None:
        lines = [f"  {json.dumps(key)}: {json.dumps(value)}" for key, value in asdict(self).items()]
        (folder / FILE_NAME).write_text("{\n" + ",\n".join(lines) + "\n}\n")

    def _assumptions(self) -> list[Any]:
        raise NotImplementedError


@dataclass(frozen=True)
class Manifest(_Common):
    """Version 1, for the architecture of the shipped model."""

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

    @property
    def prompts(self) -> tuple[str, ...]:
        return PROMPT_KINDS

    def require(self, prompt: str) -> None:
        """This architecture takes every kind of prompt."""

    def _assumptions(self) -> list[Any]:
        return [self.kp, self.kd, self.history_lags, self.history_fading]

    def check(self) -> None:
        supported = {
            "architecture": ARCHITECTURE,
            "joint_names": list(robot.JOINT_NAMES),
            "control_rate": robot.CONTROL_RATE,
            "observation_frame": FRAME.sizes,
            "encoder_features": FEATURES.sizes,
        }
        for name, value in supported.items():
            if json.dumps(getattr(self, name)) != json.dumps(value):
                raise InputError(f"{name!r} must be {value}")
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
                raise InputError(f"{name!r} has the wrong length or is out of range")


@dataclass(frozen=True)
class ContractManifest(_Common):
    """Version 2, for a policy with a contract. The architecture is the contract's kind."""

    contract: dict
    encoder: dict  # how a backward encoder is shown a motion; empty if there is none

    @cached_property
    def policy(self) -> Contract:
        return Contract(self.contract)

    @property
    def name(self) -> str:
        return self.policy.name

    @property
    def mode_machines(self) -> list[int]:
        return self.policy.mode_machines

    @property
    def prompts(self) -> tuple[str, ...]:
        return self.policy.prompts

    def require(self, prompt: str) -> None:
        if prompt not in self.prompts:
            raise UnsupportedPromptError(
                f"the model {self.name} cannot {_ABILITIES[prompt]}: it lacks {prompt} prompts, "
                f"and takes only {' and '.join(self.prompts)} prompts. Use another model for this"
            )

    def _assumptions(self) -> list[Any]:
        labels = ("name", "licence", "prompts", "mode_machines")
        behaviour = {key: value for key, value in self.contract.items() if key not in labels}
        return json.loads(json.dumps([behaviour, self.encoder]), parse_int=float)  # 1 is 1.0

    def check(self) -> None:
        if self.architecture != self.policy.kind:
            raise InputError(f"'architecture' must be the contract's kind, {self.policy.kind}")


_VERSIONS: dict[int, type[Manifest | ContractManifest]] = {
    FORMAT_VERSION: Manifest,
    CONTRACT_FORMAT_VERSION: ContractManifest,
}


def read_manifest(folder: Path) -> Manifest | ContractManifest:
    path = folder / FILE_NAME
    content = read_json(path)
    version = content.get("format_version")
    if type(version) is not int or version not in _VERSIONS:
        raise InputError(
            f"{path} has format_version {version!r}; this bfm reads versions up to "
            f"{max(_VERSIONS)}. If the bundle is newer, update bfm"
        )
    types = get_type_hints(_VERSIONS[version])
    for name, expected in types.items():
        if name not in content:
            raise InputError(f"{path} lacks the field {name!r}")
        if not _has_type(content[name], expected):
            raise InputError(f"{path}: {name!r} must be a finite {expected}")
    if unknown := sorted(content.keys() - types.keys()):
        raise InputError(f"{path} has unknown fields: {', '.join(unknown)}")
    manifest = _VERSIONS[version](**content)
    try:
        manifest.check()
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    if manifest.hash != manifest.computed_hash():
        raise InputError(
            f"{path}: the gains, history or graphs are not the ones that were exported "
            "together. Restore the manifest, or export the bundle again"
        )
    return manifest


def read_json(path: Path) -> dict[str, Any]:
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
