"""Validated skills in an npz file, each under the fingerprint of its model and its source."""

import json
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from bfm_core.model.packing import npz_bytes
from bfm_core.writing import write_file
from bfm_planner.skills.compiled_skill import CompiledSkill

FORMAT_VERSION = 1
_STEPS = 256.0  # to a unit of a stored latent
_DAMAGE = (OSError, EOFError, ValueError, LookupError, TypeError, zipfile.BadZipFile, zlib.error)


@dataclass(frozen=True)
class Entry:
    """`failure` is empty if it passed validation. `error` is the mean joint error, rad."""

    compiled: CompiledSkill
    failure: str
    error: float | None


def as_stored(compiled: CompiledSkill) -> CompiledSkill:
    """Rounded as the file will round it, so that what is validated is what is played."""
    return CompiledSkill(
        np.round(compiled.latents * _STEPS) / _STEPS, compiled.blend, compiled.loop
    )


def write_entries(path: Path, entries: dict[str, Entry]) -> None:
    facts = {
        key: [entry.compiled.blend, entry.compiled.loop, entry.failure, entry.error]
        for key, entry in entries.items()
    }
    # Differences in time are small numbers, which compress well.
    arrays: dict = {
        key: np.diff(np.round(entry.compiled.latents * _STEPS), axis=0, prepend=0)
        .astype(np.int16)
        .T
        for key, entry in entries.items()
    }
    content = npz_bytes(format_version=FORMAT_VERSION, facts=json.dumps(facts), **arrays)
    write_file(path, content, replace=True)


def read_entries(path: Path) -> dict[str, Entry]:
    """Nothing, from a file that is missing, damaged or of another version: it can be made again."""
    try:
        with np.load(path, allow_pickle=False) as archive:
            if archive["format_version"] != FORMAT_VERSION:
                return {}
            return {
                key: Entry(
                    CompiledSkill(
                        np.cumsum(archive[key].T, axis=0) / _STEPS, blend, loop and tuple(loop)
                    ),
                    failure,
                    error,
                )
                for key, (blend, loop, failure, error) in json.loads(str(archive["facts"])).items()
            }
    except _DAMAGE:
        return {}
