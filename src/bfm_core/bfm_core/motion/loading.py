"""Reading a motion file. The readers build on this package, so an entry point supplies them."""

from collections.abc import Callable
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path

from bfm_core.errors import BfmError, InputError
from bfm_core.motion.options import Reading, ReadOptions


def read_motion(path: str | Path, options: ReadOptions | None = None) -> Reading:
    """Read a motion file or a recorded bag. Every `InputError` names the file."""
    try:
        return _reader()(Path(path).expanduser(), options or ReadOptions())
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


@cache
def _reader() -> Callable[[Path, ReadOptions], Reading]:
    for entry in entry_points(group="bfm.motion", name="read"):
        return entry.load()
    raise BfmError("reading a motion needs the package bfm_motion: build it, and source again")
