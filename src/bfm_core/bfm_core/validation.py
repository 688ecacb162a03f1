"""Checks what a file holds against a type, with errors that name the place and the cause."""

import json
from functools import cache
from reprlib import repr as brief
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from bfm_core.errors import InputError

Kind = TypeVar("Kind")
_adapter: Any = cache(TypeAdapter)


def validated(kind: type[Kind], content: Any) -> Kind:
    """JSON-like `content` as a dataclass or a pydantic model. No key is ignored, none converted."""
    try:
        text = json.dumps(content, default=str)  # YAML also has dates
        return _adapter(kind).validate_json(text, strict=True, extra="forbid")
    except RecursionError:
        raise InputError("it is nested too deeply") from None
    except ValidationError as error:
        raise InputError(explained(error)) from None


def explained(error: ValidationError) -> str:
    """The first fault. An unknown key comes before a missing one, which it may be a slip for."""
    unknown = ("extra_forbidden", "unexpected_keyword_argument")
    fault = min(error.errors(), key=lambda fault: fault["type"] not in unknown)
    steps = (f"[{step}]" if isinstance(step, int) else f".{step[:60]}" for step in fault["loc"])
    place = "".join(steps).removeprefix(".")
    if fault["type"] in unknown:
        return f"`{place}` is an unknown key"
    if fault["type"] == "missing":
        return f"`{place}` is missing"
    problem = fault["msg"].removeprefix("Value error, ").removeprefix("Input ")
    if fault["type"] != "value_error":
        problem += f", not {brief(fault['input'])}"
    return f"`{place}`: {problem}" if place else problem
