"""Moves the log into blocks. Small blocks merge as they double, so each point is rewritten only a few times."""

import numpy as np
from sqlalchemy import Connection, delete, insert, select

from watchline.kernels.track_blocks import unpack
from watchline.kernels.track_points import STORED, Stored, joined
from watchline.store.tracks import blocks as layout
from watchline.store.tracks.blocks import DAY_MS, FORMAT, build, read_open_tracks
from watchline.store.tracks.tables import blocks, log


def due(connection: Connection) -> list[int]:
    """The cameras that have anything in the log."""
    return list(connection.scalars(select(log.c.camera).distinct().order_by(log.c.camera)))


def compact(connection: Connection, camera: int) -> None:
    """Does about one full block's work at most, so a camera with a long log is still due afterwards."""
    rows = 0
    for epoch in connection.scalars(select(log.c.epoch).where(log.c.camera == camera).distinct()).all():
        while rows < layout.MAX_ROWS // 2 and (taken := take_from_log(connection, camera, epoch)):
            rows += _write_block(connection, camera, epoch, *taken)


def take_from_log(
    connection: Connection, camera: int, epoch: int, after: int = -(2**62)
) -> tuple[Stored, int, int] | None:
    """The earliest rows known after `after` that fit one block, when the last became known, and their settled time."""
    query = select(log.c.known, log.c.settled, log.c.points).where(
        log.c.camera == camera, log.c.epoch == epoch, log.c.known > after
    )
    parts: list[Stored] = []
    rows = known = settled = 0
    with connection.execute(query.order_by(log.c.known).execution_options(yield_per=16)) as entries:
        for entry in entries:
            points = np.frombuffer(entry.points, STORED)
            if parts and (rows + len(points) > layout.MAX_ROWS or entry.known // DAY_MS != known // DAY_MS):
                break
            parts.append(points)
            rows, known, settled = rows + len(points), entry.known, entry.settled
    return (joined(parts), known, settled) if parts else None


def _write_block(connection: Connection, camera: int, epoch: int, points: Stored, known: int, settled: int) -> int:
    connection.execute(delete(log).where(log.c.camera == camera, log.c.epoch == epoch, log.c.known <= known))
    latest = (
        select(blocks.c.token, blocks.c.known, blocks.c.rows, blocks.c.open_tracks)
        .where(blocks.c.camera == camera, blocks.c.epoch == epoch)
        .order_by(blocks.c.known.desc())
        .limit(1)
    )
    parts, rows = [points], len(points)
    while last := connection.execute(latest).first():
        if last.rows > min(2 * rows, layout.MAX_ROWS - rows) or last.known // DAY_MS != known // DAY_MS:
            break
        taken = delete(blocks).where(blocks.c.token == last.token).returning(blocks.c.whole, blocks.c.cut)
        parts[:0] = map(unpack, connection.execute(taken).one())
        rows += last.rows
    block, contents = build(camera, epoch, joined(parts), settled, read_open_tracks(last.open_tracks) if last else {})
    connection.execute(insert(blocks), dict([("format", FORMAT), *block._asdict().items(), *contents.items()]))
    return rows
