"""Crowd counts, by the minute: of each camera's whole view, and of the zones of its rules."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import (
    BigInteger,
    Column,
    Connection,
    Double,
    ForeignKey,
    Integer,
    Table,
    bindparam,
    case,
    insert,
    select,
    update,
)

from watchline.store.schema import Id, metadata

_WHOLE_VIEW = 0

crowds = Table(
    "crowds",
    metadata,
    Column("camera", Id, ForeignKey("cameras.id"), primary_key=True),
    # The id of the zone's rule, or 0 for the whole view.
    Column("zone", Id, primary_key=True),
    Column("minute", BigInteger, primary_key=True),
    Column("samples", Integer, nullable=False),
    Column("total", Double, nullable=False),
    Column("peak", Double, nullable=False),
)

_people = bindparam("people", type_=Double)
_ADD = (
    update(crowds)
    .where(crowds.c.camera == bindparam("of"), crowds.c.zone == bindparam("within"), crowds.c.minute == bindparam("at"))
    .values(
        samples=crowds.c.samples + 1,
        total=crowds.c.total + _people,
        peak=case((crowds.c.peak < _people, _people), else_=crowds.c.peak),
    )
)


def add(connection: Connection, camera: int, time: float, by_rule: Mapping[int | None, float]) -> None:
    minute = int(time // 60)
    for rule, people in by_rule.items():
        zone = rule or _WHOLE_VIEW
        if not connection.execute(_ADD, {"of": camera, "within": zone, "at": minute, "people": people}).rowcount:
            values = {"camera": camera, "zone": zone, "minute": minute, "samples": 1, "total": people, "peak": people}
            connection.execute(insert(crowds), values)


def history(
    connection: Connection, camera: int, rule: int | None, edges_ms: NDArray[np.int64]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The mean and the peak between each two edges, which are whole minutes. NaN where nothing was counted."""
    edges = edges_ms // 60_000
    query = select(crowds.c.minute, crowds.c.samples, crowds.c.total, crowds.c.peak).where(
        crowds.c.camera == camera,
        crowds.c.zone == (rule or _WHOLE_VIEW),
        crowds.c.minute.between(int(edges[0]), int(edges[-1]) - 1),
    )
    minutes, samples, totals, peaks = np.array(list(map(tuple, connection.execute(query))), float).reshape(-1, 4).T
    buckets, count = np.searchsorted(edges, minutes, "right") - 1, len(edges) - 1
    highest = np.full(count, np.nan)
    np.fmax.at(highest, buckets, peaks)
    with np.errstate(invalid="ignore"):
        return np.bincount(buckets, totals, count) / np.bincount(buckets, samples, count), highest
