"""Checks that a downloaded file is really there."""

from pathlib import Path

from bfm_core.errors import InputError

_POINTER = b"version https://git-lfs"


def check_downloaded(path: Path) -> None:
    """Refuses what stands in a file's place when a download went wrong."""
    try:
        if path.is_symlink() and not path.exists():
            raise InputError(
                f"{path} is a link to {path.readlink()}, which is missing. Download it again, or "
                "copy it out of the hub's cache with `cp -rL`"
            )
        if not path.is_file():
            raise InputError(f"there is no file {path}. Check the path")
        with path.open("rb") as file:
            start = file.read(64)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    if start.startswith(_POINTER):
        raise InputError(
            f"{path} is a Git LFS pointer, not the weights. Run `git lfs pull` in that clone"
        )
    if not start:
        raise InputError(f"{path} is empty. Download it again")
    if start.lstrip().lower().startswith((b"<!doctype", b"<html")):
        raise InputError(f"{path} is a web page, not the weights. Download the raw file")
