"""NumPy's file formats, whose object arrays are read as safely as any pickle."""

import zipfile
from contextlib import nullcontext, suppress
from io import BytesIO
from typing import Any

import numpy as np

from bfm_core.errors import InputError
from bfm_motion.readers.pickles import load_pickle

NPY_MAGIC = b"\x93NUMPY"


def load_arrays(archive: zipfile.ZipFile) -> dict[str, Any]:
    """The arrays of an npz by name. An object array that cannot be read becomes None."""
    names = [name for name in archive.namelist() if name.endswith(".npy")]
    if not names:
        raise InputError(
            "the archive holds no NumPy arrays. Unpack it; save a spreadsheet as CSV instead."
        )
    try:
        contents = {name.removesuffix(".npy"): archive.read(name) for name in names}
    except Exception as error:  # Damaged bytes surface as almost any type of exception.
        raise InputError(f"the archive is damaged ({error}). Write it again.") from None
    return {name: load_npy(content, optional=True) for name, content in contents.items()}


def load_npy(content: bytes, optional: bool = False) -> Any:
    """One array, or the objects that were saved in its place."""
    try:
        return np.load(BytesIO(content), allow_pickle=False)
    except Exception as error:
        if "allow_pickle" not in str(error):
            raise InputError(
                f"an array is truncated or damaged ({error}). Write it again."
            ) from None
    with suppress(InputError) if optional else nullcontext():
        return load_pickle(content[content.find(b"\n", 10) + 1 :])
    return None
