"""One job on many files: on every core, with progress, and with no failure losing the rest."""

import multiprocessing
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import TypeVar

from tqdm import tqdm

from bfm_core.errors import BfmError, InputError
from bfm_core.motion.files import is_bag, uncompressed_name

Item = TypeVar("Item")
Result = TypeVar("Result")

_MOTION_SUFFIXES = (
    ".amc",
    ".bfm",
    ".bvh",
    ".csv",
    ".motion",
    ".npy",
    ".npz",
    ".pkl",
    ".joblib",
    ".pt",
)


def find_motion_files(folder: Path) -> list[Path]:
    """The motion files and bags at any depth of a folder, by their endings; none hidden."""
    found: list[Path] = []
    for parent, folders, names in os.walk(folder):
        visible = [Path(parent, name) for name in folders + names if not name.startswith(".")]
        found += [path for path in visible if _is_motion_file(path) or is_bag(path)]
        folders[:] = [path.name for path in visible if path.is_dir() and not is_bag(path)]
    if not found:
        raise InputError(
            f"{folder} holds no motion files. Their names end in {', '.join(_MOTION_SUFFIXES)}."
        )
    return sorted(found)


def for_each(
    job: Callable[[Item], Result], items: Sequence[Item], jobs: int | None = None
) -> Iterator[tuple[Item, Result | BfmError]]:
    """Each item with its result or its error, in order. `job` must be picklable."""
    if jobs is not None and jobs < 1:
        raise InputError(f"--jobs is {jobs}; it must be 1 or more.")
    workers = min(jobs or len(os.sched_getaffinity(0)), len(items))
    attempt = partial(_attempt, job)
    if workers <= 1:
        yield from zip(items, tqdm(map(attempt, items), total=len(items), unit="clip"), strict=True)
        return
    # Workers that each started a thread for every core would only fight.
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"))
    try:
        results = tqdm(pool.map(attempt, items), total=len(items), unit="clip")
        yield from zip(items, results, strict=True)
    finally:
        pool.shutdown(cancel_futures=True)


def _is_motion_file(path: Path) -> bool:
    return uncompressed_name(path).suffix.lower() in _MOTION_SUFFIXES and not path.is_dir()


def _attempt(job: Callable[[Item], Result], item: Item) -> Result | BfmError:
    try:
        return job(item)
    except BfmError as error:
        return error
    except Exception as error:  # A fault of ours on one file must not cost the others.
        return BfmError(f"{item}: failed unexpectedly with {error!r}. Please report this.")
