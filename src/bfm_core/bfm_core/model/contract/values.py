"""Takes checked values out of a contract. Every refusal names the place."""

from collections.abc import Collection, Sequence
from difflib import get_close_matches
from functools import cache
from reprlib import repr as brief
from typing import Annotated, Any, NoReturn

import numpy as np
from pydantic import Field, TypeAdapter, ValidationError

from bfm_core import robot
from bfm_core.arrays import Array
from bfm_core.errors import InputError

_LARGEST = 1e6
_SIZE = Field(min_length=1, max_length=256)
_MAPPING = TypeAdapter(Annotated[dict[str, Any], _SIZE])
_LIST = TypeAdapter(Annotated[list, _SIZE])
_TEXT = TypeAdapter(Annotated[str, Field(pattern=r"\S")])
_FLAG = TypeAdapter(bool)


@cache
def _number(lowest: float, highest: float) -> TypeAdapter:
    return TypeAdapter(Annotated[float, Field(ge=lowest, le=highest, allow_inf_nan=False)])


class Value:
    """One value of a contract, and where it stands, such as `inputs.obs[2].scale`.

    It is checked as it is taken, since what a key may hold depends on the keys beside it.
    """

    def __init__(self, content: Any, place: str = "") -> None:
        self.content, self._place = content, place

    def refuse(self, problem: str) -> NoReturn:
        raise InputError(f"{self._place or 'it'} {problem}")

    def expect(self, wanted: str) -> NoReturn:
        found = "empty" if self.content is None else brief(self.content)
        self.refuse(f"must be {wanted}, not {found}")

    def _checked(self, kind: TypeAdapter, wanted: str) -> Any:
        try:
            return kind.validate_python(self.content, strict=True)
        except ValidationError:
            self.expect(wanted)

    def __contains__(self, key: str) -> bool:
        return key in self.names()

    def __getitem__(self, key: str) -> "Value":
        if key not in self:
            self.refuse(f"lacks `{key}`, which has no default")
        return Value(self.content[key], f"{self._place}.{key}".removeprefix("."))

    def names(self) -> list[str]:
        # Tools reorder keys, so their order must not matter.
        return sorted(self._checked(_MAPPING, "a mapping of 1 to 256 names to values"))

    def allow(self, *keys: str) -> None:
        """Refuses any other key, which would be ignored otherwise."""
        for key in self.names():
            if key not in keys:
                self.refuse(f"has no use for {brief(key)}: {_advice(key, keys)}")

    def items(self) -> list["Value"]:
        items = self._checked(_LIST, "a list of 1 to 256 items")
        return [Value(item, f"{self._place}[{at}]") for at, item in enumerate(items)]

    def text(self) -> str:
        return self._checked(_TEXT, "text")

    def choice(self, choices: Collection[str]) -> str:
        if self.text() not in choices:
            self.refuse(f"cannot be {brief(self.content)}: {_advice(self.content, choices)}")
        return self.content

    def flag(self) -> bool:
        return self._checked(_FLAG, "true or false")

    def number(self, lowest: float = -_LARGEST, highest: float = _LARGEST) -> float:
        return self._checked(_number(lowest, highest), f"a number from {lowest:g} to {highest:g}")

    def integer(self, lowest: int, highest: int) -> int:
        if not self.number(lowest, highest).is_integer():
            self.expect("a whole number")
        return int(self.content)

    def numbers(self, count: int, lowest: float = -_LARGEST, highest: float = _LARGEST) -> Array:
        """A list of `count` numbers, or one number for them all."""
        if not isinstance(self.content, list):
            return np.full(count, self.number(lowest, highest))
        if len(self.content) != count:
            self.refuse(f"must be one number or a list of {count}, but lists {len(self.content)}")
        return np.array([item.number(lowest, highest) for item in self.items()])

    def per_joint(
        self, motors: Sequence[int], lowest: float = -_LARGEST, highest: float = _LARGEST
    ) -> Array:
        """As `numbers`, or a mapping from `all` or parts of names, in which the narrowest wins."""
        if not isinstance(self.content, dict):
            return self.numbers(len(motors), lowest, highest)
        names = [robot.JOINT_NAMES[motor] for motor in motors]
        named = {part: {n for n in names if part == "all" or part in n} for part in self.names()}
        values = {part: self[part].number(lowest, highest) for part in named}
        if unused := [part for part in named if not named[part]]:
            self.refuse(f"names {brief(unused[0])}, which is in the name of none of its joints")
        if missing := [name for name in names if name not in set.union(*named.values())]:
            self.refuse(f"gives no value for {', '.join(missing)}")
        table = []
        for name in names:
            parts = [part for part in named if name in named[part]]
            parts = [p for p in parts if not any(named[other] < named[p] for other in parts)]
            if len({values[part] for part in parts}) > 1:
                self.refuse(f"sets {name} by both `{'` and `'.join(parts)}`: name it by itself")
            table.append(values[parts[0]])
        return np.array(table)


def _advice(word: str, choices: Collection[str]) -> str:
    if nearest := get_close_matches(word[:100].lower(), choices, 1, 0.75):
        return f"did you mean `{nearest[0]}`?"
    return f"choose from {', '.join(choices)}"
