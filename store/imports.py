"""Recorded files as a camera's past.

An import's blocks of tracks are stored ahead, one to a transaction, where no reader finds them without their run.
The run, the events and the counts then follow in one transaction.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any
from zoneinfo import ZoneInfo

from sqlalchemy import Connection, delete, insert, select, update

from watchline.store import counts, coverage, events
from watchline.store.areas import capacity, ledger, records
from watchline.store.occurrence import Occurrence
from watchline.store.schema import imports
from watchline.store.search import REPORT_DELAY_SECONDS
from watchline.store.times import iso
from watchline.store.tracks.tables import blocks, runs
from watchline.vision.errors import InputError

FIRST_EPOCH = 1_000_000_000
"""An import's epoch is this plus its id. Taking the camera's next one would shut out its live worker."""

TRIMMED_SECONDS = 2.0
"""A recorder's consecutive files overlap a little. Up to this much at either end is left out, not refused."""


@dataclass(frozen=True, slots=True)
class Opening:
    """A time of which nothing is stored."""

    start: float
    end: float
    beyond: str
    """Why a file cannot go on after it."""


@dataclass(frozen=True, slots=True)
class Yield:
    """What a file's analysis found, apart from the blocks."""

    run: Mapping[str, Any]
    analysed: Sequence[tuple[float, float]]
    events: Sequence[Occurrence]


def _overlap(start: float, end: float) -> str:
    return f"the file overlaps what the camera has stored from {iso(start)} to {iso(end)}"


def opening(connection: Connection, camera: int, start: float, now: float) -> Opening:
    """The one for a file that begins at `start`. Raises InputError if there is none."""
    # A camera that has just come online has not reported it yet.
    present = now - REPORT_DELAY_SECONDS
    if start >= present:
        raise InputError("the file would begin in the future, or too recently to be a recording")
    free = start
    for since, until in coverage.analysed(connection, camera, start, present):
        if since > free:
            return Opening(free, since, _overlap(since, until))
        if until > start + TRIMMED_SECONDS:
            raise InputError(_overlap(since, until))
        free = until
    return Opening(free, present, "the file would reach into the present")


def begin(connection: Connection, camera: int, file: str, taken: Collection[int] = ()) -> int:
    """Returns the epoch, which is none of those `taken`."""
    while True:
        number: int = connection.scalars(insert(imports).values(camera=camera, file=file).returning(imports.c.id)).one()
        if FIRST_EPOCH + number not in taken:
            return FIRST_EPOCH + number
        # An id is never given twice.
        connection.execute(delete(imports).filter_by(id=number))


def add_block(connection: Connection, block: Mapping[str, Any]) -> None:
    connection.execute(insert(blocks), dict(block))


def publish(connection: Connection, camera: int, epoch: int, found: Yield, now: float, zone: ZoneInfo) -> int:
    """Returns the number of events stored."""
    start, end = found.analysed[0][0], found.analysed[-1][1]
    for taken in coverage.analysed(connection, camera, start, end):
        raise InputError(_overlap(*taken))
    connection.execute(insert(runs), dict(found.run))
    for interval in found.analysed:
        coverage.add(connection, camera, *interval)

    # Before it was made, a rule is counted from the tracks, so events there would count twice.
    fired = {what.rule for what in found.events if what.rule is not None}
    made = {rule: counts.rule_made_ms(connection, rule) for rule in fired}
    kept = [what for what in found.events if what.rule is not None and round(what.time * 1000) >= made[what.rule]]
    events.add_imported(connection, camera, epoch, kept)
    counts.tally(connection, kept)
    for number, crossed in capacity.crossings(connection, found.events).items():
        if area := records.get(connection, number):
            times, kinds, _ = zip(*crossed, strict=True)
            capacity.add_past(connection, area, ledger.steps_of(times, kinds), round(now * 1000), zone)
    connection.execute(update(imports).filter_by(id=epoch - FIRST_EPOCH).values(start=start, end=end, published=now))
    return len(kept)


def unpublished(connection: Connection) -> list[tuple[int, int]]:
    """The camera and epoch of each."""
    rows = connection.execute(select(imports.c.camera, imports.c.id).where(imports.c.published.is_(None)))
    return [(camera, FIRST_EPOCH + number) for camera, number in rows]


def discard(connection: Connection, camera: int, epoch: int) -> None:
    """Of one that was not published."""
    connection.execute(delete(blocks).filter_by(camera=camera, epoch=epoch))
    connection.execute(delete(imports).filter_by(id=epoch - FIRST_EPOCH))
