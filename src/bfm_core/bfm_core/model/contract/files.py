"""Reads a contract from a YAML or JSON file."""

import os
import re
from pathlib import Path
from typing import Any

from bfm_core.errors import InputError, about
from bfm_core.model.contract.schema import Contract
from bfm_core.motion.files import read_text

EXAMPLES = Path(__file__).parent / "examples"
MAX_BYTES = 2**16
_MERGE = re.compile(r"<< *:")
_TOO_DEEP = re.compile(r"(?:[\[{][^\[\]{}]*){20}")
# As PyYAML marks two kinds of list in Unitree's deploy.yaml.
_LIST_TAGS = re.compile(r"!!python/(?:tuple|object/apply:builtins\.slice)\b")


def example_names() -> list[str]:
    return sorted(path.stem for path in EXAMPLES.glob("*.yaml"))


def contract_path(source: str | Path) -> Path:
    """`source` is a file, or the name of one of the examples."""
    path = Path(source).expanduser()
    is_example = str(source) in example_names() and not path.is_file()
    return EXAMPLES / f"{source}.yaml" if is_example else path


def read_contract(source: str | Path) -> Contract:
    path = contract_path(source)
    with about(path):
        return Contract(read_content(path))


def read_content(path: Path) -> Any:
    # YAML 1.2: 1e-3 is a number, JSON reads as it is, and a key that comes twice is an error.
    from ruamel.yaml import YAML, YAMLError

    if not os.path.isfile(path):
        examples = ", ".join(example_names())
        raise InputError(f"there is no such file. Check the path, or name one of {examples}")
    text = read_text(path, MAX_BYTES)
    if _MERGE.search(text):  # a few lines of them can expand without bound
        raise InputError("merge keys (<<) are not part of YAML 1.2: write the values out")
    try:
        if _TOO_DEEP.search(text):  # the parser would take seconds to find that out
            raise RecursionError
        return YAML(typ="safe", pure=True).load(_LIST_TAGS.sub("", text))
    except RecursionError:
        raise InputError("it is nested too deeply to be a contract") from None
    except (YAMLError, ValueError, TypeError) as error:
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", error)
        line = f" at line {mark.line + 1}" if mark else ""
        raise InputError(f"it is not valid YAML or JSON{line}: {problem}") from None
