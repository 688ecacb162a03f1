"""Lets the parts of an environment go into a checkpoint as a network does."""

from typing import Any, ClassVar

from torch import Tensor


class Saveable:
    """`saved` names the attributes that change: tensors, or parts that have a `state_dict`.

    A state loads into an object that was made with the same arguments, on any device.
    """

    saved: ClassVar[tuple[str, ...]] = ()

    def state_dict(self) -> dict[str, Any]:
        parts = {name: getattr(self, name) for name in self.saved}
        return {
            name: part.clone() if isinstance(part, Tensor) else part.state_dict()
            for name, part in parts.items()
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        for name in self.saved:
            part = getattr(self, name)
            if not isinstance(part, Tensor):
                part.load_state_dict(state[name])
            elif state[name].shape == part.shape:
                setattr(self, name, state[name].to(part.device, copy=True))
            else:
                shapes = f"{tuple(state[name].shape)}, not {tuple(part.shape)}"
                raise ValueError(f"the saved {type(self).__name__}.{name} has shape {shapes}")
