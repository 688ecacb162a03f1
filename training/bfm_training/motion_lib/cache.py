"""Keeps prepared references, which take minutes to make, from one start to the next."""

import hashlib
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
import torch

import bfm_core
import bfm_motion
from bfm_core import BfmError
from bfm_core.digests import file_sha256
from bfm_core.folders import cache_folder
from bfm_core.writing import atomic_write
from bfm_training.motion_lib.library import MotionLibrary, Reference, packed

WORTH_KEEPING = 3.0  # CPU-seconds
_KEPT = 4  # libraries; the shipped recipe's is about 0.5 GB
_HERE, _CORE = Path(__file__).parent, Path(bfm_core.__file__).parent
_CODE = [_HERE, _HERE.parent / "dataset", _HERE.parent / "generative", _CORE / "robot"]
_CODE += [
    _CORE / "motion",
    _CORE / "prompts",
    _CORE / "generative",
    *map(Path, bfm_motion.__path__),
]


def cached_library(
    build: Callable[[], Sequence[Reference]],
    settings: object,
    paths: Iterable[str | None],
    device: torch.device | str = "cpu",
) -> MotionLibrary:
    """What `build` gave for the same repr of the settings, contents of the paths, and code."""
    digest = hashlib.sha256(repr((settings, np.__version__)).encode())
    inputs = [(Path(path), "*") for path in paths if path]
    for top, pattern in [*inputs, *((folder, "*.py") for folder in _CODE)]:
        for file in filter(Path.is_file, [top, *sorted(top.rglob(pattern))]):
            digest.update(bytes(file.relative_to(top.parent)) + file_sha256(file))
    path = cache_folder() / "references" / f"{digest.hexdigest()[:32]}.npz"
    with suppress(OSError, ValueError, EOFError, BadZipFile), np.load(path) as archive:
        arrays = dict(archive)
        path.touch()
        return MotionLibrary(arrays, device)

    print("Preparing the references...", flush=True)
    began = time.process_time()
    arrays = packed(build())
    if time.process_time() - began >= WORTH_KEEPING:
        with suppress(BfmError, OSError):  # a full disk costs only time
            with atomic_write(path, replace=True) as draft:
                np.savez(draft, allow_pickle=False, **arrays)
            for old in sorted(path.parent.glob("*.npz"), key=lambda p: p.stat().st_mtime)[:-_KEPT]:
                old.unlink()
    return MotionLibrary(arrays, device)
