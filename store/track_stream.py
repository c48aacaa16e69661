"""All points of a range, in batches of bounded size.

Each batch is read in a transaction of its own, because a download can take hours and an open transaction would keep
the database's journal growing. The cursor is the time at which rows became known, which compaction does not change.
"""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, select

from watchline.kernels.track_blocks import by_track, unpack
from watchline.kernels.track_points import ENDS, STORED, Stored, boxes, joined, quantise
from watchline.rules.filters import labels_of
from watchline.store.database import Database
from watchline.store.tracks.compaction import take_from_log
from watchline.store.tracks.runs import LATEST, find_runs
from watchline.store.tracks.tables import blocks
from watchline.vision.tracks import POINT

SLICE_ROWS = 8192
LONGEST_PART = 50_000
"""A track that has gathered this many points is given as far as it has come, and goes on in a further part."""

_FRAMES_AT_ONCE = 4096

Heard = Iterable[tuple[Stored, int]]
"""Rows in order of track, and the time before which nothing is still to come."""


@dataclass(frozen=True, slots=True)
class Stretch:
    """What one run has in the range. Times are in ms."""

    database: Database
    camera: int
    epoch: int
    classes: list[str]
    labels: list[int]
    """Points of other classes are left out."""
    start: int
    end: int
    known: int
    closed: bool

    def heard(self) -> Iterator[tuple[Stored, int]]:
        """A track's end is among the rows only if one of its points is."""
        cursor, unfinished = self.start - 1, np.zeros(0, np.int64)
        while cursor < self.known:
            with self.database.read() as connection:
                taken = self._after(connection, cursor)
            if taken is None:
                break
            rows, following, settled = taken
            ends = (rows["flags"] & ENDS) != 0
            wanted = (rows["known"] > cursor) & (rows["known"] <= self.known)
            wanted &= (rows["time"] >= self.start) & (rows["time"] < self.end)
            points = wanted & ~ends & np.isin(rows["label"], self.labels)
            unfinished = np.union1d(unfinished, rows["track"][points])
            ends &= wanted
            ends[ends] = np.isin(rows["track"][ends], unfinished)
            unfinished = np.setdiff1d(unfinished, rows["track"][ends])
            yield by_track(rows.compress(points | ends))[0], settled
            cursor = following
            if settled >= self.end:
                break
        over = unfinished.tolist() if self.closed and self.known < self.end else []
        yield quantise(np.zeros(0, POINT), over, self.known, overhead=False), LATEST

    def _after(self, connection: Connection, cursor: int) -> tuple[Stored, int, int] | None:
        # Past the cache, where a month's export would push out what searches need.
        query = select(blocks.c.known, blocks.c.settled, blocks.c.whole, blocks.c.cut).where(
            blocks.c.camera == self.camera, blocks.c.epoch == self.epoch, blocks.c.known > cursor
        )
        if block := connection.execute(query.order_by(blocks.c.known).limit(1)).first():
            return joined([unpack(block.whole), unpack(block.cut)]), block.known, block.settled
        return take_from_log(connection, self.camera, self.epoch, cursor)


def stretches(
    database: Database, camera: int, start: int, end: int, classes: Collection[str] | None = None
) -> list[Stretch]:
    """In order of time. What is recorded after this call is left out."""
    with database.read() as connection:
        runs = sorted(find_runs(connection, [camera], start, end), key=lambda run: run.started)
    return [
        Stretch(
            database=database,
            camera=camera,
            epoch=run.epoch,
            classes=run.classes,
            labels=list(labels_of(classes, run.classes)),
            start=start,
            end=end,
            known=run.known,
            closed=run.closed,
        )
        for run in runs
    ]


def _sliced(rows: Stored, field: str) -> Iterator[Stored]:
    """Rows with the same value of the field, by which they are sorted, stay together."""
    keys = np.ascontiguousarray(rows[field])
    return filter(len, np.split(rows, np.searchsorted(keys, keys[SLICE_ROWS::SLICE_ROWS])))


