"""Reads MOTChallenge rows, as trackers and spreadsheets write them."""

from pathlib import Path

import numpy as np

from watchline.workers.offline.table import FRAME_NAMES, Layout, Rows, Table, read_table

__all__ = ["BOX", "FRAME", "ID", "NO_ID", "SCORE", "Rows", "read_rows"]

FRAME, ID, BOX, SCORE = 0, 1, slice(2, 6), 6
NO_ID = -1

_NAMES = (
    FRAME_NAMES,
    ("id", "track", "trackid", "objectid"),
    ("left", "x", "x1", "xmin", "bbleft"),
    ("top", "y", "y1", "ymin", "bbtop"),
    ("width", "w", "bbwidth"),
    ("height", "h", "bbheight"),
    ("score", "conf", "confidence"),
)


def read_rows(path: Path) -> Rows:
    """Seven columns, in order of frame. Further columns are ignored, and a missing score, or one of -1, becomes 1."""
    table = read_table(path, Layout(_NAMES, required=SCORE))
    rows = table.rows if table.rows.shape[1] > SCORE else np.column_stack([table.rows, np.ones(len(table.rows))])
    if (rows[:, SCORE] == -1).all():
        rows[:, SCORE] = 1
    _check(table, rows)
    rows[:, SCORE] = np.clip(rows[:, SCORE], 0, 1)
    return rows[np.argsort(rows[:, FRAME], kind="stable")]


def _check(table: Table, rows: Rows) -> None:
    frames, ids, scores = rows[:, FRAME], rows[:, ID], rows[:, SCORE]
    table.require((ids % 1 == 0) & (ids >= NO_ID), "an id is a whole number from 0, or -1 for a detection")
    table.require((rows[:, 4:6] > 0).all(axis=1), "width and height must be above 0")
    table.require((ids != NO_ID) | ((scores >= 0) & (scores <= 1)), "a detection's score must be from 0 to 1")
    is_first = np.zeros(len(rows), bool)
    is_first[np.unique(frames.astype(np.int64) << 32 | (ids.astype(np.int64) + 1), return_index=True)[1]] = True
    table.require(is_first | (ids == NO_ID), "this id already has a row in this frame")
