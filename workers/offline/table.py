"""Reads a table of numbers, as programs and spreadsheets write it."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from watchline.vision.errors import InputError

FRAME_NAMES = ("frame", "frameid", "framenumber", "frameno")
MAX_FRAME = 100_000_000
MAX_NUMBER = 1_000_000_000

Rows = NDArray[np.float64]

_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", re.IGNORECASE)
_FILLER = ' \t,;|"'


@dataclass(frozen=True)
class Layout:
    names: tuple[tuple[str, ...], ...]
    """For each column, what a header may call it. The first column is the frame."""
    required: int
    """So many of the first columns. One more may be optional."""

    def __str__(self) -> str:
        return ",".join(names[0] for names in self.names)


@dataclass(frozen=True)
class Table:
    path: Path
    rows: Rows
    line_numbers: list[int]

    def require(self, holds: NDArray[np.bool_] | np.bool_, demand: str) -> None:
        """Of every row."""
        if not holds.all():
            raise InputError(f"{self.path}, line {self.line_numbers[int(holds.argmin())]}: {demand}")


def read_table(path: Path, layout: Layout) -> Table:
    """The layout's columns in its order, without an optional one that the file lacks. Others are ignored."""
    try:
        text = path.read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path}: not text in UTF-8; expected rows of {layout}") from None
    lines = text.split("\n")
    numbers = [number for number, line in enumerate(lines, 1) if line.strip(_FILLER)]
    titles = next((index for index, number in enumerate(numbers) if _is_data(lines[number - 1], layout)), len(numbers))
    headings = [lines[number - 1] for number in numbers[:titles]]
    numbers = [number for number in numbers[titles:] if not lines[number - 1].startswith("#")]
    if not numbers:
        if headings and not any("frame" in heading.lower() for heading in headings):
            raise InputError(f"{path}: holds no rows of {layout}")
        return Table(path, np.empty((0, len(layout.names))), [])

    data = [lines[number - 1] for number in numbers]
    separator = next((mark for mark in ";\t|," if mark in data[0]), None)
    columns = _named_columns(path, headings, separator, layout) or list(range(len(layout.names)))
    if len(columns) > layout.required and not any(_is_filled(line, separator, columns[-1]) for line in data):
        del columns[-1]
    if separator not in (",", None) and not any("." in line for line in data):
        data = [line.replace(",", ".") for line in data]
    try:
        table = Table(path, _parse(data, separator, columns), numbers)
    except ValueError:
        number = numbers[_first_unreadable(data, separator, columns)]
        found = lines[number - 1][:60]
        raise InputError(f"{path}, line {number}: expected numbers for {layout}, not {found!r}") from None
    table.require((np.abs(table.rows) <= MAX_NUMBER).all(axis=1), f"numbers must be finite, and at most {MAX_NUMBER:,}")
    frames = table.rows[:, 0]
    table.require(
        (frames % 1 == 0) & (frames >= 1) & (frames <= MAX_FRAME), f"frames are whole numbers from 1 to {MAX_FRAME:,}"
    )
    return table


def _is_data(line: str, layout: Layout) -> bool:
    cells = re.split(f"[{_FILLER}]+", line.strip(_FILLER))
    numeric = [bool(_NUMBER.fullmatch(cell)) for cell in cells]
    # A faulty first row must be reported rather than passed over as a title, and a title may hold a date.
    least = layout.required // 2 if numeric[0] else layout.required - 1
    return not line.startswith("#") and sum(numeric) >= max(least, 2) and 2 * sum(numeric) > len(cells)


def _is_filled(line: str, separator: str | None, column: int) -> bool:
    return bool("".join(line.split(separator)[column : column + 1]).strip(_FILLER))


def _named_columns(path: Path, headings: list[str], separator: str | None, layout: Layout) -> list[int] | None:
    """The columns' places, if a line above the rows names them."""
    for heading in reversed(headings):
        cells = [re.sub(r"\(.*\)|[\W_]", "", cell.lower()) for cell in heading.lstrip("# ").split(separator)]
        places = [next((cells.index(name) for name in names if name in cells), None) for names in layout.names]
        if sum(place is not None for place in places) < max(layout.required // 2, 2):
            continue
        if None in (required := places[: layout.required]):
            lacking = layout.names[required.index(None)][0]
            raise InputError(f"{path}: the header has no column '{lacking}'; expected {layout}")
        if None in places and len(cells) > len(required) and required == list(range(len(required))):
            return None
        return [place for place in places if place is not None]
    return None


def _parse(data: list[str], separator: str | None, columns: list[int]) -> Rows:
    return np.loadtxt(data, delimiter=separator, usecols=columns, quotechar='"', comments=None, ndmin=2)


def _first_unreadable(data: list[str], separator: str | None, columns: list[int]) -> int:
    low, high = 0, len(data)
    while high - low > 1:
        middle = (low + high) // 2
        try:
            _parse(data[low:middle], separator, columns)
            low = middle
        except ValueError:
            high = middle
    return low
