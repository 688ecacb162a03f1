"""Opens a model bundle, and refuses one that is not exactly what was exported."""

import hashlib
import io
from pathlib import Path

import numpy as np
from onnxruntime import InferenceSession

from bfm_core.arrays import Array
from bfm_core.errors import InputError
from bfm_core.folders import share_folder
from bfm_core.model.graphs import open_graph, run_rows
from bfm_core.model.manifest import ARCHITECTURE, read_manifest

POLICY, ENCODER, PROMPTS, BANK = "policy.onnx", "encoder.onnx", "prompts.npz", "bank.npz"
SKILLS = "skills.npz"  # the planner's; it can be made again, so the manifest leaves it out
SHIPPED_NAME = "g1"
_WITH_ENCODER = (ARCHITECTURE, "bfm-zero")
TOLERANCE = 1e-3


def shipped_folder() -> Path:
    """The bundle that comes with bfm."""
    return share_folder() / "models" / SHIPPED_NAME


def bundle_folder(folder: str | Path | None) -> Path:
    """The folder that a user named, or else the shipped bundle's."""
    path = shipped_folder() if folder is None else Path(folder).expanduser()
    if not path.is_dir():
        raise InputError(f"there is no model bundle at {path}: expected a folder")
    return path


class Bundle:
    """A verified bundle, read whole so that a later export cannot change it underfoot."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.manifest = read_manifest(folder)
        self.policy = self._checked_graph(POLICY)
        if self.manifest.architecture in _WITH_ENCODER:
            self.encoder = self._checked_graph(ENCODER)
            self._contents = {name: self._read(name) for name in (PROMPTS, BANK)}

    def arrays(self, name: str, *keys: str) -> list[Array]:
        """The named arrays of one of the bundle's npz files."""
        try:
            with np.load(io.BytesIO(self._contents[name]), allow_pickle=False) as archive:
                return [archive[key].astype(float) for key in keys]
        except (KeyError, OSError, ValueError) as error:
            raise InputError(f"cannot read {self.folder / name}: {error}") from error

    def holds(self, name: str, key: str) -> bool:
        """Whether an npz file has an array that is optional."""
        with np.load(io.BytesIO(self._contents[name]), allow_pickle=False) as archive:
            return key in archive

    def _read(self, name: str) -> bytes:
        path = self.folder / name
        try:
            content = path.read_bytes()
        except OSError as error:
            raise InputError(f"the bundle is damaged: {path}: {error.strerror}") from error
        if hashlib.sha256(content).hexdigest() != self.manifest.files.get(name):
            raise InputError(
                f"the bundle is damaged: {path} does not match its hash in the manifest. "
                "Copy or export the bundle again"
            )
        return content

    def _checked_graph(self, name: str) -> InferenceSession:
        content, answers = self._read(name), self.manifest.known_answers
        # Where both graphs might have a port of one name, its key starts with the file's.
        known = answers | {
            key.removeprefix(f"{name}:"): answers[key] for key in answers if key.startswith(name)
        }
        try:
            graph = open_graph(content)
            inputs = [port.name for port in graph.get_inputs()]
            misses = [
                np.abs(answer - known[output][case]).max()
                for case in range(len(known[inputs[0]]))
                for output, answer in run_rows(graph, {n: known[n][case] for n in inputs}).items()
            ]
            worst = np.max(misses)
        except Exception as error:  # onnxruntime's errors share no narrower base
            raise InputError(
                f"cannot run {self.folder / name} on the manifest's known answers: {error!r}"
            ) from error
        if not worst <= TOLERANCE:
            raise InputError(
                f"{self.folder / name} misses the manifest's known answers by {worst:.3g}: the "
                "bundle is damaged, or this onnxruntime computes wrongly"
            )
        return graph
