"""How many were in an area, at one moment or over time, and whether every line was watched for that figure."""

from collections.abc import Iterator
from dataclasses import dataclass
from zoneinfo import ZoneInfo

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection

from watchline.store import search
from watchline.store.areas import ledger, records
from watchline.store.areas.records import Area
from watchline.store.past import Scope
from watchline.store.search import REPORT_DELAY_SECONDS, Gap
from watchline.store.tracks.runs import LATEST

Numbers = NDArray[np.int64]


@dataclass(frozen=True, slots=True)
class Standing:
    count: int
    since: int
    """The last reset or correction, on which the count builds."""
    gaps: list[Gap]
    """Since then."""


@dataclass(frozen=True, slots=True)
class Timeline:
    """The arrays have a value for each bucket."""

    counts: Numbers
    """At its end."""
    peaks: Numbers
    entered: Numbers
    left: Numbers
    known: NDArray[np.bool_]
    """Whether any of it lies in the range, after the area's start and before now."""
    complete: NDArray[np.bool_]
    corrections: list[tuple[int, int]]
    gaps: list[Gap]


def _gaps(connection: Connection, area: Area, start: int, end: int, now: int) -> list[Gap]:
    """When a line's camera was not analysed, or its rule did not count. Those of one camera are merged."""
    found = []
    for line in records.line_spells(connection, area.id):
        first, last = max(start, line.start), min(end, line.end, now)
        if first >= last:
            continue
        # Looking a little further back shows a camera to be alive whose last seconds are not yet on record.
        scope = Scope(connection, [line.camera], first - REPORT_DELAY_SECONDS * 1000, last)
        lost = [(gap.start, gap.end) for gap in search.gaps(scope, now / 1000, "counts")]
        lost += records.lapses(connection, line.rule)
        found += [Gap(line.camera, max(since, first / 1000), min(until, last / 1000)) for since, until in lost]
    return search.merged(found)


def _last_set(connection: Connection, area: Area, time: int, zone: ZoneInfo) -> int:
    # Resets reach the ledger with the next step after them, so no stored step is later than one that is still missing.
    missing = area.definition.reset_times(area.reset_until, time, zone)
    return max([ledger.last_set(connection, area.id, time), *missing])


def at(connection: Connection, area: Area, now: int, zone: ZoneInfo) -> Standing:
    changed, count = ledger.last_before(connection, area.id, LATEST)
    since = _last_set(connection, area, max(now, changed), zone)
    return Standing(count if changed >= since else 0, since, _gaps(connection, area, since, now, now))


def _steps(connection: Connection, area: Area, start: int, end: int, zone: ZoneInfo) -> Iterator[ledger.Steps]:
    yield from ledger.read(connection, area.id, start, end)
    yield ledger.steps_of(area.definition.reset_times(max(area.reset_until, start - 1), end - 1, zone), ledger.RESET)


def timeline(scope: Scope, area: Area, edges: Numbers, now: int, zone: ZoneInfo) -> Timeline:
    """`edges` are the starts of the buckets, and the end of the last."""
    connection, start = scope.connection, max(scope.start, area.start)
    end = max(start, min(scope.end, now + 1))
    edges = edges.clip(start, end)
    since = _last_set(connection, area, start, zone)
    changed, before = ledger.last_before(connection, area.id, start)

    buckets = len(edges) - 1
    peaks, entered, left = np.zeros((3, buckets), np.int64)
    lasts = np.full(buckets + 1, -1)
    lasts[0] = before if changed >= since else 0
    sets, corrections = [since], []
    for steps in filter(len, _steps(connection, area, start, end, zone)):
        kinds, places = steps["kind"], np.searchsorted(edges, steps["time"], "right") - 1
        entered += np.bincount(places[kinds == ledger.IN], minlength=buckets)
        left += np.bincount(places[kinds == ledger.OUT], minlength=buckets)
        firsts = np.flatnonzero(np.diff(places, prepend=-1))
        touched = places[firsts]
        peaks[touched] = np.maximum(peaks[touched], np.maximum.reduceat(steps["count"], firsts))
        lasts[touched + 1] = steps["count"][np.append(firsts[1:], len(steps)) - 1]
        sets += steps["time"][kinds <= ledger.CORRECTED].tolist()
        corrections += steps[["time", "count"]][kinds == ledger.CORRECTED].tolist()
    at_edges = lasts[np.maximum.accumulate(np.where(lasts >= 0, np.arange(buckets + 1), 0))]
    # A bucket that opens with a reset never held what the one before it ended with.
    peaks = np.maximum(peaks, np.where(np.isin(edges[:-1], sets), 0, at_edges[:-1]))

    gaps = _gaps(connection, area, since, end, now)
    builds_on = np.array(sets)[np.searchsorted(sets, edges[:-1], "right") - 1]
    begun = np.searchsorted(sorted(round(gap.start * 1000) for gap in gaps), edges[1:])
    over = np.searchsorted(sorted(round(gap.end * 1000) for gap in gaps), builds_on, "right")
    known = np.diff(edges) > 0
    return Timeline(at_edges[1:], peaks, entered, left, known, known & (begun == over), corrections, gaps)
