"""Prompts in files. A latent has its meaning from an encoder, so a file names that."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bfm_core.arrays import Array, finite_array
from bfm_core.errors import InputError, about
from bfm_core.model import Model
from bfm_core.motion.files import read_text
from bfm_core.writing import write_file

FORMAT = "bfm-prompt"
FORMAT_VERSION = 1
MAX_BYTES = 64 * 2**20


@dataclass(frozen=True)
class SavedPrompt:
    """`latents` (T, D) has one row for every 20 ms; a single row is held."""

    latents: Array
    description: str


def save_prompt(
    path: str | Path,
    model: Model,
    latents: ArrayLike,
    description: str = "",
    replace: bool = False,
) -> None:
    """Writes one latent (D,) or a sequence (T, D) as JSON."""
    content = {
        "model_hash": model.hash,
        "latent_space": model.latent_space,
        "description": description,
        "latents": np.round(_checked_latents(latents, model), 6).tolist(),
    }
    write_document(path, FORMAT, FORMAT_VERSION, content, replace)


def write_document(
    path: str | Path, format: str, version: int, content: dict[str, Any], replace: bool
) -> None:
    """JSON that names its format."""
    text = json.dumps({"format": format, "format_version": version, **content}) + "\n"
    if len(text) > MAX_BYTES:
        raise InputError(f"the prompt would take over {MAX_BYTES // 2**20} MiB: save it in parts")
    write_file(path, text.encode(), replace)


def load_prompt(path: str | Path, model: Model) -> SavedPrompt:
    """Reads a prompt, and refuses one that was saved for a model with another encoder."""
    with about(path):
        content = read_document(path, FORMAT, FORMAT_VERSION, "`bfm adapt` or save_prompt")
        if content.get("latent_space", content.get("model_hash")) != model.latent_space:
            raise InputError(
                f"it was saved for model {str(content.get('model_hash'))[:12]}, and this is "
                f"{model.hash[:12]}. Load that model, or make the prompt again with this one"
            )
        latents = _checked_latents(content.get("latents"), model)
    return SavedPrompt(latents, str(content.get("description") or ""))


def read_document(path: str | Path, format: str, version: int, maker: str) -> dict[str, Any]:
    """The reverse of `write_document`. Its errors leave naming the file to the caller."""
    try:
        content = json.loads(read_text(Path(path).expanduser(), MAX_BYTES), parse_int=float)
    except (json.JSONDecodeError, RecursionError) as error:
        raise InputError(f"it is damaged, or not a saved prompt: {error}") from None
    if not isinstance(content, dict) or content.get("format") != format:
        raise InputError(f"it is not a saved prompt of the format {format}. Make one with {maker}")
    if content.get("format_version") != version:
        raise InputError(
            f"its format_version is not the number {version}, which this bfm reads. "
            "If the file is newer, update bfm"
        )
    return content


def _checked_latents(values: Any, model: Model) -> Array:
    if not isinstance(values, list | tuple | np.ndarray) or len(values) == 0:
        raise InputError(f"the latents must be one or more rows of {model.latent_size} numbers")
    rows = [values] if np.isscalar(values[0]) else values
    latents = finite_array(rows, (None, model.latent_size), "the latents")
    return np.array([model.check_latent(z) for z in latents])
