"""Minutes, hours and days as a time zone's clocks show them."""

from typing import Literal
from zoneinfo import ZoneInfo

import numpy as np
from numpy.typing import NDArray

from watchline.rules.schedule import MINUTE_MS, QUARTER_MS, utc_offsets_ms
from watchline.vision.errors import InputError

Interval = Literal["minute", "hour", "day"]

MAX_BUCKETS = {"minute": 50_000, "hour": 50_000, "day": 4_000}

_LENGTH_MS = {"minute": MINUTE_MS, "hour": 60 * MINUTE_MS, "day": 24 * 60 * MINUTE_MS}


def bucket_edges(start: int, end: int, interval: Interval, zone: ZoneInfo) -> NDArray[np.int64]:
    """The starts of the buckets that the range touches, then the end of the last one. Times are in ms."""
    length = _LENGTH_MS[interval]
    if (end - start) / length > MAX_BUCKETS[interval]:
        raise InputError(f"interval: the range has more than {MAX_BUCKETS[interval]:,} {interval}s")
    step = min(length, QUARTER_MS)
    times = np.arange(start // step * step - 3 * length, end + 3 * length, step)
    if interval != "minute":
        offsets = utc_offsets_ms(times, zone)
        local = times + offsets
        begins = np.diff(local // length) > 0
        if interval == "hour":  # the hour that comes twice is two buckets
            begins |= np.diff(offsets) != 0
        times = times[1:][begins]
    return times[np.searchsorted(times, start, "right") - 1 : np.searchsorted(times, end) + 1]
