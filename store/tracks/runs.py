"""Reads a run as a row of blocks. What is still in the log is packed on the spot, so readers know only one form."""

import math
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property

from sqlalchemy import Connection, bindparam, func, select

from watchline.store.tracks import cache
from watchline.store.tracks.blocks import Block, Part, build, expanded, read_open_tracks
from watchline.store.tracks.compaction import take_from_log
from watchline.store.tracks.tables import blocks, runs

EARLIEST, LATEST = -(2**62), 2**62

_OF_RUN = (blocks.c.camera == bindparam("camera")) & (blocks.c.epoch == bindparam("epoch"))
_BLOCKS = select(*(blocks.c[name] for name in Block._fields)).where(_OF_RUN)
_IN_RANGE = _BLOCKS.where(blocks.c.known >= bindparam("start"), blocks.c.since < bindparam("end")).order_by(
    blocks.c.known
)
_PARTS = {
    part: select(blocks.c[part]).where(blocks.c.token == bindparam("token"))
    for part in ("whole", "cut", "heat", "open_tracks")
}

_LATE_POINT_MS = 60_000
"""How long before its engine's first update a run's first point may lie."""


def milliseconds(start: float | None, end: float | None) -> tuple[int, int]:
    """A range in seconds, either end of which may be open, as the stored times that fall in it."""
    return (
        EARLIEST if start is None else math.ceil(round(start * 1000, 2)),
        LATEST if end is None else math.ceil(round(end * 1000, 2)),
    )


@dataclass
class Run:
    """Use it within the one transaction that found it, or compaction may move its rows away."""

    connection: Connection
    camera: int
    epoch: int
    classes: list[str]
    started: int
    known: int
    settled: int
    closed: bool
    _fresh_parts: dict[int, dict[Part, bytes]] = field(default_factory=dict)

    def blocks(self, start: int = EARLIEST, end: int = LATEST) -> list[Block]:
        """In order: those that reach up to `start`, and in which a track that began before `end` is open."""
        stored = self.connection.execute(_IN_RANGE, self._key | {"start": start, "end": end})
        return [*map(Block._make, stored), *(b for b in self._fresh if b.known >= start and b.since < end)]

    def track_start(self, time: int) -> int:
        """The earliest start of a track that lasts until `time` or later; `time` itself if that is earlier."""
        query = select(func.min(blocks.c.since)).where(_OF_RUN, blocks.c.known >= time)
        stored = self.connection.scalar(query, self._key)
        fresh = (block.since for block in self._fresh if block.known >= time)
        return min([time, time if stored is None else stored, *fresh])

    def blocks_that_may_begin(self, track: int) -> list[Block]:
        query = _BLOCKS.where(blocks.c.last_new >= track, blocks.c.first_new <= track)
        stored = sorted(map(Block._make, self.connection.execute(query, self._key)), key=lambda block: block.known)
        return [*stored, *(block for block in self._fresh if block.first_new <= track <= block.last_new)]

    def read(self, block: Block, part: Part) -> bytes:
        if block.token in self._fresh_parts:
            return expanded(part, self._fresh_parts[block.token][part])
        content = cache.parts.get((block.token, part))
        if content is None:
            content = expanded(part, self.connection.execute(_PARTS[part], {"token": block.token}).scalar_one())
            cache.parts.put((block.token, part), content)
        return content

    @property
    def _key(self) -> dict[str, int]:
        return {"camera": self.camera, "epoch": self.epoch}

    @cached_property
    def _fresh(self) -> list[Block]:
        fresh: list[Block] = []
        open_tracks = None
        while taken := take_from_log(self.connection, self.camera, self.epoch, fresh[-1].known if fresh else EARLIEST):
            if open_tracks is None:
                last = select(blocks.c.open_tracks).where(_OF_RUN).order_by(blocks.c.known.desc()).limit(1)
                open_tracks = self.connection.scalar(last, self._key) or b""
            points, _, settled = taken
            block, parts = build(self.camera, self.epoch, points, settled, read_open_tracks(open_tracks))
            fresh.append(block)
            self._fresh_parts[block.token], open_tracks = parts, parts["open_tracks"]
        return fresh


def find_runs(
    connection: Connection, cameras: Collection[int] | None, start: int = EARLIEST, end: int = LATEST
) -> list[Run]:
    """Those that overlap the range, the one that lasted longest first."""
    query = select(runs).where(runs.c.known >= start, runs.c.started < end + _LATE_POINT_MS)
    if cameras is not None:
        query = query.where(runs.c.camera.in_(cameras))
    return [Run(connection, *row) for row in connection.execute(query.order_by(runs.c.known.desc()))]


def get_run(connection: Connection, camera: int, epoch: int) -> Run | None:
    row = connection.execute(select(runs).where(runs.c.camera == camera, runs.c.epoch == epoch)).first()
    return Run(connection, *row) if row else None
