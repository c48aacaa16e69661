"""Saved areas, and which lines counted for them when."""

import math
from dataclasses import dataclass
from typing import Any
from zoneinfo import ZoneInfo

from sqlalchemy import Connection, Row, bindparam, delete, insert, select, update

from watchline.rules.schema import parse_rule
from watchline.store.areas import ledger
from watchline.store.areas.definition import Definition, misses_nobody
from watchline.store.paging import EVERYTHING, Window
from watchline.store.schema import area_lines, areas, rule_versions, rules
from watchline.store.tracks.runs import LATEST


@dataclass(frozen=True, slots=True)
class Area:
    id: int
    definition: Definition
    """Each line's `inward` is left or right."""
    start: int
    reset_until: int
    over: bool


@dataclass(frozen=True, slots=True)
class LineSpell:
    rule: int
    camera: int
    start: int
    end: int


_BY_ID = select(areas).where(areas.c.id == bindparam("area"))
_SPELLS = (
    select(area_lines.c.rule, rules.c.camera, area_lines.c.start, area_lines.c.end)
    .join(rules)
    .where(area_lines.c.area == bindparam("area"))
    .order_by(area_lines.c.id)
)
_VERSIONS = (
    select(rule_versions.c.created, rule_versions.c.definition, rules.c.removed)
    .join(rules)
    .where(rules.c.id == bindparam("rule"))
    .order_by(rule_versions.c.version)
)


def _area(row: Row[*tuple[Any, ...]]) -> Area:
    return Area(row.id, Definition.model_validate(row.definition), row.start, row.reset_until, row.over)


def add(connection: Connection, definition: Definition, start: int, count: int) -> Area:
    """It held `count` at its start."""
    values = {"definition": definition.model_dump(mode="json"), "start": start, "reset_until": start}
    area = _area(connection.execute(insert(areas).values(**values, due=0, over=False).returning(areas)).one())
    _add_lines(connection, area.id, definition, start)
    ledger.add(connection, area.id, ledger.steps_of([start], ledger.CORRECTED if count else ledger.RESET, count))
    return area


def get(connection: Connection, area: int) -> Area | None:
    row = connection.execute(_BY_ID, {"area": area}).first()
    return None if row is None else _area(row)


def find(connection: Connection, window: Window = EVERYTHING) -> list[Area]:
    return [_area(row) for row in connection.execute(window.apply(select(areas), areas.c.id))]


def change(connection: Connection, area: Area, definition: Definition, now: int, zone: ZoneInfo) -> None:
    """The history stays as the earlier lines and resets made it."""
    ledger.add(connection, area.id, take_resets(connection, area, now, zone))
    if definition.lines != area.definition.lines:
        connection.execute(
            update(area_lines).where(area_lines.c.area == area.id, area_lines.c.end > now).values(end=now)
        )
        _add_lines(connection, area.id, definition, now)
    values = {"definition": definition.model_dump(mode="json"), "reset_until": max(now, area.reset_until), "due": 0}
    connection.execute(update(areas).where(areas.c.id == area.id).values(values))


def correct(connection: Connection, area: Area, count: int, time: int, zone: ZoneInfo) -> None:
    """Says how many were inside at that time. Those who came or went since are counted on from there."""
    ledger.add(connection, area.id, take_resets(connection, area, time, zone))
    ledger.add(connection, area.id, ledger.steps_of([time], ledger.CORRECTED, count))
    connection.execute(update(areas).where(areas.c.id == area.id).values(due=0))


def remove(connection: Connection, area: int) -> None:
    """Its history goes with it."""
    connection.execute(delete(areas).where(areas.c.id == area))


def take_resets(connection: Connection, area: Area, until: int, zone: ZoneInfo) -> ledger.Steps:
    """Those that the ledger lacks. The caller must add them."""
    if times := area.definition.reset_times(area.reset_until, until, zone):
        connection.execute(update(areas).where(areas.c.id == area.id).values(reset_until=until))
    return ledger.steps_of(times, ledger.RESET)


def line_spells(connection: Connection, area: int) -> list[LineSpell]:
    """The present lines come last."""
    return [LineSpell(*row) for row in connection.execute(_SPELLS, {"area": area})]


def lapses(connection: Connection, rule: int) -> list[tuple[float, float]]:
    """When, in seconds, the rule was removed, or changed into one that does not report every crossing."""
    versions = connection.execute(_VERSIONS, {"rule": rule}).all()
    removed = versions[-1].removed
    ends = [*(version.created for version in versions[1:]), math.inf]
    return [
        (version.created, end)
        for version, end in zip(versions, ends, strict=True)
        if not misses_nobody(parse_rule(version.definition))
    ] + ([] if removed is None else [(removed, math.inf)])


def _add_lines(connection: Connection, area: int, definition: Definition, start: int) -> None:
    spell = {"area": area, "start": start, "end": LATEST}
    connection.execute(insert(area_lines), [spell | line.model_dump() for line in definition.lines])
