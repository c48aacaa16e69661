"""Events by the minute, hour or day: as a saved rule raised them, or as any rule would have."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, bindparam, func, insert, select, update

from watchline.rules.events import DIRECTIONS, NO_TRACK
from watchline.rules.schedule import QUARTER_MS
from watchline.rules.schema import TrackRule
from watchline.store.occurrence import Occurrence
from watchline.store.past import Scope, events_in
from watchline.store.retention.policy import Kept, deleted
from watchline.store.rules import SavedRule
from watchline.store.schema import events, rule_versions
from watchline.store.search import Gap, gaps, merged
from watchline.store.tracks.tables import tallies

_KEY = ("rule", "start", "direction", "label")
_ADD = (
    update(tallies)
    .where(*(tallies.c[name] == bindparam(f"of_{name}") for name in _KEY))
    .values(count=tallies.c["count"] + bindparam("more"))
)


def tally(connection: Connection, happened: Iterable[Occurrence]) -> None:
    """The recorder calls it in the transaction that stores these events."""
    counts = Counter(
        (one.rule, round(one.time * 1000) // QUARTER_MS * QUARTER_MS, one.details.get("direction", ""), one.label or "")
        for one in happened
        if one.rule is not None
    )
    for key, count in counts.items():
        named = dict(zip(_KEY, key, strict=True))
        if not connection.execute(_ADD, {f"of_{name}": named[name] for name in _KEY} | {"more": count}).rowcount:
            connection.execute(insert(tallies), named | {"count": count})


def rule_made_ms(connection: Connection, rule: int) -> int:
    made = select(func.min(rule_versions.c.created)).where(rule_versions.c.rule == rule)
    created: float = connection.execute(made).scalar_one()
    return round(created * 1000)


def _sources(scope: Scope, saved: SavedRule, edges: NDArray[np.int64]) -> list[tuple[Kept, int, int]]:
    """From which records each part of the range is counted."""
    made = rule_made_ms(scope.connection, saved.id)
    since = max(scope.start, made)
    first = max(-(-scope.start // QUARTER_MS), made // QUARTER_MS) * QUARTER_MS
    last = scope.end // QUARTER_MS * QUARTER_MS
    parts: list[tuple[Kept, int, int]] = [("tracks", scope.start, min(scope.end, made))]
    if scope.end <= made or first >= last or (edges % QUARTER_MS).any():
        parts.append(("events", since, scope.end))
    else:
        parts += [("events", since, first), ("counts", first, last), ("events", last, scope.end)]
    return [part for part in parts if part[1] < part[2]]


def saved_gaps(scope: Scope, rules: Iterable[SavedRule], edges: NDArray[np.int64], now: float) -> list[Gap]:
    """When the cameras were not analysed, or the records that a rule is counted from have been deleted."""
    lost = [
        Gap(saved.camera, *span)
        for saved in rules
        for kept, start, end in _sources(scope, saved, edges)
        for span in deleted(scope.connection, kept, saved.camera, start / 1000, end / 1000)
    ]
    return merged([*gaps(scope, now, None), *lost])


class Counts:
    """A series for each pair of direction and class that occurs. Either is "" for events that have none."""

    def __init__(self, edges: NDArray[np.int64]) -> None:
        self.edges = edges
        self.series: dict[tuple[str, str], NDArray[np.int64]] = defaultdict(lambda: np.zeros(len(edges) - 1, np.int64))

    def add(self, key: tuple[str, str], times: NDArray[np.int64], weights: NDArray[np.int64] | None = None) -> None:
        buckets = np.searchsorted(self.edges, times, "right") - 1
        self.series[key] += np.bincount(buckets, weights, len(self.edges) - 1).astype(np.int64)

    def add_rows(self, rows: Iterable[tuple[str, str, int, int]]) -> None:
        """Of direction, class, time and count."""
        grouped: dict[tuple[str, str], list[int]] = defaultdict(list)
        for direction, label, time, count in rows:
            grouped[direction, label] += time, count
        for key, pairs in grouped.items():
            self.add(key, np.array(pairs[::2]), np.array(pairs[1::2]))

    def add_past(self, scope: Scope, rule: TrackRule) -> None:
        """What the rule would have raised."""
        no_class = 256
        for run, found in events_in(scope, rule):
            labels = np.where(found["track"] == NO_TRACK, no_class, found["label"].astype(np.intp))
            kinds = labels * 256 + found["what"]
            times = found["time"].copy()
            for kind in np.flatnonzero(np.bincount(kinds)).tolist():
                label, what = divmod(kind, 256)
                self.add(
                    (DIRECTIONS.get(what, ""), "" if label == no_class else run.classes[label]), times[kinds == kind]
                )

    def add_saved(self, scope: Scope, saved: SavedRule) -> None:
        """What the rule raised, and for the time before it was made, what it would have raised as it stands now."""
        for kept, start, end in _sources(scope, saved, self.edges):
            if kept == "events":
                self._add_events(scope.connection, saved.id, start, end)
            elif kept == "counts":
                quarters = select(tallies.c.direction, tallies.c.label, tallies.c.start, tallies.c["count"]).where(
                    tallies.c.rule == saved.id, tallies.c.start >= start, tallies.c.start < end
                )
                self.add_rows(scope.connection.execute(quarters).all())
            elif isinstance(saved.definition, TrackRule):
                self.add_past(replace(scope, cameras=[saved.camera], end=end), saved.definition)

    def _add_events(self, connection: Connection, rule: int, start: int, end: int) -> None:
        # Adding 0 keeps the database from walking all of the rule's events by their index, for a few minutes of them.
        of_rule = events.c.rule + 0 if end - start <= 2 * QUARTER_MS else events.c.rule
        query = select(events.c.details["direction"].as_string(), events.c.label, events.c.time).where(
            of_rule == rule, events.c.time >= (start - 0.5) / 1000, events.c.time < (end - 0.5) / 1000
        )
        for rows in connection.execute(query.execution_options(yield_per=10_000)).partitions():
            self.add_rows((direction or "", label or "", round(time * 1000), 1) for direction, label, time in rows)
