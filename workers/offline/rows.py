"""Reads MOTChallenge rows, as trackers and spreadsheets write them."""

import re
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from watchline.vision.errors import InputError

FRAME, ID, BOX, SCORE = 0, 1, slice(2, 6), 6
NO_ID = -1
MAX_FRAME = 100_000_000
MAX_ID = 1_000_000_000

Rows = NDArray[np.float64]

_LAYOUT = "frame,id,left,top,width,height,score"
_NAMES = (
    ("frame", "frameid", "framenumber", "frameno"),
    ("id", "track", "trackid", "objectid"),
    ("left", "x", "x1", "xmin", "bbleft"),
    ("top", "y", "y1", "ymin", "bbtop"),
    ("width", "w", "bbwidth"),
    ("height", "h", "bbheight"),
    ("score", "conf", "confidence"),
)
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", re.IGNORECASE)
_FILLER = ' \t,;|"'


def read_rows(path: Path) -> Rows:
    """Seven columns, in order of frame. Further columns are ignored, and a missing score, or one of -1, becomes 1."""
    try:
        text = path.read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path}: not text in UTF-8; expected rows of {_LAYOUT}") from None
    lines = text.split("\n")
    numbers = [number for number, line in enumerate(lines, 1) if line.strip(_FILLER)]
    titles = next((index for index, number in enumerate(numbers) if _is_data(lines[number - 1])), len(numbers))
    headings = [lines[number - 1] for number in numbers[:titles]]
    numbers = [number for number in numbers[titles:] if not lines[number - 1].startswith("#")]
    if not numbers:
        if headings and not any("frame" in heading.lower() for heading in headings):
            raise InputError(f"{path}: holds no rows of {_LAYOUT}")
        return np.empty((0, 7))

    data = [lines[number - 1] for number in numbers]
    separator = next((mark for mark in ";\t|," if mark in data[0]), None)
    columns = _named_columns(path, headings, separator) or list(range(7))
    if len(columns) > SCORE and not any(_is_filled(line, separator, columns[SCORE]) for line in data):
        del columns[SCORE]
    if separator not in (",", None) and not any("." in line for line in data):
        data = [line.replace(",", ".") for line in data]
    try:
        rows = _parse(data, separator, columns)
    except ValueError:
        index = _first_unreadable(data, separator, columns)
        found = lines[numbers[index] - 1][:60]
        raise InputError(f"{path}, line {numbers[index]}: expected numbers for {_LAYOUT}, not {found!r}") from None
    if len(columns) == 6:
        rows = np.column_stack([rows, np.ones(len(rows))])
    if (rows[:, SCORE] == -1).all():
        rows[:, SCORE] = 1
    _check(path, rows, numbers)
    rows[:, SCORE] = np.clip(rows[:, SCORE], 0, 1)
    return rows[np.argsort(rows[:, FRAME], kind="stable")]


def _is_data(line: str) -> bool:
    cells = re.split(f"[{_FILLER}]+", line.strip(_FILLER))
    numeric = [bool(_NUMBER.fullmatch(cell)) for cell in cells]
    # A faulty first row must be reported rather than passed over as a title, and a title may hold a date.
    return not line.startswith("#") and sum(numeric) >= (3 if numeric[0] else 5) and 2 * sum(numeric) > len(cells)


def _is_filled(line: str, separator: str | None, column: int) -> bool:
    return bool("".join(line.split(separator)[column : column + 1]).strip(_FILLER))


def _named_columns(path: Path, headings: list[str], separator: str | None) -> list[int] | None:
    """The columns' places, if a line above the rows names them."""
    for heading in reversed(headings):
        cells = [re.sub(r"\(.*\)|[\W_]", "", cell.lower()) for cell in heading.lstrip("# ").split(separator)]
        places = [next((cells.index(name) for name in names if name in cells), None) for names in _NAMES]
        if sum(place is not None for place in places) < 3:
            continue
        if None in places[:6]:
            raise InputError(f"{path}: the header has no column '{_NAMES[places.index(None)][0]}'; expected {_LAYOUT}")
        if places[SCORE] is None and len(cells) > SCORE and places[:6] == list(range(6)):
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


def _check(path: Path, rows: Rows, line_numbers: list[int]) -> None:
    def require(holds: NDArray[np.bool_] | np.bool_, demand: str) -> None:
        if not holds.all():
            raise InputError(f"{path}, line {line_numbers[int(holds.argmin())]}: {demand}")

    require((np.abs(rows) <= MAX_ID).all(axis=1), f"numbers must be finite, and at most {MAX_ID:,}")
    frames, ids, scores = rows[:, FRAME], rows[:, ID], rows[:, SCORE]
    require(
        (frames % 1 == 0) & (frames >= 1) & (frames <= MAX_FRAME), f"frames are whole numbers from 1 to {MAX_FRAME:,}"
    )
    require((ids % 1 == 0) & (ids >= NO_ID), "an id is a whole number from 0, or -1 for a detection")
    require((rows[:, 4:6] > 0).all(axis=1), "width and height must be above 0")
    require((ids != NO_ID) | ((scores >= 0) & (scores <= 1)), "a detection's score must be from 0 to 1")
    is_first = np.zeros(len(rows), bool)
    is_first[np.unique(frames.astype(np.int64) << 32 | (ids.astype(np.int64) + 1), return_index=True)[1]] = True
    require(is_first | (ids == NO_ID), "this id already has a row in this frame")
