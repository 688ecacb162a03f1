"""Reads single tensors out of a large safetensors file."""

from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open

from bfm_core.arrays import Array
from bfm_core.errors import InputError

_FLOATS = ("F16", "F32", "F64")


class Tensors:
    """Opening it reads only the file's index."""

    def __init__(self, path: Path) -> None:
        self.path, self.bytes_read = path, 0
        try:
            self._file = safe_open(path, framework="numpy")
        except (SafetensorError, OSError) as error:
            raise InputError(
                f"{path} is cut short, damaged or not a safetensors file ({error}). It has "
                f"{path.stat().st_size:,} bytes, and a released one about 3.4 GB: download it again"
            ) from None
        self._names = frozenset(self._file.keys())
        self._unread = set(self._names)

    def shape(self, name: str) -> tuple[int, ...]:
        if name not in self._names:
            raise InputError(f"{self.path} lacks the tensor {name}: it is not a whole BFM-Zero")
        return tuple(self._file.get_slice(name).get_shape())

    def read(self, name: str, *shape: int) -> Array:
        """As float32. A length of -1 allows any."""
        found = self.shape(name)
        if len(found) != len(shape) or any(
            n not in (-1, m) for n, m in zip(shape, found, strict=True)
        ):
            wanted = ", ".join("any" if length < 0 else str(length) for length in shape)
            raise InputError(f"{self.path}: {name} has the shape {found}, not ({wanted})")
        if (kind := self._file.get_slice(name).get_dtype()) not in _FLOATS:
            raise InputError(f"{self.path}: {name} is stored as {kind}. Save it as float32")
        values = self._file.get_tensor(name)
        self.bytes_read += values.nbytes
        self._unread.discard(name)
        # Some download tools make the whole file first, and fill it in as the pieces come.
        if not np.isfinite(values).all() or (values.ndim == 2 and not values.any(axis=1).all()):
            raise InputError(f"{self.path}: {name} holds NaN or rows of zeros. Download it again")
        return values.astype(np.float32, copy=False)

    def check_all_read(self, prefix: str) -> None:
        """A layer that was left out would change what the network does."""
        if left := sorted(name for name in self._unread if name.startswith(prefix)):
            raise InputError(f"{self.path} has {left[0]}, which the released networks do not have")
