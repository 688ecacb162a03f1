"""The hash of a file that may be too large to hold in memory."""

import hashlib
from pathlib import Path


def file_sha256(path: Path) -> bytes:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(2**20):
            digest.update(block)
    return digest.digest()
