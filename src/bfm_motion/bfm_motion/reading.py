"""Any supported file to a motion. The content decides the format, never the file's name."""

import re
import zipfile
from io import BytesIO
from pathlib import Path

from bfm_core.errors import InputError
from bfm_core.motion.files import check_size, decode_text, is_bag, read_bytes
from bfm_core.motion.loading import Reading
from bfm_core.motion.options import ReadOptions
from bfm_motion.readers import dictionaries, npz, pickles, table
from bfm_motion.readers.interpret import interpret
from bfm_motion.readers.raw import RawClip

_BVH_START = re.compile(r"^[ \t]*HIERARCHY\b", re.IGNORECASE | re.MULTILINE)


def read(path: Path, options: ReadOptions) -> Reading:
    """The entry point behind `Motion.load`."""
    # Bags and BVH import late: their libraries take longer to load than most files take to read.
    if is_bag(path / "bag"):  # the folder that `bfm run --out` wrote
        path = path / "bag"
    if is_bag(path):
        from bfm_motion.readers.bag import read_bag

        return interpret(read_bag(path, options), options)
    content = read_bytes(path)
    if content.startswith(b"PK"):
        return interpret(_read_archive(content, options), options)
    if content.startswith(npz.NPY_MAGIC):
        return interpret(npz.read_npy(content, options), options)
    if pickles.is_pickle(content):
        return interpret(dictionaries.read_clip(pickles.load_pickle(content), options), options)
    text = decode_text(content)
    del content
    if _BVH_START.search(text, 0, 4096):
        from bfm_motion.retarget import retarget_bvh

        return retarget_bvh(text, options)
    return interpret(table.read_table(text, options), options)


def _read_archive(content: bytes, options: ReadOptions) -> RawClip:
    try:
        archive = zipfile.ZipFile(BytesIO(content))
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        raise InputError("the archive is truncated or damaged. Copy the file again.") from None
    check_size(sum(entry.file_size for entry in archive.infolist()))
    if any(name.endswith("/data.pkl") for name in archive.namelist()):
        return dictionaries.read_clip(pickles.load_torch_archive(archive), options)
    return dictionaries.read_clip(npz.load_arrays(archive), options)
