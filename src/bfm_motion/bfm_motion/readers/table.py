"""Delimited text as people and spreadsheets save it."""

import csv
import math
import re
from collections import Counter
from itertools import islice

from bfm_core import robot
from bfm_core.errors import InputError
from bfm_core.motion.options import Note, ReadOptions
from bfm_motion.readers.columns import clip_from_columns, unused_columns
from bfm_motion.readers.numbers import parse_rows
from bfm_motion.readers.raw import RawClip

MAX_TITLE_ROWS = 100
_MAX_ROW_CHARACTERS = 2**16
_SAMPLE_ROWS = 9
# Fewer numbers than a root pose needs: such a row is a title, such as a date.
_FEWEST_NUMBERS = 7
_DELIMITERS = ("\t", ";", "|", ",", None)
# A spreadsheet's #N/A or #DIV/0! is a bad value, not a comment.
_COMMENT = re.compile(r"(^|\s)#(?!N/A|[A-Z/0]{2,9}[!?]).*|^```.*")
_STATED_RATE = re.compile(
    r"\b(?:fps|frame ?rate)[\s:=,;\"]{1,9}(\d{1,4}(?:[.,]\d+)?)|\b(\d{1,4}(?:\.\d+)?) ?fps\b",
    re.IGNORECASE,
)


def read_table(text: str, options: ReadOptions) -> RawClip:
    """Read rows of numbers, after any title rows and header."""
    if "\0" in text[:4096]:
        raise InputError("it is in no known motion format. docs/motions.md lists the formats.")
    lines = text.replace("\N{MINUS SIGN}", "-").splitlines()
    start, delimiter = _find_data(lines)
    header = _find_header(lines[:start], delimiter)
    rows = [_plain_row(line, delimiter) for line in islice(lines, start, None)]
    if header:
        repeated = _plain_row(header, delimiter)
        rows = ["" if row == repeated else row for row in rows]
    widths = Counter(len(row.split(delimiter)) for row in islice(filter(None, rows), _SAMPLE_ROWS))
    width = widths.most_common(1)[0][0]
    names = _names(header, delimiter, width)
    if unused := unused_columns(names):
        width = len(names)
        rows = [row and _without_remarks(row, delimiter, unused) for row in rows]
    elif (kept := _without_labels(rows, delimiter, width)) < width:
        rows = [(delimiter or " ").join(row.split(delimiter)[:kept]) for row in rows]
        width, names = kept, names[:kept]
    values = parse_rows(rows, range(start + 1, len(lines) + 1), delimiter, width)
    clip = clip_from_columns(values, names if len(names) == width else None, options)
    stated = _STATED_RATE.search("\n".join(line for line in lines[:start] if line != header))
    if stated and clip.fps is None and options.fps is None:
        clip.fps = float((stated[1] or stated[2]).replace(",", "."))
        clip.notes.append(Note("title", f"states {clip.fps:g} fps", "detected"))
    return clip


def _find_data(lines: list[str]) -> tuple[int, str | None]:
    """The index of the first row of numbers, and its delimiter (None for spaces)."""
    filled = ((index, line) for index, line in enumerate(lines) if line.strip())
    widest = 0
    for index, line in islice(filled, MAX_TITLE_ROWS + 1):
        if len(line) > _MAX_ROW_CHARACTERS:
            raise InputError(f"row {index + 1} is far too wide. Write one frame a row.")
        for delimiter in _delimiters_to_try(line):
            cells = _plain_row(line, delimiter).split(delimiter)
            numbers = [float(cell) for cell in cells if _is_number(cell)]
            if 2 * len(numbers) <= len(cells) or _counts_columns(numbers):
                continue
            cut_short = len(numbers) == len(cells) > 2 and any(value % 1 for value in numbers)
            if len(numbers) >= _FEWEST_NUMBERS or cut_short:
                return index, delimiter
            widest = max(widest, len(cells))
    found = f"its rows have only {widest} columns" if widest else "it holds no rows of numbers"
    raise InputError(
        f"{found} (the first {MAX_TITLE_ROWS} were searched). A motion CSV has 36 columns: "
        "position, quaternion and 29 joints. docs/motions.md lists the other formats."
    )


def _delimiters_to_try(line: str) -> list[str | None]:
    # In "0,5 0,25" the commas are decimal; in "0, 0.25" they separate.
    if len(line.split()) >= _FEWEST_NUMBERS and not re.search(r'[;|"\t]|,\s|\s,', line):
        return [None]
    return [mark for mark in _DELIMITERS if mark is None or mark in line]


def _plain_row(line: str, delimiter: str | None) -> str:
    """The row with decimal points, and without quotes, comment or trailing delimiters."""
    if "#" in line or "`" in line:
        line = _COMMENT.sub("", line)
    if '"' in line and delimiter:
        cells = (cell.replace(",", ".") for cell in _quoted_cells(line, delimiter))
        line = delimiter.join(cell.replace(delimiter, " ") for cell in cells)
    elif delimiter != ",":
        line = line.replace(",", ".").replace('"', "")
    return line.rstrip(f"{delimiter or ''} \t\x1a\N{NO-BREAK SPACE}")


def _quoted_cells(line: str, delimiter: str) -> list[str]:
    try:
        return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
    except csv.Error:
        return [line]


def _find_header(titles: list[str], delimiter: str | None) -> str:
    """The row that names the columns: the one with most different cells, as units repeat."""
    counts = {line: len(set(line.split(delimiter))) for line in reversed(titles)}
    header = max(counts, key=counts.__getitem__, default="")
    return header if counts.get(header, 0) >= _FEWEST_NUMBERS else ""


def _names(header: str, delimiter: str | None, width: int) -> list[str]:
    header = header.lstrip("#% ")
    names = _quoted_cells(header, delimiter) if delimiter and header else header.split()
    while len(names) > width and not names[-1].strip():
        names.pop()
    if names and len(names) == width - 1:
        names.insert(0, "")  # R writes no name over its row numbers.
    return names


def _without_remarks(row: str, delimiter: str | None, unused: set[int]) -> str:
    """The row with a zero in each column that is not needed, and so may hold anything."""
    cells = row.split(delimiter)
    while len(cells) in unused:
        cells.append("")
    return (delimiter or " ").join("0" if i in unused else cell for i, cell in enumerate(cells))


def _without_labels(rows: list[str], delimiter: str | None, width: int) -> int:
    """The width without last columns, past a whole pose, in which no row has a finite number."""
    samples = [row.split(delimiter) for row in islice(filter(None, rows), _SAMPLE_ROWS)]
    while width > robot.QPOS_SIZE:
        cells = (cell for row in samples for cell in row[width - 1 : width])
        if any(_is_number(cell) and math.isfinite(float(cell)) for cell in cells):
            break
        width -= 1
    return width


def _counts_columns(numbers: list[float]) -> bool:
    """Whether this is the header 0, 1, 2, ... that pandas writes for unnamed columns."""
    return len(numbers) > 1 and numbers == [numbers[0] + step for step in range(len(numbers))]


def _is_number(cell: str) -> bool:
    try:
        float(cell)
    except ValueError:
        return False
    return True
