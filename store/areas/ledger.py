"""Every change of an area's count, in order of time.

The count never falls below zero, so it depends on the order of the steps. Cameras report a little early or late, and
a step is therefore put in at its own time, after which the later ones are counted again.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sqlalchemy import Connection, bindparam, delete, func, insert, select

from watchline.rules.schedule import QUARTER_MS
from watchline.store.schema import area_steps

# In the order in which steps of the same millisecond apply.
RESET, CORRECTED, IN, OUT = range(4)

STEP = np.dtype([("time", "<i8"), ("kind", "u1"), ("count", "<i4")])
"""The count is that after the step. A reset or a correction sets it, and for the others it is worked out."""

Steps = NDArray[np.void]

_QUARTERS_AT_ONCE = 512

_OF_AREA = area_steps.c.area == bindparam("area")
_BEFORE = (
    select(area_steps.c.steps)
    .where(_OF_AREA, area_steps.c.start < bindparam("quarter"))
    .order_by(area_steps.c.start.desc())
    .limit(1)
)
_BETWEEN = _OF_AREA, area_steps.c.start >= bindparam("first"), area_steps.c.start < bindparam("beyond")
_READ = select(area_steps.c.steps).where(*_BETWEEN).order_by(area_steps.c.start).limit(_QUARTERS_AT_ONCE)
_DELETE = delete(area_steps).where(*_BETWEEN)
_LAST_SET = select(func.max(area_steps.c.last_set)).where(_OF_AREA, area_steps.c.last_set <= bindparam("time"))


def steps_of(times: ArrayLike, kinds: ArrayLike, counts: ArrayLike = 0) -> Steps:
    steps = np.empty(np.size(times), STEP)
    steps["time"], steps["kind"], steps["count"] = times, kinds, counts
    return steps


def counted(steps: Steps, before: int) -> Steps:
    """In order, with their counts, for an area that held `before`."""
    steps = steps.take(np.lexsort((steps["kind"], steps["time"])))
    kinds = steps["kind"]
    sets = kinds <= CORRECTED
    spell = np.cumsum(sets)
    walk = np.cumsum((kinds == IN).astype(np.int64) - (kinds == OUT))
    unbounded = walk + np.concatenate([[before], steps["count"][sets] - walk[sets]])[spell]
    # Each exit from an empty area is forgiven. Later spells are shifted down, so none sees an earlier one's lowest.
    shift = spell * (len(steps) + 1)
    steps["count"] = unbounded - np.minimum.accumulate(np.minimum(unbounded, 0) - shift) - shift
    return steps


def _quarter(time: int) -> int:
    return int(time) // QUARTER_MS * QUARTER_MS


def _batches(connection: Connection, area: int, first: int, beyond: int) -> Iterator[Steps]:
    """Of whole quarters."""
    while parts := connection.scalars(_READ, {"area": area, "first": first, "beyond": beyond}).all():
        steps = np.frombuffer(b"".join(parts), STEP)
        yield steps
        if len(parts) < _QUARTERS_AT_ONCE:
            return
        first = _quarter(steps["time"][-1]) + QUARTER_MS


def read(connection: Connection, area: int, start: int, end: int) -> Iterator[Steps]:
    """In batches, in order."""
    for steps in _batches(connection, area, _quarter(start), end):
        yield steps[slice(*np.searchsorted(steps["time"], [start, end]))]


def last_before(connection: Connection, area: int, time: int) -> tuple[int, int]:
    """The time and count of the last step before that time, or zeros."""
    for quarter in (time, _quarter(time)):
        steps = np.frombuffer(connection.scalar(_BEFORE, {"area": area, "quarter": quarter}) or b"", STEP)
        if earlier := int(np.searchsorted(steps["time"], time)):
            return int(steps["time"][earlier - 1]), int(steps["count"][earlier - 1])
    return 0, 0


def last_set(connection: Connection, area: int, time: int) -> int:
    """When the count was last reset or corrected, up to and including that time. Zero if it never was."""
    found = [connection.scalar(_LAST_SET, {"area": area, "time": time}) or 0]
    for steps in read(connection, area, _quarter(time), time + 1):
        found += steps["time"][steps["kind"] <= CORRECTED].tolist()
    return int(max(found))


def add(connection: Connection, area: int, new: Steps) -> None:
    if not len(new):
        return
    first, beyond = _quarter(new["time"].min()), _quarter(new["time"].max()) + QUARTER_MS
    _, count = last_before(connection, area, first)
    steps = counted(np.concatenate([*_batches(connection, area, first, beyond), new]), count)
    _write(connection, area, steps)
    for stored in _batches(connection, area, beyond, 2**62):
        steps = counted(stored, int(steps["count"][-1]))
        changed = np.flatnonzero(steps["count"] != stored["count"])
        if len(changed):
            end = _quarter(steps["time"][changed[-1]]) + QUARTER_MS
            _write(connection, area, steps[: np.searchsorted(steps["time"], end)])
        if steps["count"][-1] == stored["count"][-1]:
            return


def _write(connection: Connection, area: int, steps: Steps) -> None:
    """In place of all that the quarters from the first to the last of them held."""
    quarters = steps["time"] // QUARTER_MS * QUARTER_MS
    connection.execute(_DELETE, {"area": area, "first": int(quarters[0]), "beyond": int(quarters[-1]) + 1})
    rows = []
    for part in np.split(steps, np.flatnonzero(np.diff(quarters)) + 1):
        last = max(part["time"][part["kind"] <= CORRECTED].tolist(), default=None)
        rows.append({"area": area, "start": _quarter(part["time"][0]), "last_set": last, "steps": part.tobytes()})
    connection.execute(insert(area_steps), rows)
