"""Lines of text to a table of finite numbers, with errors that name the row."""

from collections.abc import Sequence

import numpy as np

from bfm_core.arrays import Array
from bfm_core.errors import InputError

_BLOCK_ROWS = 4096


def parse_rows(
    lines: list[str], numbers: Sequence[int], delimiter: str | None, width: int
) -> Array:
    """The lines that are not blank, as (N, width). `numbers` are their rows in the file."""
    blocks = [np.empty((0, width))]
    for start in range(0, len(lines), _BLOCK_ROWS):
        block = lines[start : start + _BLOCK_ROWS]
        values = _parse_quickly(block, delimiter)
        if values is None or values.shape[1] != width or not np.isfinite(values).all():
            rows = zip(numbers[start : start + _BLOCK_ROWS], block, strict=True)
            parsed = [_parse_row(line, row, delimiter, width) for row, line in rows if line.strip()]
            values = np.reshape(parsed, (-1, width))
        blocks.append(values)
    return np.concatenate(blocks)


def _parse_quickly(lines: list[str], delimiter: str | None) -> Array | None:
    filled = [line for line in lines if line and not line.isspace()]
    try:
        return np.loadtxt(filled, delimiter=delimiter, comments=None, ndmin=2) if filled else None
    except ValueError:
        return None


def _parse_row(line: str, row: int, delimiter: str | None, width: int) -> list[float]:
    cells = line.split(delimiter, width + 1000)
    if len(cells) != width:
        cause = "It may be truncated: complete" if len(cells) < width else "Correct"
        raise InputError(
            f"row {row} has {len(cells)} columns where {width} are expected. "
            f"{cause} or remove that row."
        )
    return [_parse_cell(cell, row, column) for column, cell in enumerate(cells, 1)]


def _parse_cell(cell: str, row: int, column: int) -> float:
    try:
        value = float(cell)
        found = "NaN" if np.isnan(value) else "infinity"
    except ValueError:
        value = np.nan
        found = repr(cell.strip()[:30]) if cell.strip() else "nothing"
    if not np.isfinite(value):
        raise InputError(
            f"row {row}, column {column} holds {found} where a finite number is expected. "
            "Correct or remove that row."
        )
    return value
