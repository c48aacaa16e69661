"""Keeps the areas' counts up with the events that are stored, and raises their capacity alarms."""

from collections import defaultdict
from collections.abc import Sequence
from zoneinfo import ZoneInfo

import numpy as np
from sqlalchemy import Connection, bindparam, select, update

from watchline.rules.schedule import time_zone
from watchline.store import events
from watchline.store.areas import ledger, records, standing
from watchline.store.areas.records import Area
from watchline.store.events import Event
from watchline.store.occurrence import Occurrence
from watchline.store.schema import area_lines, areas
from watchline.store.tracks.blocks import DAY_MS
from watchline.store.tracks.runs import LATEST

CAPACITY, CAPACITY_CLEARED = "capacity", "capacity_cleared"
"""The types of an area's events."""

_DUE = select(areas.c.id).where(areas.c.due <= bindparam("now"))
_LINES = select(area_lines).where(area_lines.c.rule.in_(bindparam("rules", expanding=True)))
_SET = update(areas).where(areas.c.id == bindparam("area"))


def crossings(connection: Connection, happened: Sequence[Occurrence]) -> dict[int, list[tuple[int, int, int]]]:
    """By area: the time and the kind of each step that these events make, and the event's place among them."""
    by_rule = defaultdict(list)
    for place, what in enumerate(happened):
        if what.type == "line":
            by_rule[what.rule].append((round(what.time * 1000), what.details.get("direction"), place))
    found = defaultdict(list)
    for line in connection.execute(_LINES, {"rules": list(by_rule)}) if by_rule else ():
        for time, direction, place in by_rule[line.rule]:
            if line.start <= time < line.end:
                found[line.area].append((time, ledger.IN if direction == line.inward else ledger.OUT, place))
    return found


def add_past(connection: Connection, area: Area, steps: ledger.Steps, now: int, zone: ZoneInfo) -> None:
    """Steps that were not seen live. Only what they make of the present count can raise an alarm."""
    ledger.add(connection, area.id, np.concatenate([steps, records.take_resets(connection, area, now, zone)]))
    connection.execute(_SET, {"area": area.id, "due": 0})


def follow(connection: Connection, new: Sequence[Event], now: float, site_zone: str) -> list[Event]:
    """The recorder calls it in each of its transactions, with the events stored in it. Returns those that it adds."""
    now_ms, zone = round(now * 1000), time_zone(site_zone)
    crossed = crossings(connection, [event.what for event in new])
    due = set(connection.scalars(_DUE, {"now": now_ms}))
    raised = []
    for number in sorted(due.union(crossed)):
        area = records.get(connection, number)
        assert area is not None
        steps = crossed.get(number, [])
        latest, _, place = max(steps, default=(now_ms, 0, None))
        until = max(now_ms, latest)
        moves = ledger.steps_of([step[0] for step in steps], [step[1] for step in steps])
        ledger.add(connection, number, np.concatenate([moves, records.take_resets(connection, area, until, zone)]))

        changed, count = ledger.last_before(connection, number, LATEST)
        over = area.definition.is_over(count, area.over)
        if over != area.over:
            camera = records.line_spells(connection, number)[-1].camera if place is None else new[place].camera
            missing = standing.at(connection, area, until, zone).gaps
            what = _occurrence(area, count, over, now_ms if place is None else changed, complete=not missing)
            raised.append(events.add(connection, camera, 0, what))
        if over != area.over or number in due:
            resets = area.definition.reset_times(until, until + 2 * DAY_MS, zone) if over else []
            connection.execute(_SET, {"area": number, "over": over, "due": min(resets, default=None)})
    return raised


def _occurrence(area: Area, count: int, over: bool, time: int, *, complete: bool) -> Occurrence:
    definition = area.definition
    details = {
        "area": area.id,
        "area_name": definition.name,
        "count": count,
        "capacity": definition.capacity,
        "per_m2": definition.density(count),
        "complete": complete,
    }
    return Occurrence(CAPACITY if over else CAPACITY_CLEARED, time / 1000, over, definition.priority, details=details)
