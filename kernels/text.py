"""Many rows of text from arrays, without the interpreter's lock, so that an export holds up no other thread."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from watchline.kernels import _text

_TIME, _WORD, _THOUSANDTHS = -1, -2, -3
_LONGEST_NUMBER = 22
_YEAR_10000_MS = 253_402_300_800_000


@dataclass(frozen=True, slots=True)
class Column:
    form: int
    values: NDArray[np.int64]
    words: Sequence[str] = ()


@dataclass(frozen=True, slots=True)
class When:
    """Parts that only some rows have."""

    holds: NDArray[np.bool_]
    parts: Sequence["Part"]


Part = str | Column | When | list["Part"]


def number(values: ArrayLike, decimals: int = 0) -> Column:
    given = np.asarray(values)
    if not 0 <= decimals <= 9:
        raise ValueError("expected up to nine decimals")
    if given.dtype.kind in "iub" and not decimals:
        return Column(0, given.astype(np.int64, copy=False))
    scaled = np.rint(given * 10.0**decimals)
    if not (np.abs(scaled) < 2**62).all():
        raise ValueError("a number is not finite, or too large")
    return Column(decimals, scaled.astype(np.int64))


def word(indices: ArrayLike, words: Sequence[str]) -> Column:
    chosen = np.asarray(indices, np.int64)
    if len(chosen) and not 0 <= chosen.min() <= chosen.max() < len(words):
        raise ValueError("an index names no word")
    return Column(_WORD, chosen, words)


def moment(times_ms: ArrayLike, point: str = ".", end: str = "Z") -> Part:
    """As in 2026-06-01T08:30:00.250Z."""
    times = np.ascontiguousarray(times_ms, np.int64)
    if len(times) and not 0 <= times.min() <= times.max() < _YEAR_10000_MS:
        raise ValueError("a time is not between 1970 and 9999")
    return [Column(_TIME, times // 1000), point, Column(_THOUSANDTHS, times), end]


def _flat(parts: Sequence[Part], conditions: list[NDArray[np.bool_]], under: int) -> Iterator[tuple[str | Column, int]]:
    """Each with the place of its condition, which it adds to the list."""
    for part in parts:
        if isinstance(part, When):
            conditions.append(conditions[under] & part.holds)
            yield from _flat(part.parts, conditions, len(conditions) - 1)
        elif isinstance(part, list):
            yield from _flat(part, conditions, under)
        else:
            yield part, under


def rows(count: int, *parts: Part) -> bytes:
    """The parts one after another for each row, in UTF-8. Text is taken as it is, so escape it first."""
    if not count:
        return b""
    conditions = [np.ones(count, bool)]
    values: list[NDArray[np.int64]] = [np.zeros(count, np.int64)]
    words: list[bytes] = []
    pieces: list[tuple[int, int, int, int]] = []
    longest: list[tuple[int, int]] = []
    for part, condition in _flat(parts, conditions, 0):
        choices = [text.encode() for text in ([part] if isinstance(part, str) else part.words)]
        longest.append((condition, max(map(len, choices), default=_LONGEST_NUMBER)))
        if isinstance(part, Column):
            pieces.append((part.form, len(values), condition, len(words)))
            values.append(part.values)
        elif pieces and pieces[-1][:3] == (_WORD, 0, condition):
            choices = [words.pop() + choices[0]]
        else:
            pieces.append((_WORD, 0, condition, len(words)))
        words += choices
    held = [np.count_nonzero(condition) for condition in conditions]
    out = np.empty(sum(held[condition] * size for condition, size in longest) + 1, np.uint8)
    word_ends = np.cumsum([0, *map(len, words)], dtype=np.int64)
    table, holds = np.stack(values), np.stack(conditions).view(np.uint8)
    size = _text.write(np.array(pieces, np.int64).reshape(-1, 4), word_ends, b"".join(words) + b" ", table, holds, out)
    return out[:size].tobytes()
