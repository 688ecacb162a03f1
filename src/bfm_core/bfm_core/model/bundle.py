"""Opens a model bundle, and refuses one that is not exactly what was exported."""

import hashlib
import io
import os
import sys
from pathlib import Path

import numpy as np
import onnxruntime

from bfm_core.arrays import Array
from bfm_core.errors import InputError
from bfm_core.model.manifest import Manifest

POLICY, ENCODER, PROMPTS, BANK = "policy.onnx", "encoder.onnx", "prompts.npz", "bank.npz"
SHIPPED_NAME = "g1"
_TOLERANCE = 1e-3


def shipped_folder() -> Path:
    """The bundle that comes with bfm: in the checkout, or wherever bfm_bringup is installed."""
    prefixes = [*filter(None, os.environ.get("AMENT_PREFIX_PATH", "").split(":")), sys.prefix]
    homes = [Path(__file__).resolve().parents[4]]
    homes += [Path(prefix) / "share" / "bfm_bringup" for prefix in prefixes]
    for home in homes:
        if (home / "models" / SHIPPED_NAME).is_dir():
            return home / "models" / SHIPPED_NAME
    raise InputError("the shipped model was not found: source the workspace, or name a bundle")


def open_graph(content: bytes) -> onnxruntime.InferenceSession:
    """One thread: the graphs are small, and spinning workers would starve the other nodes."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.inter_op_num_threads = 1
    return onnxruntime.InferenceSession(content, options, ["CPUExecutionProvider"])


class Bundle:
    """A verified bundle, read whole so that a later export cannot change it underfoot."""

    def __init__(self, folder: Path) -> None:
        if not folder.is_dir():
            raise InputError(f"there is no model bundle at {folder}: expected a folder")
        self.folder = folder
        self.manifest = Manifest.load(folder)
        self._contents = {name: self._read(name) for name in (POLICY, ENCODER, PROMPTS, BANK)}
        self.policy = self._checked_graph(POLICY)
        self.encoder = self._checked_graph(ENCODER)
        if self.encoder.get_outputs()[0].shape[-1] != self.manifest.latent_size:
            raise InputError(f"{folder}: the manifest's latent_size is not that of {ENCODER}")

    def arrays(self, name: str, *keys: str) -> list[Array]:
        """The named arrays of one of the bundle's npz files."""
        try:
            with np.load(io.BytesIO(self._contents[name]), allow_pickle=False) as archive:
                return [archive[key].astype(float) for key in keys]
        except (KeyError, OSError, ValueError) as error:
            raise InputError(f"cannot read {self.folder / name}: {error}") from error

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

    def _checked_graph(self, name: str) -> onnxruntime.InferenceSession:
        known = self.manifest.known_answers
        try:
            graph = open_graph(self._contents[name])
            inputs = {
                port.name: np.array(known[port.name], np.float32) for port in graph.get_inputs()
            }
            answers = zip(graph.get_outputs(), graph.run(None, inputs), strict=True)
            worst = np.max([np.abs(answer - known[port.name]).max() for port, answer in answers])
        except Exception as error:  # onnxruntime's errors share no narrower base
            raise InputError(
                f"cannot run {self.folder / name} on the manifest's known answers: {error!r}"
            ) from error
        if not worst <= _TOLERANCE:
            raise InputError(
                f"{self.folder / name} misses the manifest's known answers by {worst:.3g}: the "
                "bundle is damaged, or this onnxruntime computes wrongly"
            )
        return graph