def whole_tracks(heard: Heard) -> Iterator[Stored]:
    """Points track by track, with the tracks roughly in the order in which they ended."""
    held = np.zeros(0, STORED)
    for fresh, settled in heard:
        rows, bounds = by_track(joined([held, fresh]))
        ends, lengths = (rows["flags"] & ENDS) != 0, np.diff(bounds)
        ready = np.repeat(ends[bounds[1:] - 1] | (lengths >= LONGEST_PART) | (settled == LATEST), lengths)
        held = rows.compress(~ready)
        yield from _sliced(rows.compress(ready & ~ends), "track")


def in_time(heard: Heard) -> Iterator[Stored]:
    """Rows by time. Of one moment, the points come before the ends."""
    held = np.zeros(0, STORED)
    for fresh, settled in heard:
        rows = joined([held, fresh])
        rows = rows.take(np.argsort(2 * rows["time"] + (rows["flags"] & ENDS), kind="stable"))
        ready = np.searchsorted(rows["time"], settled)
        held = rows[ready:]
        yield from _sliced(rows[:ready], "time")


def on_frames(heard: Heard, origin: int, fps: float) -> Iterator[NDArray[np.float64]]:
    """Rows of frame, track, left, top, width, height and score, by frame, from each track's first point to its last.

    Frame 0 is at `origin`. A point belongs to the nearest frame, and between two an object moves in a straight line.
    """
    carried = np.zeros(0, STORED)
    legs = np.zeros((0, 2, 7))  # the row that each comes from, and the one that it leads to
    firsts = np.zeros(0, np.int64)  # the first frame of each that is still to be given
    for fresh, settled in heard:
        rows = joined([carried, fresh])
        order = np.argsort(rows["track"], kind="stable")
        rows, is_new = rows.take(order), order >= len(carried)
        ends, begins = (rows["flags"] & ENDS) != 0, np.diff(rows["track"], prepend=-1) != 0
        # A last point from before the settled time is one after which the track changed to an unwanted class.
        carried = rows.compress(np.roll(begins, -1) & ~ends & (rows["time"] >= settled))

        frames = np.rint((rows["time"] - origin) * (fps / 1000))
        table = np.column_stack([frames, rows["track"], boxes(rows), rows["score"]])
        to = np.flatnonzero(is_new & ~ends & (begins | (frames > np.roll(frames, 1))))
        source = to - ~begins[to]
        firsts = np.concatenate([firsts, (frames[source] + ~begins[to]).astype(np.int64)])
        order = np.argsort(firsts, kind="stable")
        legs, firsts = np.concatenate([legs, table[np.column_stack([source, to])]])[order], firsts[order]

        safe = int(min((settled - origin) * (fps / 1000), LATEST))
        while len(firsts) and firsts[0] < safe:
            until = min(safe, int(firsts[0]) + _FRAMES_AT_ONCE)
            count = int(np.searchsorted(firsts, until))
            yield _between(legs[:count], firsts[:count], until)
            unfinished = legs[:count][legs[:count, 1, 0] >= until]
            legs, firsts = legs[count - len(unfinished) :], firsts[count - len(unfinished) :]
            legs[: len(unfinished)], firsts[: len(unfinished)] = unfinished, until


def _between(legs: NDArray[np.float64], firsts: NDArray[np.int64], until: int) -> NDArray[np.float64]:
    lengths = np.minimum(legs[:, 1, 0].astype(np.int64) + 1, until) - firsts
    leg = np.repeat(np.arange(len(legs)), lengths)
    frames = np.arange(len(leg)) + (firsts - np.cumsum(lengths) + lengths)[leg]
    order = np.lexsort((legs[:, 0, 1][leg], frames))
    leg, frames = leg[order], frames[order]
    steps = legs[:, 1] - legs[:, 0]
    steps /= np.maximum(steps[:, :1], 1)
    rows: NDArray[np.float64] = legs[:, 0][leg]
    rows += (frames - rows[:, 0])[:, None] * steps[leg]
    return rows
