"""The crossings of an area's lines from before the area was made."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from sqlalchemy import Connection, select

from watchline.rules.events import DIRECTIONS
from watchline.rules.schema import Line
from watchline.store import rules
from watchline.store.areas import ledger
from watchline.store.areas.definition import Definition
from watchline.store.counts import rule_made_ms
from watchline.store.past import Scope, events_in
from watchline.store.retention import policy
from watchline.store.schema import events
from watchline.store.times import iso
from watchline.vision.errors import InputError


def _require(connection: Connection, kept: policy.Kept, start: int) -> None:
    """An area that began with a silent zero would be wrong until its next reset."""
    if start < (horizon := policy.horizon(connection, kept)) * 1000:
        raise InputError(f"start: the {kept} from before {iso(horizon)} have been deleted")


def stored_steps(
    connection: Connection, definition: Definition, start: int, after_event: int | None = None
) -> ledger.Steps:
    """From the events that the lines raised since `start`, or from only those committed after a cursor."""
    _require(connection, "events", start)
    found = [ledger.steps_of([], [])]
    for line in definition.lines:
        leads_in = events.c.details["direction"].as_string() == line.inward
        query = select(events.c.time, leads_in).where(events.c.time >= (start - 0.5) / 1000, events.c.type == "line")
        if after_event is None:
            # Adding 0 makes the database go by time, and not through all that the rule ever raised.
            query = query.where(events.c.rule + 0 == line.rule)
        else:
            query = query.where(events.c.rule == line.rule, events.c.id > after_event)
        for rows in connection.execute(query.execution_options(yield_per=10_000)).partitions():
            times, inward = zip(*rows, strict=True)
            found.append(ledger.steps_of(np.rint(np.array(times) * 1000), np.where(inward, ledger.IN, ledger.OUT)))
    return np.concatenate(found)


def searched_steps(scope: Scope, definition: Definition) -> Iterator[ledger.Steps]:
    """From the tracks, for the time before each line was drawn."""
    for line in definition.lines:
        saved, drawn = rules.get(scope.connection, line.rule), rule_made_ms(scope.connection, line.rule)
        if saved and isinstance(saved.definition, Line) and scope.start < drawn:
            _require(scope.connection, "tracks", scope.start)
            inward = next(code for code, name in DIRECTIONS.items() if name == line.inward)
            for _, marks in events_in(replace(scope, cameras=[saved.camera], end=drawn), saved.definition):
                yield ledger.steps_of(marks["time"], np.where(marks["what"] == inward, ledger.IN, ledger.OUT))
