"""A bundle's manifest: everything that its weights assume."""

import hashlib
import json
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from bfm_core import robot
from bfm_core.errors import InputError, UnsupportedPromptError, about
from bfm_core.model.contract import PROMPT_KINDS, Contract
from bfm_core.model.features import FEATURES
from bfm_core.model.observation import CLOCK_SIZE, FRAME, further_inputs
from bfm_core.robot import RobotSpec
from bfm_core.validation import validated

FILE_NAME = "manifest.json"
FORMAT_VERSION, CONTRACT_FORMAT_VERSION = 1, 2
ARCHITECTURE = "bfm-clocked-mlp"
_MAX_BYTES = 2**22
_MAX_STEPS = 100  # of history and of look-ahead
Number = Annotated[float, Field(allow_inf_nan=False, gt=-3.4e38, lt=3.4e38)]  # fits a float32
_PER_JOINT = Field(min_length=robot.NUM_JOINTS, max_length=robot.NUM_JOINTS)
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
    known_answers: dict[str, list[list[Number]]]  # graph inputs and outputs, checked at load
    hash: str
    robots: list[RobotSpec] = field(default_factory=list, kw_only=True)  # that it was trained on
    ancestor: str = field(default="", kw_only=True)  # the hash of the first model with its encoder

    @property
    def inputs(self) -> dict[str, int]:
        """The widths of the policy's further inputs."""
        return {}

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
    kp: Annotated[list[Annotated[Number, Field(gt=0)]], _PER_JOINT]
    kd: Annotated[list[Annotated[Number, Field(ge=0)]], _PER_JOINT]
    mode_machines: list[Annotated[int, Field(ge=0, le=255)]]  # the types that it may drive
    observation_frame: dict[str, int]  # SI units; all scaling is inside the graphs
    history_lags: Annotated[list[Annotated[int, Field(ge=0, le=_MAX_STEPS)]], Field(min_length=1)]
    history_fading: Annotated[float, Field(gt=0, le=1)]  # the newest frame's share of the mean
    encoder_features: dict[str, int]
    latent_size: int
    latent_max_norm: Annotated[Number, Field(gt=0)]
    tracking_horizon: Annotated[int, Field(ge=1, le=_MAX_STEPS)]  # frames in a motion's latent

    @property
    def prompts(self) -> tuple[str, ...]:
        return PROMPT_KINDS

    @property
    def inputs(self) -> dict[str, int]:
        return further_inputs(self.observation_frame)

    def require(self, prompt: str) -> None:
        """This architecture takes every kind of prompt."""

    def _assumptions(self) -> list[Any]:
        return [self.kp, self.kd, self.history_lags, self.history_fading, *self.inputs.items()]

    def check(self) -> None:
        supported = {
            "architecture": ARCHITECTURE,
            "joint_names": list(robot.JOINT_NAMES),
            "control_rate": robot.CONTROL_RATE,
            "observation_frame": FRAME.sizes | self.inputs,
            "encoder_features": FEATURES.sizes,
        }
        for name, value in supported.items():
            if json.dumps(getattr(self, name)) != json.dumps(value):
                raise InputError(f"{name!r} must be {value}")
        widths = self.inputs.values()
        width = (len(self.history_lags) + 1) * FRAME.size + CLOCK_SIZE + sum(widths)
        rows = self.known_answers.get("observation", [])
        if min(widths, default=1) < 1 or any(len(row) != width for row in rows):
            raise InputError("'observation_frame' and 'history_lags' do not fit the known answers")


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
    with about(path):
        manifest = validated(_VERSIONS[version], content)
        # The hash is of the numbers as they were written, and 1 is not 1.0 to it.
        content["robots"] = manifest.robots
        manifest = replace(manifest, **content)
        manifest.check()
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
