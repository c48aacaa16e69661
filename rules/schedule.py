"""Weekly schedules, and local time for many moments at once."""

import re
from collections.abc import Sequence
from datetime import datetime
from functools import cache
from typing import Annotated, Any, Literal, get_args
from zoneinfo import ZoneInfo, available_timezones

import numpy as np
from numpy.typing import NDArray
from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from watchline.rules.words import OneOrMore, Strict, folded
from watchline.vision.errors import InputError

MINUTE_MS = 60_000
DAY_MS = 24 * 60 * MINUTE_MS
QUARTER_MS = 15 * MINUTE_MS
"""Every time zone in use is a whole number of these from UTC, and changes its clocks on one."""

_DAY_MINUTES = 24 * 60
_WEEK_MINUTES = 7 * _DAY_MINUTES
_EPOCH_MINUTE_OF_WEEK = 3 * _DAY_MINUTES  # 1970 began on a Thursday

DayName = Literal["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
DAYS = get_args(DayName)
_FULL_NAMES = dict(
    zip(("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"), DAYS, strict=True)
)


@cache
def _zone_names() -> dict[str, str]:
    return {name.lower(): name for name in available_timezones()}


def time_zone(name: str) -> ZoneInfo:
    if (proper := "UTC" if name == "UTC" else _zone_names().get(folded(name))) is None:
        raise InputError(f"unknown time zone {name!r}: give a name such as Europe/Berlin")
    return ZoneInfo(proper)


def _offsets_on_grid(times_ms: NDArray[np.int64], step_ms: int, zone: ZoneInfo) -> NDArray[np.int64]:
    steps, index = np.unique(times_ms // step_ms, return_inverse=True)
    offsets = [datetime.fromtimestamp(step * (step_ms // 1000), zone).utcoffset() for step in steps.tolist()]
    return np.array([offset.total_seconds() * 1000 if offset else 0 for offset in offsets], np.int64)[index]


def utc_offsets_ms(times_ms: NDArray[np.int64], zone: ZoneInfo) -> NDArray[np.int64]:
    offsets = _offsets_on_grid(times_ms, DAY_MS, zone)
    clocks_change = offsets != _offsets_on_grid(times_ms + DAY_MS, DAY_MS, zone)
    offsets[clocks_change] = _offsets_on_grid(times_ms[clocks_change], QUARTER_MS, zone)
    return offsets


def _clock(text: Any) -> str:
    found = re.fullmatch(r"([01]?[0-9]|2[0-3]|24(?=:00)):([0-5][0-9])(:00)?", str(text).strip())
    if not found:
        raise ValueError(f"{text!r} is no time of day: write it as 06:30 or 22:00")
    return f"{int(found[1]):02}:{found[2]}"


def _day(name: Any) -> Any:
    return _FULL_NAMES.get(folded(name), folded(name)) if isinstance(name, str) else name


TimeZoneName = Annotated[str, AfterValidator(lambda name: time_zone(name).key)]
Clock = Annotated[str, BeforeValidator(_clock), Field(pattern=r"^\d\d:\d\d$")]


class Period(Strict):
    """Hours of the week. A period that ends before it starts runs on into the next day."""

    days: Annotated[tuple[Annotated[DayName, BeforeValidator(_day)], ...], OneOrMore] = Field(
        default=DAYS, min_length=1, max_length=7, description="The days on which it starts."
    )
    start: Clock = "00:00"
    end: Clock = "24:00"

    @model_validator(mode="after")
    def _has_length(self) -> "Period":
        if self.start == self.end:
            raise ValueError("start and end are the same: leave both out for the whole day")
        return self


class Schedule:
    def __init__(self, periods: Sequence[Period], zone: ZoneInfo) -> None:
        self._zone = zone
        self._minutes = np.zeros(_WEEK_MINUTES, bool)
        for period in periods:
            start, end = (int(clock[:2]) * 60 + int(clock[3:]) for clock in (period.start, period.end))
            minutes = np.arange(start, end if end > start else end + _DAY_MINUTES)
            for day in period.days:
                self._minutes[(DAYS.index(day) * _DAY_MINUTES + minutes) % _WEEK_MINUTES] = True

    def holds(self, times_ms: NDArray[np.int64]) -> NDArray[np.bool_]:
        local_ms = times_ms + utc_offsets_ms(times_ms, self._zone)
        return np.asarray(self._minutes[(local_ms // MINUTE_MS + _EPOCH_MINUTE_OF_WEEK) % _WEEK_MINUTES])

    def openings(self, start_ms: int, end_ms: int) -> NDArray[np.int64]:
        """The times at which it begins to hold: after the first of the two, up to and with the second."""
        changes = np.flatnonzero(np.diff(self._minutes))
        step = MINUTE_MS * int(np.gcd.reduce([QUARTER_MS // MINUTE_MS, *(changes + 1)]))
        times = np.arange(start_ms // step, end_ms // step + 1, dtype=np.int64) * step
        holds = self.holds(times)
        return times[1:][holds[1:] & ~holds[:-1]]
