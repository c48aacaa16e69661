"""Runs a rule over stored tracks, and gives the events that it would have raised live."""

import hashlib
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from zoneinfo import ZoneInfo

import numpy as np
from sqlalchemy import Connection

from watchline.kernels.track_points import joined
from watchline.kernels.watch import MARK, Marks, Watcher
from watchline.rules.judge import Judge, check_calibrated, memory_ms
from watchline.rules.schema import TrackRule
from watchline.store import calibrations
from watchline.store.tracks import cache
from watchline.store.tracks.blocks import DAY_MS, Block
from watchline.store.tracks.runs import EARLIEST, LATEST, Run, find_runs
from watchline.vision.calibration import History
from watchline.vision.errors import InputError

BATCH_MARKS = 20_000
"""Marks are judged about this many at a time, which bounds a search's memory."""

_ALL_CELLS = 2**64 - 1


@dataclass(frozen=True)
class Scope:
    """Where and when to look. Times are in ms, and `end` is left out."""

    connection: Connection
    cameras: Collection[int]
    start: int = EARLIEST
    end: int = LATEST
    time_zone: ZoneInfo | None = None
    """The site's, for rules with a schedule."""
    _histories: dict[int, History] = field(default_factory=dict)

    def runs(self) -> list[Run]:
        return find_runs(self.connection, self.cameras, self.start, self.end)

    def history(self, camera: int) -> History:
        if camera not in self._histories:
            self._histories[camera] = History(calibrations.in_time(self.connection, camera))
        return self._histories[camera]

    def judge(self, run: Run, rule: TrackRule) -> Judge:
        judge = Judge(rule, run.started, self.time_zone, self.history(run.camera).grounds)
        judge.set_classes(run.classes)
        judge.foresee(run.known)
        return judge

    def check(self, rule: TrackRule) -> None:
        for camera in self.cameras if rule.field_in_metres() else ():
            try:
                check_calibrated(rule, bool(self.history(camera)))
            except InputError as error:
                raise InputError(f"{error}, and camera {camera} has none") from None


def blocks_for(run: Run, start: int, end: int) -> list[Block]:
    """Those that hold any part of a track that was in view between the two times."""
    return run.blocks(run.track_start(start), end)


def marks_in(run: Run, block: Block, watcher: Watcher, start: int, end: int, name: bytes = b"") -> list[Marks]:
    """Feeds the next block to the watcher. Only marks between the two times are sure to be right and complete.

    `name` stands for all that the watcher's marks depend on. With one, they are remembered.
    """
    found = []
    if block.known >= start and block.first_time < end and watcher.may_mark(block.cells & _ALL_CELLS):
        if name and (remembered := cache.marks.get((block.token, name))) is not None:
            found.append(np.frombuffer(remembered, MARK))
        else:
            watcher.scan(run.read(block, "whole"), whole=True)
            found.append(watcher.take())
            if name:
                cache.marks.put((block.token, name), found[0].view(np.uint8).tobytes())
    if watcher.scan(run.read(block, "cut"), whole=False):
        found.append(watcher.take())
    return found


def _events(scope: Scope, run: Run, rule: TrackRule, start: int, end: int) -> Iterator[Marks]:
    """For a rule with a cool-down, nothing may have been cooling down at `start`."""
    judge = scope.judge(run, rule)
    grounds = scope.history(run.camera).grounds
    terms = rule.plan(), rule.classes, run.classes, rule.schedule and (rule.schedule, scope.time_zone)
    name = hashlib.sha256(repr(terms).encode() + grounds.tobytes()).digest()
    first, last = start - memory_ms(rule), end
    blocks = blocks_for(run, first, last)
    if rule.cooldown_seconds and blocks:
        # A later event that became known sooner takes the place of an earlier one.
        last = max(end, blocks[-1].known + 1)
        blocks = [block for block in blocks_for(run, first, last) if block.known <= blocks[-1].known]

    def decide(batch: list[Marks], settled: int) -> Marks:
        events = judge.decide(min(settled, end), joined(batch, MARK))
        inside = (events["time"] >= start) & (events["time"] < end)
        return events if inside.all() else events.compress(inside)

    batch: list[Marks] = []
    waiting = 0
    for block in blocks:
        for marks in marks_in(run, block, judge.watcher, first, last, name):
            batch.append(marks)
            waiting += len(marks)
        if waiting >= BATCH_MARKS:
            yield decide(batch, block.settled)
            batch, waiting = [], 0
    yield decide(batch, run.settled)


def _quiet_before(scope: Scope, run: Run, rule: TrackRule) -> int:
    """The start of the last stretch before the range in which the rule had nothing to report for a whole cool-down.

    Whether an event is given depends on the one before, and so on back to such a stretch.
    """
    cooldown = round(rule.cooldown_seconds * 1000)
    eager = rule.model_copy(update={"cooldown_seconds": 0})
    until = next_event = scope.start
    span = 4 * cooldown + 1
    while until > run.started - DAY_MS and next_event - until < cooldown:
        since = until - span
        times = np.sort(np.concatenate([[next_event], *(e["time"] for e in _events(scope, run, eager, since, until))]))
        if len(quiet := np.flatnonzero(np.diff(times) > cooldown)):
            return int(times[quiet[-1] + 1]) - cooldown
        until, next_event, span = since, int(times[0]), min(4 * span, DAY_MS)
    return next_event - cooldown


def events_in(scope: Scope, rule: TrackRule) -> Iterator[tuple[Run, Marks]]:
    """In batches, in no order. Each run starts afresh, as its live engine did."""
    scope.check(rule)
    for run in scope.runs():
        start = _quiet_before(scope, run, rule) if rule.cooldown_seconds else scope.start
        for events in _events(scope, run, rule, start, scope.end):
            if start < scope.start:
                events = events.compress(events["time"] >= scope.start)
            if len(events):
                yield run, events
