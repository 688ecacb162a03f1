"""What an adapter steers the transformer toward, and the adapters of a bundle."""

from abc import ABC, abstractmethod
from functools import lru_cache
from typing import ClassVar

from bfm_core.arrays import Array
from bfm_core.errors import InputError, UnsupportedPromptError
from bfm_core.generative.behaviour import Situation
from bfm_core.generative.parts import read_part
from bfm_core.generative.tokens.layout import ADAPTERS, BRANCHES, TRANSFORMER
from bfm_core.generative.tokens.tokeniser import read_tokens_part
from bfm_core.model import Model


class Task(ABC):
    """Good for one robot and one performance."""

    NAME: ClassVar[str]  # of its adapter, unless another is named
    TEXT: ClassVar[str]  # the description that the transformer is given meanwhile
    SIZE: ClassVar[int]  # of the condition

    done = False
    note = ""  # what it could not do as asked

    @abstractmethod
    def condition(self, situation: Situation) -> Array:
        """Numbers of about unit size, for each frame. Raises BfmError if the task has failed."""


@lru_cache(maxsize=8)
def adapter_names(model: Model) -> list[str]:
    return sorted(path.name for path in (model.folder / ADAPTERS).glob("*") if path.is_dir())


def preload(model: Model) -> None:
    """Reads every file now, so that none is read between two control steps."""
    read_tokens_part(model)
    for name in adapter_names(model):
        read_part(model, f"{ADAPTERS}/{name}")


def read_adapter(model: Model, name: str, task: Task) -> dict[str, Array]:
    """Its weights, by the names of the transformer's inputs."""
    transformer = read_tokens_part(model).files[TRANSFORMER]
    if name not in (names := adapter_names(model)):
        raise UnsupportedPromptError(
            f"the model {model.name} has no adapter {name[:40]!r}. It has: "
            f"{', '.join(names) or 'none'}. `bfm train adapter` makes one"
        )
    part = read_part(model, f"{ADAPTERS}/{name}")
    if part.settings.get("transformer_hash") != transformer or set(part.arrays) != set(BRANCHES):
        raise InputError(f"{part.folder} was trained for another transformer: train it again")
    if (part.settings.get("task"), part.settings.get("condition")) != (task.NAME, task.SIZE):
        raise InputError(f"the adapter {name} was not trained for the task {task.NAME}")
    return part.arrays
