"""Pickle, joblib and `torch.save` files, read without running anything that they name.

Each name on the allow-list maps to a stand-in written here that only copies bytes into arrays.
Not even NumPy's own constructors are exposed, as they trust the state that they are given.
"""

import math
import pickle
import re
import zipfile
import zlib
from collections.abc import Callable
from functools import partial
from io import BytesIO
from typing import Any

import numpy as np

from bfm_core.errors import InputError
from bfm_core.motion import files

_TORCH_STORAGES = {
    "Double": "f8",
    "Float": "f4",
    "Half": "f2",
    "Long": "i8",
    "Int": "i4",
    "Short": "i2",
    "Char": "i1",
    "Byte": "u1",
    "Bool": "b1",
}
_ZLIB_MAGIC = (b"\x78\x01", b"\x78\x5e", b"\x78\x9c", b"\x78\xda")
# Protocols 2 to 5; the dict of protocols 0 and 1; a callable in those two.
_PICKLE_START = re.compile(rb"\x80[\x02-\x05]|\(dp\d+\n|\}q.|c[\w.]+\n[\w.]+\n[(pq]", re.DOTALL)


class PickledArray:
    """Holds an array once the pickle has supplied its state; for an object array, its content."""

    value: Any = None

    def __setstate__(self, state: tuple) -> None:
        shape, dtype, fortran, data = state[-4:]
        if isinstance(data, list):
            self.value = data if shape else data[0]
        else:
            self.value = _from_buffer(data, dtype, shape, "F" if fortran else "C")


class _Dtype:
    def __init__(self, code: str, *_: object) -> None:
        self.value = np.dtype(code) if re.fullmatch(r"[biufSU]\d{1,3}", code) else None

    def __setstate__(self, state: tuple) -> None:
        if self.value is not None:
            self.value = self.value.newbyteorder(state[1])


class _Mapping(dict):
    """An OrderedDict, which unlike a dict may be given attributes."""


def unwrapped(value: Any) -> Any:
    """The array that an unpickled value stands for, or else the value."""
    return value.value if isinstance(value, PickledArray) else value


def is_pickle(content: bytes) -> bool:
    """Whether the bytes open like a pickle, or like joblib's compressed one."""
    return content.startswith(_ZLIB_MAGIC) or _PICKLE_START.match(content[:512]) is not None


def load_pickle(content: bytes) -> Any:
    """The plain data in a pickle or joblib file."""
    return unwrapped(_guarded(lambda: _Unpickler(BytesIO(_inflated(content))).load()))


def load_torch_archive(archive: zipfile.ZipFile) -> Any:
    """The plain data in a `torch.save` file, with arrays for tensors."""
    name = next(name for name in archive.namelist() if name.endswith("/data.pkl"))

    def load() -> Any:
        folder = name.removesuffix(".pkl") + "/"
        keys = [key for key in archive.namelist() if key.startswith(folder)]
        storages = {key.removeprefix(folder): archive.read(key) for key in keys}
        return _Unpickler(BytesIO(archive.read(name)), storages).load()

    return _guarded(load)


def _guarded(load: Callable[[], Any]) -> Any:
    try:
        return load()
    except InputError:
        raise
    except Exception as error:  # Damaged bytes surface as almost any type of exception.
        cause = str(error)[:80] or "it ends early"
        raise InputError(f"the pickle is truncated or damaged ({cause}). Write it again.") from None


def _inflated(content: bytes) -> bytes:
    if content.startswith(_ZLIB_MAGIC):
        content = zlib.decompressobj().decompress(content, files.MAX_BYTES + 1)
        files.check_size(len(content))
    return content


# The unpickler written in Python reads no further than it must, which joblib's layout relies on.
class _Unpickler(pickle._Unpickler):
    # Reading a bytearray as bytes allocates what is there, not what a damaged length claims.
    dispatch = pickle._Unpickler.dispatch.copy()
    dispatch[pickle.BYTEARRAY8[0]] = dispatch[pickle.BINBYTES8[0]]

    def __init__(self, stream: BytesIO, storages: dict[str, bytes] | None = None) -> None:
        super().__init__(stream, encoding="latin1")
        self._stream = stream
        self._storages = storages or {}

    def find_class(self, module: str, name: str) -> Any:
        qualified = f"{module}.{name}".replace("numpy._core.", "numpy.core.")
        if qualified == "joblib.numpy_pickle.NumpyArrayWrapper":
            return _joblib_array_class(self._stream)
        if name == "Motion":  # MimicKit's, which is only its attributes
            return type(name, (dict,), {"__setstate__": dict.update})
        if name == "LoopMode":
            return partial(_ignore)
        if qualified in _STAND_INS:
            # A fresh wrapper, so that a pickle cannot set attributes on the stand-in itself.
            return partial(_STAND_INS[qualified])
        if module == "torch" and name.removesuffix("Storage") in _TORCH_STORAGES:
            return _TORCH_STORAGES[name.removesuffix("Storage")]
        raise InputError(
            f"the pickle names {qualified[:120]!r}, which is not on the allow-list, so it was not "
            "run. Save the motion with only NumPy arrays, numbers and text."
        )

    def persistent_load(self, pid: tuple) -> Any:
        _, code, key = pid[:3]
        return np.frombuffer(self._storages[key], _Dtype(code).value)


def _joblib_array_class(stream: BytesIO) -> type:
    """joblib writes an array's bytes into the stream, straight after its description."""

    class JoblibArray(PickledArray):
        def __setstate__(self, state: Any) -> None:
            dtype = state["dtype"]
            if dtype.value is None:
                _Unpickler(stream).load()
                return
            if state.get("numpy_array_alignment_bytes") is not None:
                stream.read(stream.read(1)[0])
            data = stream.read(math.prod(map(int, state["shape"])) * dtype.value.itemsize)
            self.value = _from_buffer(data, dtype, state["shape"], state["order"])

    return JoblibArray


def _from_buffer(data: Any, dtype: _Dtype, shape: tuple, order: Any = "C") -> Any:
    if dtype.value is None:
        return None
    data = data.encode("latin1") if isinstance(data, str) else data
    return np.frombuffer(data, dtype.value).reshape(shape, order=order)


def _tensor(storage: Any, offset: int, shape: tuple, strides: tuple, *_: object) -> Any:
    size = storage.itemsize
    steps = [int(stride) * size for stride in strides]
    return np.ndarray(shape, storage.dtype, storage, int(offset) * size, steps)


def _ignore(*_: object) -> None:
    return None


_STAND_INS: dict[str, Callable[..., Any]] = {
    "numpy.ndarray": _ignore,
    "numpy.dtype": _Dtype,
    "numpy.core.multiarray._reconstruct": lambda *_: PickledArray(),
    "numpy.core.multiarray.scalar": lambda dtype, data: _from_buffer(data, dtype, ()),
    "numpy.core.numeric._frombuffer": _from_buffer,
    "_codecs.encode": lambda text, _: str.encode(text, "latin1"),
    "__builtin__.bytes": lambda: b"",
    "collections.OrderedDict": _Mapping,
    "torch._utils._rebuild_tensor_v2": _tensor,
    "protomotions.simulator.base_simulator.simulator_state.StateConversion": _ignore,
}
