"""NumPy's file formats, without the pickled object arrays that they may hold."""

import zipfile
from io import BytesIO
from typing import Any

import numpy as np

from bfm_core.errors import InputError
from bfm_core.motion.options import ReadOptions
from bfm_motion.readers.dictionaries import read_clip
from bfm_motion.readers.raw import RawClip

NPY_MAGIC = b"\x93NUMPY"


def load_arrays(archive: zipfile.ZipFile) -> dict[str, Any]:
    """The arrays of an npz by name. Object arrays become None."""
    names = [name for name in archive.namelist() if name.endswith(".npy")]
    if not names:
        raise InputError(
            "the archive holds no NumPy arrays. Unpack it; save a spreadsheet as CSV instead."
        )
    try:
        return {name.removesuffix(".npy"): _load(archive.read(name)) for name in names}
    except Exception as error:  # Damaged bytes surface as almost any type of exception.
        raise InputError(f"the archive is damaged ({error}). Write it again.") from None


def read_npy(content: bytes, options: ReadOptions) -> RawClip:
    """A bare array with one pose a row."""
    try:
        qpos = _load(content)
    except Exception as error:
        raise InputError(f"the array is truncated or damaged ({error}). Write it again.") from None
    if qpos is None:
        raise InputError("it holds pickled objects. Save an array of numbers, or an npz.")
    return read_clip({"qpos": qpos}, options)


def _load(content: bytes) -> Any:
    try:
        return np.load(BytesIO(content), allow_pickle=False)
    except ValueError as error:
        if "allow_pickle" in str(error):
            return None
        raise
