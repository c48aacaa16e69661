"""The hot log, to which the recorder adds each camera's new points as they come."""

import numpy as np
from sqlalchemy import Connection, bindparam, insert, update

from watchline.rules.engine import Chunk
from watchline.store.tracks.blocks import DAY_MS
from watchline.store.tracks.tables import log, runs

_ADVANCE = update(runs).where(runs.c.camera == bindparam("of_camera"), runs.c.epoch == bindparam("of_epoch"))
_ADD = insert(log)


def append(connection: Connection, camera: int, epoch: int, chunk: Chunk) -> None:
    """An epoch's chunks come from one engine, in order, each once. An empty one only moves the clock."""
    if chunk.started is None:
        return
    state = {"classes": chunk.classes, "known": chunk.known, "settled": chunk.settled, "closed": False}
    if not connection.execute(_ADVANCE, {"of_camera": camera, "of_epoch": epoch, **state}).rowcount:
        connection.execute(insert(runs).values(camera=camera, epoch=epoch, started=chunk.started, **state))
    if not chunk.rows:
        return
    points = chunk.points
    days = points["known"] // DAY_MS
    parts = [points] if days[0] == days[-1] else np.split(points, np.flatnonzero(np.diff(days)) + 1)
    for part in parts:
        # The chunk's settled time is true only once all of it has been heard.
        settled = chunk.settled if part is parts[-1] else min(chunk.settled, chunk.started)
        known, rows = int(part["known"][-1]), part.view(np.uint8).tobytes()
        connection.execute(_ADD, {"camera": camera, "epoch": epoch, "known": known, "settled": settled, "points": rows})


def close(connection: Connection, camera: int) -> None:
    """Ends the camera's open tracks at their last points. As live, no rule hears of it."""
    connection.execute(update(runs).where(runs.c.camera == camera, ~runs.c.closed).values(closed=True))
