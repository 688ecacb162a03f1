"""Writes a bundle of any architecture, whole or not at all."""

import hashlib
import io
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike
from onnxruntime import InferenceSession

from bfm_core.errors import InputError
from bfm_core.model.bundle import SKILLS
from bfm_core.model.graphs import run_rows
from bfm_core.model.manifest import FILE_NAME, ContractManifest, Manifest, read_manifest
from bfm_core.model.model import Model
from bfm_core.writing import atomic_write

CARD = "README.md"


def pack(
    folder: Path, manifest: Manifest | ContractManifest, files: Mapping[str, bytes], card: str
) -> None:
    """Fills in the manifest's hashes. An old bundle is replaced only once the new one loads."""
    digests = {name: hashlib.sha256(files[name]).hexdigest() for name in sorted(files)}
    manifest = replace(manifest, files=digests)
    with atomic_write(folder, replace=True) as draft:
        _check_replaceable(folder.expanduser(), manifest.name)
        draft.mkdir()
        for name, content in {**files, CARD: card.encode()}.items():
            (draft / name).write_bytes(content)
        replace(manifest, hash=manifest.computed_hash()).save(draft)
        Model.load(draft)


def _check_replaceable(folder: Path, name: str) -> None:
    """It must be empty, or hold an earlier bundle of this name and nothing else."""
    present = {path.name for path in folder.iterdir()} if folder.is_dir() else set()
    if not present:
        return
    try:
        earlier = read_manifest(folder)
    except InputError:
        raise InputError(f"{folder} is not empty, and not a bundle: name a new folder") from None
    if earlier.name != name:
        raise InputError(
            f"{folder} holds the model {earlier.name}: remove it, or name a new folder"
        )
    if others := sorted(present - {*earlier.files, FILE_NAME, CARD, SKILLS}):
        raise InputError(f"replacing {folder} would delete {others[0]}: move that out of it")


def npz_bytes(**arrays: ArrayLike) -> bytes:
    buffer = io.BytesIO()
    np.savez_compressed(buffer, allow_pickle=False, **arrays)
    return buffer.getvalue()


def known_answers(
    graph: InferenceSession, inputs: Mapping[str, ArrayLike]
) -> dict[str, list[list[float]]]:
    """One row for each input, and what the graph makes of them, for every load to check."""
    rows = {name: np.ravel(values).astype(float).round(4) for name, values in inputs.items()}
    rows |= run_rows(graph, rows)
    if not all(np.isfinite(row).all() for row in rows.values()):
        raise InputError("the graph gives NaN or infinity for a standing robot: it is damaged")
    return {name: [row.astype(float).round(6).tolist()] for name, row in rows.items()}
