"""Reading a user's file, plain or compressed, within a size limit."""

import gzip
import lzma
import os
import zlib
from io import BufferedIOBase, BytesIO
from pathlib import Path

from bfm_core.errors import InputError

MAX_BYTES = 512 * 2**20
MAX_ROWS = 4_000_000
_CHUNK_BYTES = 2**22
_XZ_MAGIC = b"\xfd7zXZ\x00"
_GZIP_MAGIC = b"\x1f\x8b"


def read_bytes(path: Path) -> bytes:
    """The file's content, unpacked if it is xz or gzip."""
    try:
        if path.exists() and not path.is_file():
            raise InputError("it is not a regular file. Name a motion file or a recorded bag.")
        check_size(path.stat().st_size)
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"{error.strerror}. Check the path.") from None
    if content.startswith(_XZ_MAGIC):
        with lzma.LZMAFile(BytesIO(content)) as xz:
            content = _unpack(xz)
    elif content.startswith(_GZIP_MAGIC):
        with gzip.GzipFile(fileobj=BytesIO(content)) as gz:
            content = _unpack(gz)
    if not content or content.isspace():
        raise InputError("the file is empty. Export or copy it again.")
    return content


def is_bag(path: Path) -> bool:
    """Whether this is a rosbag2 folder, or one of its storage files."""
    return path.suffix in (".mcap", ".db3") or os.path.isfile(path / "metadata.yaml")


def uncompressed_name(path: Path) -> Path:
    """The path without a final .gz or .xz."""
    return path.with_suffix("") if path.suffix.lower() in (".gz", ".xz") else path


def check_size(unpacked_bytes: int) -> None:
    """Refuse content past the size limit."""
    if unpacked_bytes > MAX_BYTES:
        raise InputError(
            f"its unpacked size is over the limit of {MAX_BYTES / 2**20:g} MiB. "
            "Split it into shorter clips."
        )


def read_text(path: Path, max_bytes: int) -> str:
    """A small file that a person may have edited. The errors leave naming it to the caller."""
    try:
        if not path.is_file():
            raise InputError("there is no such file. Check the path")
        if path.stat().st_size > max_bytes:
            limit = f"{max_bytes >> 20} MiB" if max_bytes >> 20 else f"{max_bytes >> 10} KiB"
            raise InputError(f"it is over the limit of {limit}")
        return decode_text(path.read_bytes())
    except OSError as error:
        raise InputError(f"{error.strerror}. Check the path") from None


def decode_text(content: bytes) -> str:
    """Text as editors and spreadsheets save it: UTF-8, UTF-16 or a Windows code page."""
    from bs4 import UnicodeDammit  # slow to import, and no node needs it to start

    if max(content.count(b"\n"), content.count(b"\r")) > MAX_ROWS:
        raise InputError(f"it is over the limit of {MAX_ROWS:,} rows. Split it into shorter clips.")
    return UnicodeDammit(content, user_encodings=["utf-8", "cp1252"]).unicode_markup or ""


def _unpack(stream: BufferedIOBase) -> bytes:
    unpacked = BytesIO()
    try:
        while chunk := stream.read(_CHUNK_BYTES):
            unpacked.write(chunk)
            check_size(unpacked.tell())
    except (EOFError, OSError, lzma.LZMAError, zlib.error) as error:
        raise InputError(
            f"the compressed data is truncated or damaged ({error}). Copy the file again."
        ) from None
    return unpacked.getvalue()
