"""What a row of the table gives back, and how it reads as text."""

import operator
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np

Record = dict[str, Any]
RELATIONS = {"<": operator.lt, "<=": operator.le, ">=": operator.ge, ">": operator.gt}


class SkippedError(Exception):
    """A row cannot run. The text says what it needs."""


@dataclass(frozen=True)
class Check:
    """A figure beside its target. With no `limit`, the target is a baseline that was not run."""

    measure: str
    value: float | None
    relation: str
    limit: float | None

    @property
    def met(self) -> bool | None:
        if self.limit is None:
            return None
        return self.value is not None and bool(RELATIONS[self.relation](self.value, self.limit))


@dataclass
class Result:
    """`summary` is the printed table; `episodes` are kept for the JSON and the plots."""

    checks: list[Check] = field(default_factory=list)
    summary: list[Record] = field(default_factory=list)
    episodes: list[Record] = field(default_factory=list)
    skipped: str = ""
    left_out: str = ""  # why a part of the row did not run
    cpu_seconds: float = 0.0


def mean(values: Iterable[Any]) -> float | None:
    """The mean of the values that are not None, or None if there are none."""
    known = [value for value in values if value is not None]
    return float(np.mean(known)) if known else None


def means(records: list[Record], *keys: str) -> Record:
    return {key: mean(record[key] for record in records) for key in keys}


def grouped(records: list[Record], *keys: str) -> dict[Any, list[Record]]:
    """The records by their value for one key, or their tuple of values for several."""
    groups: dict[Any, list[Record]] = {}
    for record in records:
        groups.setdefault(operator.itemgetter(*keys)(record), []).append(record)
    return groups


def as_text(name: str, result: Result) -> str:
    if result.skipped:
        return f"{name}: skipped: {result.skipped}\n"
    lines = [f"{name} ({result.cpu_seconds:.1f} s of CPU)"]
    if result.summary:
        columns = list(dict.fromkeys(key for record in result.summary for key in record))
        cells = [[_cell(record.get(key)) for key in columns] for record in result.summary]
        lines += _aligned([[column.replace("_", " ") for column in columns], *cells])
    lines += _aligned([_check_cells(check) for check in result.checks])
    lines += [f"  left out: {result.left_out}"] * bool(result.left_out)
    return "\n".join(lines) + "\n"


def _check_cells(check: Check) -> list[str]:
    if check.met is None:
        return ["--", check.measure, _cell(check.value), "its target needs --baselines"]
    target = f"{check.relation} {_cell(check.limit)}"
    return ["met" if check.met else "MISSED", check.measure, _cell(check.value), target]


def _cell(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.0f}" if abs(value) >= 100 else f"{round(value, 4):.3g}"
    return "-" if value is None else str(value)


def _aligned(rows: list[list[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  " + "  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
