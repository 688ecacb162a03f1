"""The fixed tenth of the source clips that is kept for evaluation."""

import hashlib
from pathlib import Path


def source_name(path: str | Path) -> str:
    """A clip's name: its file name up to the first dot, so `a/02_01.bvh.xz` is `02_01`."""
    return Path(path).name.split(".")[0]


def is_held_out(clip_name: str | Path) -> bool:
    """Whether a clip is never trained on. Adding or removing other clips does not change it."""
    digest = hashlib.sha256(source_name(clip_name).encode()).digest()
    return int.from_bytes(digest[:8], "big") % 10 == 0
