"""Settings are a tree: dataclasses, dicts and terms are its sections. pydantic checks each leaf."""

import difflib
import reprlib
from collections.abc import Mapping
from dataclasses import fields, is_dataclass, replace
from typing import Any, TypeVar, get_type_hints

from pydantic import ConfigDict, TypeAdapter, ValidationError

from bfm_core import InputError
from bfm_core.validation import explained
from bfm_training.env.task import TermCfg

_FLAGS = {"steps": "--steps", "seed": "--seed", "sim": "--sim"}
_FINITE = ConfigDict(allow_inf_nan=False)
Section = TypeVar("Section")


def changed(section: Section, values: Mapping[Any, Any], path: str = "") -> Section:
    """A copy with new values. Sections are reached by nested mappings or by dotted names."""
    for key, value in values.items():
        name, _, inner = str(key).replace("-", "_").partition(".")
        parts = _parts(section) or {}
        present, children = parts.get(name), _parts(parts.get(name))
        if name not in parts or (inner and children is None):
            raise InputError(_unknown(f"{path}{key}", [path + each for each in flatten(section)]))
        if children is None:
            value = _validated(value, _types(section).get(name, Any), present, path + name)
        elif inner or isinstance(value, Mapping):
            value = changed(present, {inner: value} if inner else value, f"{path}{name}.")
        else:
            first = next(iter(flatten(present)), "NAME")
            raise InputError(f"{path}{name} is a section: set its parts, such as {name}.{first}")
        section = _replaced(section, name, value)
    return section


def as_dict(section: Any) -> Any:
    parts = _parts(section)
    return section if parts is None else {name: as_dict(part) for name, part in parts.items()}


def flatten(section: Any, path: str = "") -> dict[str, Any]:
    """Every value by its dotted name."""
    if (parts := _parts(section)) is None:
        return {path[:-1]: section}
    return {
        k: v for name, part in parts.items() for k, v in flatten(part, f"{path}{name}.").items()
    }


def _parts(section: Any) -> dict[str, Any] | None:
    if is_dataclass(section):
        names = [each.name for each in fields(section) if each.metadata.get("setting", True)]
        return {name: getattr(section, name) for name in names}
    if isinstance(section, TermCfg):
        return section.settings
    return section if isinstance(section, dict) else None


def _types(section: Any) -> dict[str, Any]:
    if isinstance(section, TermCfg):
        return section.types()
    return get_type_hints(type(section), include_extras=True)


def _replaced(section: Any, name: str, value: Any) -> Any:
    if isinstance(section, dict):
        return section | {name: value}
    if isinstance(section, TermCfg):
        return section.replace(**{name: value})
    return replace(section, **{name: value})


def _validated(value: Any, kind: Any, present: Any, name: str) -> Any:
    """Text is read as whatever is expected."""
    if isinstance(value, str) and isinstance(present, tuple | float):
        items = value.strip("[]() ").replace(",", " ").split()
        value = items if isinstance(present, tuple) or len(items) > 1 else value
    try:
        return TypeAdapter(type(present) if kind is Any else kind, config=_FINITE).validate_python(
            value
        )
    except ValidationError as error:
        raise InputError(f"{_FLAGS.get(name, name)}: {explained(error)}") from None


def _unknown(name: str, known: list[str]) -> str:
    close = [other for other in known if other.endswith(f".{name}")]
    close = close or difflib.get_close_matches(name, known, 1)
    hint = f"did you mean {close[0]}? " if close else ""
    return f"there is no setting {reprlib.repr(name)}: {hint}--print-config lists them"
