"""Atomic writes: a file or folder appears whole or not at all, and replaces none unless asked."""

import fcntl
import filecmp
import itertools
import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from bfm_core.errors import BfmError, InputError


def check_destination(path: Path, replace: bool = False) -> None:
    """Raises InputError for a place that is taken or unusable. Call it before long work."""
    target = Path(os.path.realpath(path.expanduser()))
    parent = next((each for each in target.parents if os.path.exists(each)), target)
    if target == parent or not parent.is_dir() or not os.access(parent, os.W_OK):
        raise InputError(f"cannot write {path}: choose a place in a folder that you may write to")
    if not os.path.exists(target):
        return
    if not (target.is_file() or target.is_dir()) or not os.access(target, os.W_OK | os.R_OK):
        raise InputError(f"cannot write {path}: it is read-only or a device. Choose another name")
    is_empty = not (os.listdir(target) if target.is_dir() else target.stat().st_size)
    if not (replace or is_empty):
        raise InputError(
            f"{path} exists already: choose another name, or add --replace "
            "(in Python, replace=True)"
        )


@contextmanager
def atomic_write(path: str | Path, replace: bool = False) -> Iterator[Path]:
    """Gives the place at which to make the file or folder, which moves to `path` afterwards.

    Without `replace`, only what is empty or the same file byte for byte may be there already.
    """
    path = Path(path)
    check_destination(path, replace=True)
    target = Path(os.path.realpath(path.expanduser()))
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".bfm-", dir=target.parent) as scratch:
            yield (draft := Path(scratch, path.name or target.name))
            _sync(draft)
            if target.exists():
                if target.is_dir() != draft.is_dir():
                    kind = "folder" if target.is_dir() else "file"
                    raise InputError(f"cannot write {path}: it is a {kind}. Choose another name")
                check_destination(path, replace or filecmp.cmp(draft, target, shallow=False))
                shutil.copymode(target, draft)
            _move(draft, target)
    except OSError as error:
        raise BfmError(f"cannot write {path}: {error.strerror or error}") from None


def write_file(path: str | Path, content: bytes, replace: bool = False) -> None:
    with atomic_write(path, replace) as draft:
        draft.write_bytes(content)


def new_folder(wanted: Path) -> Path:
    """Makes `wanted`, or if that exists the first free one of `wanted`-2, `wanted`-3 and so on."""
    wanted.parent.mkdir(parents=True, exist_ok=True)
    folder, numbers = wanted, itertools.count(2)
    while True:
        try:
            folder.mkdir()
            return folder
        except FileExistsError:
            folder = wanted.with_name(f"{wanted.name}-{next(numbers)}")


def move_aside(paths: Iterable[Path], wanted: Path) -> Path:
    """Moves files into a new folder, named as by `new_folder`, and returns that."""
    folder = new_folder(wanted)
    for path in paths:
        path.rename(folder / path.name)
    return folder


def lock_folder(folder: Path) -> ExitStack:
    """Marks a folder as being written, until the result is closed or this process ends."""
    with ExitStack() as lock:
        lock.callback(os.close, descriptor := os.open(folder, os.O_RDONLY))
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"another run is writing to {folder}: name another folder") from None
        except OSError:  # some network file systems lock no folders
            pass
        return lock.pop_all()


def _sync(draft: Path) -> None:
    """Or a power cut could leave the new name on an empty file."""
    for file in filter(Path.is_file, [draft, *draft.rglob("*")]):
        with file.open("rb") as stream:
            os.fsync(stream.fileno())


def _move(draft: Path, target: Path) -> None:
    if not target.is_dir():
        draft.replace(target)
        return
    earlier = target.rename(draft.with_name(f"{draft.name}.old"))  # no rename replaces a folder
    try:
        draft.rename(target)
    except BaseException:
        earlier.rename(target)
        raise
