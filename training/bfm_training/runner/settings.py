"""Reads, changes and saves a run's settings, checking each against its dataclass field."""

import difflib
import json
import reprlib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, fields, is_dataclass, replace
from pathlib import Path
from typing import Any, Literal, TypeVar, get_args, get_origin, get_type_hints

from ruamel.yaml import YAML, YAMLError

from bfm_core import InputError
from bfm_core.motion.files import decode_text
from bfm_training.runner.config import RunConfig

FILE_NAME = "config.json"
FORMAT_VERSION = 1
_MAX_BYTES = 2**16
_LARGEST = 1e15
_FLAGS = {"steps": "--steps", "seed": "--seed", "sim": "--sim"}

Settings = TypeVar("Settings")
Config = TypeVar("Config", bound=RunConfig)


def changed(config: Settings, values: Mapping[Any, Any], section: str = "") -> Settings:
    """A copy with new values. Sections are reached by nested mappings or by dotted names."""
    known = {field.name: field for field in fields(config)}  # type: ignore[arg-type]
    types = get_type_hints(type(config))
    for key, value in values.items():
        name, _, inner = str(key).replace("-", "_").partition(".")
        present = getattr(config, name) if name in known else None
        if name not in known or (inner and not is_dataclass(present)):
            raise InputError(_unknown(f"{section}{key}", [section + n for n in flatten(config)]))
        if not is_dataclass(present):
            value = _converted(value, types[name], section + name, known[name].default)
        elif inner or isinstance(value, Mapping):
            value = changed(present, {inner: value} if inner else value, f"{section}{name}.")
        else:
            first = next(iter(flatten(present)))
            raise InputError(f"{section}{name} is a section: set its parts, such as {name}.{first}")
        config = replace(config, **{name: value})  # type: ignore[type-var]
    return config


def with_preset(config: Config, name: str) -> Config:
    if name not in config.PRESETS:
        raise InputError(f"there is no preset {name!r}: choose from {', '.join(config.PRESETS)}")
    return changed(config, config.PRESETS[name])


def with_assignment(config: Config, assignment: str) -> Config:
    """Applies one NAME=VALUE from the command line."""
    name, equals, text = assignment.partition("=")
    if not equals:
        raise InputError(f"--set takes NAME=VALUE, not {assignment!r}")
    value = None if text in ("", "null") else text
    return with_paths_from(changed(config, {name.strip(): value}), Path.cwd())


def with_file(config: Config, algorithm: str, path: Path) -> Config:
    """Applies a JSON or YAML file, whose paths start from the file's own folder."""
    values = _read(path)
    if values.pop("format_version", FORMAT_VERSION) != FORMAT_VERSION:
        raise InputError(
            f"{path}: this bfm reads format_version {FORMAT_VERSION} only. If the file is newer, "
            "update bfm"
        )
    if (theirs := values.pop("algorithm", algorithm)) != algorithm:
        remedy = "choose another --out or --config"
        raise InputError(f"{path} holds a {reprlib.repr(theirs).strip(chr(39))} run: {remedy}")
    try:
        return with_paths_from(changed(config, values), path.parent)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def with_paths_from(config: Config, folder: Path) -> Config:
    """Makes the paths absolute, so that a run can be resumed from anywhere."""
    paths = {name: Path(text) for name in config.PATHS if (text := getattr(config, name))}
    return changed(config, {n: str((folder / p.expanduser()).resolve()) for n, p in paths.items()})


def to_json(config: RunConfig, algorithm: str) -> str:
    content = {"format_version": FORMAT_VERSION, "algorithm": algorithm, **asdict(config)}
    return json.dumps(content, indent=2, ensure_ascii=False) + "\n"


def flatten(config: Any) -> dict[str, Any]:
    """Every value by its dotted name."""
    flat: dict[str, Any] = {}
    for field in fields(config):
        value = getattr(config, field.name)
        if is_dataclass(value):
            flat |= {f"{field.name}.{name}": inner for name, inner in flatten(value).items()}
        else:
            flat[field.name] = value
    return flat


def _unknown(name: str, known: list[str]) -> str:
    close = [other for other in known if other.endswith(f".{name}")]
    close = close or difflib.get_close_matches(name, known, 1)
    hint = f"did you mean {close[0]}? " if close else ""
    return f"there is no setting {reprlib.repr(name)}: {hint}--print-config lists them"


def _read(path: Path) -> dict[Any, Any]:
    try:
        if path.exists() and not path.is_file():
            raise InputError("it is not a file")
        if path.stat().st_size > _MAX_BYTES:
            raise InputError(f"it is larger than {_MAX_BYTES} bytes")
        values = _parsed(decode_text(path.read_bytes()))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except (ValueError, TypeError, YAMLError, RecursionError) as error:
        raise InputError(f"cannot read {path}: {error}") from None
    if not isinstance(values, dict):
        raise InputError(f"{path} must map the names of settings to values, as `steps: 1000` does")
    return values


def _parsed(text: str) -> Any:
    """JSON goes first, since it may be indented by tabs, which YAML forbids."""
    with suppress(json.JSONDecodeError):
        return json.loads(text)
    return YAML(typ="safe", pure=True).load(text)


def _converted(value: Any, kind: Any, name: str, default: Any) -> Any:
    """The value as the field's type. Text is read as whatever is expected."""
    options = get_args(kind)
    if get_origin(kind) is tuple:
        return _as_tuple(value, options, name, default)
    if get_origin(kind) is Literal:
        if isinstance(value, str | int) and value in options:
            return value
        expected = f"one of {', '.join(map(str, options))}"
    elif type(None) in options:
        return None if value is None else _converted(value, options[0], name, default)
    elif kind is str:
        if isinstance(value, str) and "\0" not in value:
            return value
        expected = "text"
    elif kind is bool:
        if isinstance(value, str | bool) and str(value).lower() in ("true", "false"):
            return str(value).lower() == "true"
        expected = "true or false"
    else:
        signed = isinstance(default, int | float) and default < 0
        least = -_LARGEST if signed else int(kind is int and default != 0)
        with suppress(TypeError, ValueError, OverflowError):
            number = float(value)
            if least <= number <= _LARGEST and kind(number) == number and type(value) is not bool:
                return kind(number)
        expected = "a whole number" if kind is int else "a number"
        expected += "" if signed else f" from {least} to {_LARGEST:g}"
    raise InputError(f"{_FLAGS.get(name, name)} must be {expected}, not {reprlib.repr(value)}")


def _as_tuple(value: Any, kinds: tuple[Any, ...], name: str, default: Any) -> tuple[Any, ...]:
    if isinstance(value, str):
        value = value.strip("[]() ").replace(",", " ").split()
    any_length = kinds[-1] is ...
    if (
        not isinstance(value, list | tuple)
        or not value
        or not (any_length or len(value) == len(kinds))
    ):
        size = "one or more" if any_length else len(kinds)
        raise InputError(f"{name} must be a list of {size} values, not {reprlib.repr(value)}")
    lowest = min(default, default=None) if isinstance(default, tuple) else None
    return tuple(
        _converted(item, kinds[0 if any_length else index], f"each of {name}", lowest)
        for index, item in enumerate(value)
    )
