"""Checked access to the entries of a dictionary that came from a file."""

import math
from typing import Any

import numpy as np

from bfm_core.arrays import Array
from bfm_core.errors import InputError
from bfm_core.motion.files import check_size
from bfm_motion.readers.pickles import unwrapped
from bfm_motion.readers.raw import check_magnitude

_MAX_DIMENSIONS = 3


class Fields:
    """A dictionary's entries that are not None. A key such as "a|b" means the first present."""

    def __init__(self, entries: dict) -> None:
        plain = {str(k): unwrapped(v) for k, v in entries.items() if isinstance(k, str | int)}
        self.entries = {key: value for key, value in plain.items() if value is not None}

    def has(self, *keys: str) -> bool:
        """Whether every key is present."""
        return all(self._present(key) in self.entries for key in keys)

    def frames(self, key: str) -> Array:
        """Finite numbers of any shape (T, ...)."""
        key = self._present(key)
        values = np.atleast_1d(self._numbers(key))
        if values.size == 0:
            raise InputError(f"'{key}' is empty. Export the motion again.")
        finite = np.isfinite(values).reshape(len(values), -1).all(axis=1)
        if not finite.all():
            raise InputError(
                f"row {finite.argmin() + 1} of '{key}' holds NaN or infinity. "
                "Correct or remove that frame."
            )
        check_magnitude(values.reshape(len(values), -1))
        return values

    def array(self, key: str, *shape: int | None) -> Array:
        """Finite numbers of shape (T, *shape), where None allows any length."""
        values = self.frames(key)
        if values.ndim != len(shape) + 1 or any(
            wanted not in (None, found)
            for wanted, found in zip(shape, values.shape[1:], strict=True)
        ):
            expected = ", ".join(["frames", *(str(length or "n") for length in shape)])
            raise InputError(
                f"'{self._present(key)}' has shape {values.shape}, where ({expected}) is expected. "
                "Export the motion again."
            )
        return values

    def number(self, key: str) -> float | None:
        """A single number, or None if the key is absent."""
        if not self.has(key := self._present(key)):
            return None
        values = self._numbers(key)
        if values.size != 1:
            raise InputError(f"'{key}' must be one number, not {values.size}. Export it again.")
        return values.item()

    def names(self, key: str) -> list[str] | None:
        """A list of text, or None if the key is absent or holds something else."""
        names = self.entries.get(self._present(key))
        if isinstance(names, np.ndarray) and names.dtype.kind in "SU":
            names = [_text(name) for name in names.ravel().tolist()]
        if isinstance(names, list | tuple) and all(isinstance(name, str) for name in names):
            return list(names)
        return None

    def _present(self, key: str) -> str:
        return next((name for name in key.split("|") if name in self.entries), key)

    def _numbers(self, key: str) -> Array:
        value = self.entries[key]
        check_size(4 * _claimed_size(value))
        try:
            with np.errstate(invalid="ignore"):
                rows = list(map(unwrapped, value)) if isinstance(value, list) else value
                return np.asarray(rows, dtype=np.float64)
        except (TypeError, ValueError, OverflowError):
            raise InputError(f"'{key}' is not a table of numbers. Export it again.") from None


def _text(name: str | bytes) -> str:
    return name.decode(errors="replace") if isinstance(name, bytes) else name


def _claimed_size(value: Any) -> int:
    """How many numbers a value expands to; a small pickle can repeat one list many times."""
    lengths: list[int] = []
    while isinstance(value, list | tuple) and value:
        if len(lengths) == _MAX_DIMENSIONS:
            raise InputError(f"it nests lists more than {_MAX_DIMENSIONS} deep. Save arrays.")
        lengths.append(len(value))
        value = value[0]
    value = unwrapped(value)
    return math.prod(lengths) * (value.size if isinstance(value, np.ndarray) else 1)
