"""Turns an algorithm's parts into tensors and plain Python, which load without unpickling code."""

from operator import attrgetter
from typing import Any, Protocol, runtime_checkable

import numpy as np
import torch
from torch import Tensor

from bfm_core import InputError


@runtime_checkable
class Stateful(Protocol):
    def state_dict(self) -> Any: ...

    def load_state_dict(self, state: Any, /) -> Any: ...


class Attributes:
    """Named attributes of an object, or of its parts where a name has dots.

    They may be tensors, arrays, numbers, generators, other `Stateful`s, or dicts and lists of
    those. Tensors and arrays are restored in place if their shape allows, so views stay valid.
    """

    def __init__(self, owner: object, *names: str) -> None:
        self._owner, self._names = owner, names

    def state_dict(self) -> dict[str, Any]:
        return {name: _stored(attrgetter(name)(self._owner)) for name in self._names}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        for name in self._names:
            path, _, last = name.rpartition(".")
            holder = attrgetter(path)(self._owner) if path else self._owner
            setattr(holder, last, _restored(getattr(holder, last, None), state[name]))


class Unchanged:
    """A fact about the run's inputs that a checkpoint's contents rely on."""

    def __init__(self, what: str, value: int | str) -> None:
        self._what, self._value = what, value

    def state_dict(self) -> dict[str, Any]:
        return {"value": self._value}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        if state["value"] != self._value:
            raise InputError(
                f"{self._what} was {state['value']} when the run began, and is now {self._value}. "
                "Restore its inputs, or choose another --out"
            )


def _stored(value: Any) -> Any:
    if isinstance(value, np.ndarray):
        return torch.from_numpy(value.copy())
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, np.random.Generator):
        return value.bit_generator.state
    if isinstance(value, torch.Generator):
        return value.get_state()
    if isinstance(value, Stateful):
        return value.state_dict()
    if isinstance(value, dict):
        return {key: _stored(item) for key, item in value.items()}
    return [_stored(item) for item in value] if isinstance(value, list) else value


def _restored(present: Any, stored: Any) -> Any:
    if isinstance(present, np.ndarray):
        if present.shape != stored.shape:
            return stored.numpy()
        present[...] = stored.numpy()
    elif isinstance(present, Tensor) and isinstance(stored, Tensor):
        if present.shape != stored.shape:
            return stored.to(present.device)
        present.detach().copy_(stored)
    elif isinstance(present, np.random.Generator):
        present.bit_generator.state = stored
    elif isinstance(present, torch.Generator):
        present.set_state(stored)
    elif isinstance(present, Stateful):
        present.load_state_dict(stored)
    elif isinstance(present, dict):
        return {key: _restored(present.get(key), item) for key, item in stored.items()}
    elif isinstance(present, list) and len(present) == len(stored):
        return [_restored(*pair) for pair in zip(present, stored, strict=True)]
    else:
        return stored
    return present
