"""Deletes the rows behind the horizons.

Each function yields after every transaction, all of which are short, so that its caller can let the recorder in.
"""

from collections.abc import Iterator
from typing import Any

from sqlalchemy import Column, ColumnElement, Connection, Table, bindparam, delete, func, literal, select

from watchline.rules.schedule import QUARTER_MS
from watchline.store import audit, schema
from watchline.store.crowds import crowds
from watchline.store.database import Database
from watchline.store.imports import FIRST_EPOCH
from watchline.store.retention import policy
from watchline.store.retention.policy import DAY_SECONDS, State
from watchline.store.schema import area_steps, coverage, events, imports, silences
from watchline.store.tracks.tables import blocks, log, runs, tallies

ROWS_AT_ONCE = 250
_BLOCKS_AT_ONCE = 1
"""One can be a megabyte, which SQLite overwrites."""

Steps = Iterator[None]


def _rows(database: Database, table: Table, *where: ColumnElement[bool], at_once: int | None = None) -> Steps:
    """They are looked for outside the writers' turn, where a long search holds up no one."""
    keys = list(table.primary_key)
    while True:
        with database.read() as connection:
            found = connection.execute(select(*keys).where(*where).limit(at_once or ROWS_AT_ONCE)).all()
        if not found:
            return
        with database.write(flush=False) as connection:
            connection.execute(
                delete(table).where(*(key == bindparam(key.name) for key in keys)), [r._asdict() for r in found]
            )
        yield


def _outlived(epoch: Column[Any], horizon: float) -> ColumnElement[bool]:
    """Rows that were recorded live, or by an import from before the horizon."""
    young = select(imports.c.id + FIRST_EPOCH).where(func.coalesce(imports.c.published, horizon) >= horizon)
    return epoch.not_in(young)


def _numbers(database: Database, table: Table) -> list[int]:
    with database.read() as connection:
        return list(connection.scalars(select(table.c.id)))


def oldest_tracks(connection: Connection) -> float | None:
    """When the first of those that were recorded live began."""
    started = connection.scalar(select(func.min(runs.c.started)).where(runs.c.epoch < FIRST_EPOCH))
    return None if started is None else started / 1000


def tracks(database: Database, horizon: float) -> Steps:
    before = round(horizon * 1000)
    with database.read() as connection:
        begun = select(runs.c.camera, runs.c.epoch).where(runs.c.started < before, _outlived(runs.c.epoch, horizon))
        old = connection.execute(begun).all()
    for camera, epoch in old:
        for table, at_once in ((blocks, _BLOCKS_AT_ONCE), (log, None), (runs, None)):
            where = table.c.camera == camera, table.c.epoch == epoch, table.c.known < before
            yield from _rows(database, table, *where, at_once=at_once)


def old_events(database: Database, horizon: float) -> Steps:
    """A day at a time, so that the events of an import are stepped over once and not for every batch."""
    start: float | None = 0.0
    while start is not None:
        end = min(horizon, start + DAY_SECONDS)
        yield from _rows(
            database, events, events.c.time >= start, events.c.time < end, _outlived(events.c.epoch, horizon)
        )
        with database.read() as connection:
            start = connection.scalar(
                select(func.min(events.c.time)).where(events.c.time >= end, events.c.time < horizon)
            )
    yield from _rows(database, silences, silences.c.end < horizon)


def _gone(database: Database, kept: policy.Kept, horizon: float) -> list[tuple[float, float]]:
    with database.read() as connection:
        return policy.deleted(connection, kept, None, 0, horizon)


def counts(database: Database, horizon: float) -> Steps:
    for start, end in _gone(database, "counts", horizon):
        first, last = round(start * 1000), round(end * 1000) - QUARTER_MS
        for rule in _numbers(database, schema.rules):
            yield from _rows(database, tallies, tallies.c.rule == rule, tallies.c.start.between(first, last))
        for area in _numbers(database, schema.areas):
            own = area_steps.c.area == area
            # The latest stays, because the count goes on from it.
            latest = select(func.max(area_steps.c.start)).where(own, area_steps.c.start <= last).correlate(None)
            yield from _rows(
                database, area_steps, own, area_steps.c.start >= first, area_steps.c.start < latest.scalar_subquery()
            )
        for camera in _numbers(database, schema.cameras):
            zones = select(schema.rules.c.id).filter_by(camera=camera).union(select(literal(0)))
            minutes = crowds.c.minute.between(start / 60, end / 60 - 1)
            yield from _rows(database, crowds, crowds.c.camera == camera, crowds.c.zone.in_(zones), minutes)


def _coverage(database: Database, state: State) -> Steps:
    """It vouches for every other kind of record, and so goes last."""
    longest = min(state.horizons, key=state.horizons.__getitem__)
    for start, end in _gone(database, longest, state.horizons[longest]):
        for camera in _numbers(database, schema.cameras):
            within = coverage.c.start.between(start, end), coverage.c.end <= end
            yield from _rows(database, coverage, coverage.c.camera == camera, *within)


def _audit(database: Database, before: float) -> Steps:
    while True:
        with database.write(flush=False) as connection:
            if not audit.purge(connection, before, ROWS_AT_ONCE):
                return
        yield


def everything(database: Database, now: float) -> Steps:
    with database.write() as connection:
        state = policy.advance(connection, now)
    yield from tracks(database, state.horizons["tracks"])
    yield from old_events(database, state.horizons["events"])
    yield from counts(database, state.horizons["counts"])
    yield from _coverage(database, state)
    if state.policy.audit_days is not None:
        yield from _audit(database, now - state.policy.audit_days * DAY_SECONDS)
