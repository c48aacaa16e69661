"""Times as callers give them. On every route, one without an offset is the site's time."""

import re
from datetime import datetime
from typing import Annotated, Any

from pydantic import Field, ValidationInfo, ValidatorFunctionWrapHandler, WrapValidator, field_validator

from watchline.rules.schedule import TimeZoneName, time_zone
from watchline.server.fields import Strict
from watchline.server.problems import about
from watchline.vision.errors import InputError

_REVERSED = "the range is reversed: end is before start"
_NUMBER = re.compile(r"[-+]?[\d.]+")
# In a URL, a + that was not encoded arrives as a space.
_LOST_PLUS = re.compile(r"(?<=\d)([T ]\d\d:[\d:.]+) (\d\d:?\d\d)$")


def _read(given: Any, parse: ValidatorFunctionWrapHandler) -> datetime:
    moment: datetime = parse(_LOST_PLUS.sub(r"\1+\2", given) if isinstance(given, str) else given)
    # A number counts from 1970, and 20260601 would quietly be a day in August of that year.
    if _NUMBER.fullmatch(str(given)) and moment.timestamp() and moment.year < 2000:
        raise ValueError("write a date as 2026-06-01, and a time as 2026-06-01T08:30")
    if not 1970 <= moment.year < 2200:
        raise ValueError("the year should be from 1970 to 2199")
    return moment


Moment = Annotated[datetime, WrapValidator(_read)]


class TimeRange(Strict):
    time_zone: TimeZoneName | None = Field(
        default=None, description="Of a `start` or `end` without an offset, and of any buckets. Unset, the site's."
    )
    start: Moment | None = Field(default=None, description="From this time.")
    end: Moment | None = Field(default=None, description="Before this time.")

    @field_validator("end")
    @classmethod
    def _in_order(cls, end: datetime | None, info: ValidationInfo) -> datetime | None:
        """Here too, so that the fault is told along with any others."""
        start = info.data.get("start")
        if start and end and bool(start.tzinfo) == bool(end.tzinfo) and end < start:
            raise ValueError(_REVERSED)
        return end

    def seconds(self, site_zone: str) -> tuple[float | None, float | None]:
        zone = time_zone(self.time_zone or site_zone)
        start, end = (
            None if given is None else given.replace(tzinfo=given.tzinfo or zone).timestamp()
            for given in (self.start, self.end)
        )
        with about("end"):
            if start is not None and end is not None and end < start:
                raise InputError(_REVERSED)
        return start, end


def seconds_of(moment: datetime, site_zone: str, field: str) -> float:
    """In whole milliseconds, for something to be stored, where guessing wrongly would falsify the record."""
    with about(field):
        if moment.tzinfo is None:
            moment = moment.replace(tzinfo=time_zone(site_zone))
            if moment.utcoffset() != moment.replace(fold=1).utcoffset():
                raise InputError(f"the clocks of {site_zone} skip or repeat this time, so give it with its offset")
        if moment.timestamp() < 0:
            raise InputError("it lies before 1970 in UTC")
    return round(moment.timestamp(), 3)
