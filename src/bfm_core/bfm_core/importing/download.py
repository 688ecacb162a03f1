"""Finds BFM-Zero's weights in a download, and tells which of the two checkpoints they are."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from bfm_core.digests import file_sha256
from bfm_core.errors import InputError
from bfm_core.importing.files import check_downloaded

WEIGHTS = "model.safetensors"
SOFT, HARD = "soft-waist", "hard-waist"
HUB_FOLDERS = {"model": SOFT, "new_model_for_training_code_inference": HARD}
DIGESTS = {
    "d8d07d7b83ad030286f44d55a48899dc42db4b48000132fffad063653a6eb49e": SOFT,
    "33f410c190877a1348dc3fafa3f0e97b277ad0251b39615ff98e5bd26369e361": HARD,
}
_INSIDE = ("checkpoint", "model", WEIGHTS)  # each of HUB_FOLDERS
_MOST_DEPTH, _MOST_FOLDERS = 6, 5000
_CHOICE = (
    f"--checkpoint {SOFT} (the hub's model/) or --checkpoint {HARD} (its "
    "new_model_for_training_code_inference/)"
)


@dataclass(frozen=True)
class Checkpoint:
    """`release` is empty if nothing tells; `basis` says what did."""

    path: Path
    release: str = ""
    basis: str = ""
    certain: bool = False


def find_checkpoint(source: Path, release: str = "", verify: bool = False) -> Checkpoint:
    """`release` chooses between two, or names an unknown one. `verify` hashes the whole file."""
    found = [_recognised(path) for path in _weights_under(source)]
    if len(found) > 1 and release:
        found = [each for each in found if each.release == release] or found
    found = _downloaded(found)
    if len(found) > 1:
        listed = "; ".join(f"{each.path} ({each.release or 'unknown'})" for each in found[:5])
        raise InputError(
            f"{source} holds {len(found)} checkpoints: {listed}. "
            f"Name one's folder, or pass {_CHOICE}"
        )
    checkpoint = _hashed(found[0].path) if verify else found[0]
    if not release or release == checkpoint.release:
        if checkpoint.release:
            return checkpoint
        raise InputError(
            f"nothing tells which checkpoint {checkpoint.path} is{checkpoint.basis}, and the two "
            f"need different gains. Pass {_CHOICE}, or --verify to tell by its SHA-256"
        )
    if checkpoint.certain:
        raise InputError(
            f"{checkpoint.path} is the {checkpoint.release} checkpoint, by {checkpoint.basis}. "
            f"With the {release} gains the robot could fall: drop --checkpoint"
        )
    overruled = f", though {checkpoint.basis} says otherwise" if checkpoint.release else ""
    return Checkpoint(checkpoint.path, release, f"--checkpoint{overruled}")


def _weights_under(source: Path) -> list[Path]:
    """Links are not resolved: in the hub's cache, only their own path tells what they are."""
    source = Path(os.path.abspath(source.expanduser()))
    if not source.is_dir():
        if not os.path.lexists(source):
            raise InputError(f"there is no {source}. Name the folder that you downloaded")
        return [source]
    paths: dict[Path, Path] = {}
    names: list[str] = []
    for count, (folder, folders, files) in enumerate(os.walk(source, followlinks=True)):
        if count > _MOST_FOLDERS:
            raise InputError(f"{source} is too large to search: name the download's own folder")
        deep = len(Path(folder).relative_to(source).parts) >= _MOST_DEPTH
        folders[:] = [] if deep else sorted(name for name in folders if not name.startswith("."))
        names += files
        if WEIGHTS in files:  # two snapshots in a cache can share one file
            paths.setdefault(Path(os.path.realpath(Path(folder, WEIGHTS))), Path(folder, WEIGHTS))
    if not paths:
        raise InputError(f"{source} holds no {WEIGHTS}. {_what_instead(source, names)}")
    return list(paths.values())


def _what_instead(source: Path, names: list[str]) -> str:
    names = names + [path.name for path in source.glob(".cache/huggingface/**/*.incomplete")]
    if any(name.endswith((".incomplete", ".part", ".crdownload")) for name in names):
        return "A download there is unfinished: run it again"
    reason = "The ONNX file has only the actor, and new prompts need the encoder. "
    return (
        f"{reason if any(name.endswith('.onnx') for name in names) else ''}Download "
        f"model/{'/'.join(_INSIDE)} from the hub's LeCAR-Lab/BFM-Zero, or name the file itself"
    )


def _downloaded(found: list[Checkpoint]) -> list[Checkpoint]:
    """A clone may hold one checkpoint's weights, and only a pointer to the other's."""
    whole, problems = [], []
    for checkpoint in found:
        try:
            check_downloaded(checkpoint.path)
            whole.append(checkpoint)
        except InputError as error:
            problems.append(error)
    if not whole:
        raise problems[0]
    return whole


def _recognised(path: Path) -> Checkpoint:
    for digest in _recorded_digests(path):
        if digest in DIGESTS:
            return Checkpoint(path, DIGESTS[digest], "the SHA-256 that the hub recorded", True)
    home = path.parents[2] if path.parts[-3:] == _INSIDE else Path()
    if home.name not in HUB_FOLDERS:
        return Checkpoint(path)
    # The authors' deployment code looks in model/, so people rename the other folder to that.
    if HUB_FOLDERS[home.name] == SOFT and _has_hard_waist_files(home):
        return Checkpoint(path, basis=f" (its folder is named as the {SOFT} one, but looks {HARD})")
    return Checkpoint(path, HUB_FOLDERS[home.name], f"the name of its folder, {home.name}/")


def _recorded_digests(path: Path) -> list[str]:
    """The hub's cache names a file by its SHA-256, and a download to a folder notes it."""
    digests, link = [path.name], path
    while link.is_symlink() and len(digests) < _MOST_DEPTH:  # a blob may link to a shared store
        link = link.parent / link.readlink()
        digests.append(link.name)
    for root in list(path.parents)[:_MOST_DEPTH]:
        note = root / ".cache/huggingface/download" / f"{path.relative_to(root)}.metadata"
        with suppress(OSError, ValueError):
            _, digest, written = note.read_text().split()
            if path.stat().st_mtime <= float(written) + 1:  # else the file was replaced since
                digests.append(digest)
    return digests


def _has_hard_waist_files(home: Path) -> bool:
    with suppress(OSError), (home / "config.json").open("rb") as config:
        if b"hard_waist" in config.read(2**20):
            return True
    return (home / "exported/zs_7.pkl").exists() or (home / "checkpoint/buffers").exists()


def _hashed(path: Path) -> Checkpoint:
    digest = file_sha256(path).hex()
    if digest not in DIGESTS:
        raise InputError(
            f"the SHA-256 of {path} is {digest}, which is neither released checkpoint's. Download "
            "it again; for weights of your own, drop --verify"
        )
    return Checkpoint(path, DIGESTS[digest], "its SHA-256", True)
