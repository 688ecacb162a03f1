"""The one way into a checkpoint: tensors and plain Python, which load without unpickling code."""

from typing import Any

import numpy as np
from torch import Tensor


class Saveable:
    """`saved` names the attributes that change.

    They may be tensors, numbers, numpy generators, anything with a `state_dict`, or dicts of
    those. A state loads into an object that was made with the same arguments, on any device.
    """

    saved: tuple[str, ...] = ()

    def state_dict(self) -> dict[str, Any]:
        return {name: _stored(getattr(self, name)) for name in self.saved}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        for name in self.saved:
            label = f"{type(self).__name__}.{name}"
            setattr(self, name, _restored(getattr(self, name), state[name], label))


def _stored(value: Any) -> Any:
    if isinstance(value, Tensor):
        return value.clone()
    if isinstance(value, np.random.Generator):
        return value.bit_generator.state
    if isinstance(value, dict):
        return {key: _stored(item) for key, item in value.items()}
    return value.state_dict() if hasattr(value, "state_dict") else value


def _restored(present: Any, stored: Any, label: str) -> Any:
    if isinstance(present, Tensor):
        if stored.shape != present.shape:
            shapes = f"{tuple(stored.shape)}, not {tuple(present.shape)}"
            raise ValueError(f"the saved {label} has shape {shapes}")
        return stored.to(present, copy=True)
    if isinstance(present, dict):
        return {key: _restored(present.get(key), item, label) for key, item in stored.items()}
    if isinstance(present, np.random.Generator):
        present.bit_generator.state = stored
    elif hasattr(present, "load_state_dict"):
        present.load_state_dict(stored)
    else:
        return stored
    return present
