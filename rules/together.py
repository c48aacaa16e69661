"""The parts of rules that span tracks. Each takes marks in batches, and decides the same however they are cut."""

import numpy as np
from numpy.typing import NDArray

from watchline.kernels.track_points import joined
from watchline.kernels.watch import ENTER, MARK, MATCH, UNSEEN, Marks
from watchline.rules.events import NO_TRACK
from watchline.rules.schema import Occupancy

NEVER = 2**62
NO_MARKS: Marks = np.zeros(0, MARK)

WARM_UP_MS = 10_000
"""A zone that is empty when analysis begins or resumes may only seem so, until the tracker has found who is there."""

LATE_LEADER_MS = 5_000
"""How much longer than the gap two crossings may be confirmed apart, and still be compared."""


def ordered(marks: Marks, *fields: str) -> Marks:
    return marks.take(np.lexsort([marks[name] for name in reversed(fields)])) if len(marks) > 1 else marks


class Headcount:
    """Counts entries and leaves in order of time, so it must wait until no earlier one can turn up."""

    def __init__(self, rule: Occupancy, start_ms: int) -> None:
        self._rule = rule
        self._duration = round(rule.seconds * 1000)
        self._waiting = NO_MARKS
        self._count = 0
        self._breach = NO_MARKS  # the event of the present breach
        self._reported = False  # whether that has lasted long enough
        self._openings, self._decided_ms = np.zeros(0, np.int64), start_ms
        if rule.below is not None:
            self._breach = np.zeros(1, MARK)
            self._breach["time"], self._breach["track"] = start_ms + max(self._duration, WARM_UP_MS), NO_TRACK
        self.due_ms = NEVER
        """Without new marks, there is nothing to do until the settled time passes this."""
        self._set_due()

    def set_openings(self, times_ms: NDArray[np.int64]) -> None:
        """At each of these rising times, a breach that goes on is reported again."""
        self._openings = times_ms
        self._set_due()

    def decide(self, marks: Marks, settled_ms: int) -> Marks:
        marks = joined([self._waiting, marks], MARK)
        if self._rule.below is not None:
            # Whoever a stream cut hid counts on, until the tracker has had time to find them again.
            unseen = marks["what"] == UNSEEN
            marks["time"][unseen], marks["track"][unseen] = marks["known"][unseen] + WARM_UP_MS, NO_TRACK
        marks = ordered(marks, "time", "track", "what")
        ready = int(np.searchsorted(marks["time"], settled_ms))
        marks, self._waiting = marks[:ready], marks[ready:].copy()
        counts = np.cumsum(np.concatenate([[self._count], np.where(marks["what"] == ENTER, 1, -1)]))
        self._count = int(counts[-1])

        # One object handing over to another within a millisecond changes nothing.
        last_of_time = np.flatnonzero(np.diff(marks["time"], append=NEVER))
        breached = self._breaches(counts[np.concatenate([[0], last_of_time + 1])])
        changes = np.flatnonzero(breached[1:] != breached[:-1])
        ends = marks["time"][last_of_time[changes[~breached[changes + 1]]]]
        begun = marks.take(last_of_time[changes[breached[changes + 1]]])
        begun["time"] += self._duration
        breaches = joined([self._breach, begun], MARK)

        ends = np.append(ends, settled_ms)[: len(breaches)]
        reported = (np.arange(len(breaches)) == 0) & self._reported
        lasted = (breaches["time"] < ends) | reported
        again = self._at_openings(breaches["time"][lasted], ends[lasted], settled_ms)
        self._breach = breaches[-1:].copy() if breached[-1] else NO_MARKS
        self._reported = bool(breached[-1] and lasted[-1])
        self._decided_ms = max(self._decided_ms, settled_ms)
        self._set_due()
        events = joined([breaches[lasted & ~reported], again], MARK)
        events["value"] = counts[np.searchsorted(marks["time"], events["time"], "right")]
        events["what"], events["known"] = MATCH, events["time"]
        return events

    def _at_openings(self, starts: NDArray[np.int64], ends: NDArray[np.int64], settled_ms: int) -> Marks:
        """An event for each opening that is newly settled, and lies between a start and its end."""
        times = self._openings[slice(*np.searchsorted(self._openings, [self._decided_ms, settled_ms]))]
        times = times[np.searchsorted(starts, times) > np.searchsorted(ends, times, "right")]
        events = np.zeros(len(times), MARK)
        events["time"], events["track"] = times, NO_TRACK
        return events

    def _breaches(self, counts: NDArray[np.int64]) -> NDArray[np.bool_]:
        return counts < self._rule.below if self._rule.below is not None else counts > (self._rule.above or 0)

    def _set_due(self) -> None:
        coming = self._openings[self._openings >= self._decided_ms] if self._reported else self._breach["time"]
        self.due_ms = min([NEVER, *self._waiting["time"][:1].tolist(), *coming[:1].tolist()])


class Followers:
    """Reports a crossing as soon as both it and one shortly before it are known."""

    due_ms = NEVER

    def __init__(self, seconds: float) -> None:
        self._gap = round(seconds * 1000)
        self._recent = NO_MARKS
        self._reported = np.zeros(0, bool)

    def decide(self, marks: Marks, settled_ms: int) -> Marks:
        if not len(marks):
            return marks
        reported = np.concatenate([self._reported, np.zeros(len(marks), bool)])
        marks = joined([self._recent, marks], MARK)
        order = np.lexsort((marks["track"], marks["time"], marks["what"]))
        marks, reported = marks.take(order), reported[order]
        time, known, track, what = (np.ascontiguousarray(marks[name]) for name in ("time", "known", "track", "what"))

        decided, gaps = np.full(len(marks), NEVER), np.zeros(len(marks))
        behind = np.arange(len(marks))
        for places in range(1, len(marks)):
            behind = behind[behind >= places]
            behind = behind[
                (what[behind] == what[behind - places]) & (time[behind] - time[behind - places] <= self._gap)
            ]
            if not len(behind):
                break
            ahead = behind - places
            both_known = np.maximum(known[behind], known[ahead])
            sooner = (track[behind] != track[ahead]) & (both_known < decided[behind])
            sooner &= np.abs(known[behind] - known[ahead]) <= self._gap + LATE_LEADER_MS
            decided[behind[sooner]] = both_known[sooner]
            gaps[behind[sooner]] = (time[behind] - time[ahead])[sooner] / 1000

        fresh = (decided != NEVER) & ~reported
        recent = known >= known.max() - self._gap - LATE_LEADER_MS
        self._recent, self._reported = marks[recent], (reported | fresh)[recent]
        events: Marks = marks[fresh]
        events["known"], events["value"] = decided[fresh], gaps[fresh]
        return events


class Cooldown:
    """Takes events in the order in which they became known, so no alarm waits for one that might precede it."""

    def __init__(self, seconds: float) -> None:
        self._duration = round(seconds * 1000)
        self._until = -NEVER

    def thin(self, events: Marks) -> Marks:
        events = ordered(events, "known", "time", "track", "what")
        kept = []
        for index, time in enumerate(events["time"].tolist()):
            if time >= self._until:
                kept.append(index)
                self._until = time + self._duration
        return events.take(np.array(kept, np.intp))
