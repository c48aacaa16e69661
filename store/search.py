"""Pages of what a rule finds in the past, and the times for which nobody can say."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from watchline.kernels.watch import Marks
from watchline.rules.events import Event, events_of
from watchline.rules.schema import TrackRule
from watchline.store import coverage
from watchline.store.past import Scope, events_in
from watchline.store.retention import policy
from watchline.store.tracks.reading import Place, TrackId
from watchline.store.tracks.runs import EARLIEST, Run
from watchline.vision.errors import InputError

REPORT_DELAY_SECONDS = 10
"""The last moments of a camera that is being analysed are not yet on record, which is no gap."""
_HITS_AT_ONCE = 2000


@dataclass(frozen=True, slots=True)
class Hit:
    camera: int
    track: TrackId | None
    event: Event


@dataclass(frozen=True, slots=True)
class Found:
    total: int
    """In the whole range, whatever the page."""
    hits: list[Hit]
    next: str | None


@dataclass(frozen=True, slots=True)
class Gap:
    camera: int
    start: float
    end: float


def _contenders(times: NDArray[np.int64], after: int | None, count: int) -> NDArray[np.intp]:
    """The indices of the `count` smallest times beyond `after`, with all that tie with them or with `after`."""
    beyond = times if after is None else times[times > after]
    wanted = times <= np.partition(beyond, count)[count] if len(beyond) > count else np.ones(len(times), bool)
    return np.flatnonzero(wanted if after is None else wanted & (times >= after))


def search(
    scope: Scope, rule: TrackRule, cursor: str | None = None, limit: int = 50, newest_first: bool = True
) -> Found:
    after = None if cursor is None else Place.parse(cursor)
    sign = -1 if newest_first else 1
    total = 0
    best: list[tuple[Place, Run, Marks]] = []
    for run, events in events_in(scope, rule):
        total += len(events)
        chosen = events.take(_contenders(sign * events["time"], sign * after.time if after else None, limit))
        for index, (time, track, what) in enumerate(chosen[["time", "track", "what"]].tolist()):
            place = Place(time, TrackId(run.camera, run.epoch, track), what)
            if after is None or (place < after if newest_first else place > after):
                best.append((place, run, chosen[index : index + 1]))
        best.sort(key=lambda entry: entry[0], reverse=newest_first)
        del best[limit + 1 :]

    hits = []
    for place, run, mark in best[:limit]:
        [event] = events_of(mark, rule, run.classes, scope.history(run.camera))
        hits.append(Hit(run.camera, None if event.track is None else place.track, event))
    return Found(total, hits, str(best[limit - 1][0]) if len(best) > limit else None)


def all_hits(scope: Scope, rule: TrackRule, most: int) -> Iterator[Hit]:
    """In order of time. They are all found now, so the transaction may end before they are read."""
    batches: list[tuple[Run, Marks]] = []
    total = 0
    for run, events in events_in(scope, rule):
        if (total := total + len(events)) > most:
            raise InputError(f"there are more than {most:,} hits: choose a shorter time or fewer cameras")
        batches.append((run, events.copy()))
    if not total:
        return iter(())
    histories = {run.camera: scope.history(run.camera) for run, _ in batches}
    marks = np.concatenate([events for _, events in batches])
    batch_of = np.repeat(np.arange(len(batches)), [len(events) for _, events in batches])

    def described(chosen: NDArray[np.intp]) -> list[Hit]:
        hits = []
        for batch in np.unique(batch_of[chosen]):
            run, own = batches[batch][0], marks.take(chosen[batch_of[chosen] == batch])
            events = events_of(own, rule, run.classes, histories[run.camera])
            for number, event in zip(own["track"].tolist(), events, strict=True):
                track = None if event.track is None else TrackId(run.camera, run.epoch, number)
                hits.append(Hit(run.camera, track, event))
        return sorted(hits, key=lambda hit: hit.event.time)

    parts = np.array_split(np.argsort(marks["time"], kind="stable"), total // _HITS_AT_ONCE + 1)
    return (hit for chosen in parts for hit in described(chosen))


def merged(found: Iterable[Gap]) -> list[Gap]:
    """In order, with those of a camera that touch or overlap as one."""
    joined: list[Gap] = []
    for gap in sorted(found, key=lambda gap: (gap.camera, gap.start)):
        if joined and joined[-1].camera == gap.camera and gap.start <= joined[-1].end:
            joined[-1] = Gap(gap.camera, joined[-1].start, max(gap.end, joined[-1].end))
        elif gap.start < gap.end:
            joined.append(gap)
    return joined


def gaps(scope: Scope, now: float, kept: policy.Kept | None = "tracks") -> list[Gap]:
    """When the cameras were not analysed, or those records have been deleted, up to now.

    A range without a start begins when each camera was first analysed.
    """
    found = []
    start, end = scope.start / 1000, min(scope.end / 1000, now)
    for camera in scope.cameras:
        intervals = coverage.analysed(scope.connection, camera, start, end)
        covered = start if scope.start > EARLIEST else intervals[0][0] if intervals else 0
        if kept is not None:
            found += [Gap(camera, *lost) for lost in policy.deleted(scope.connection, kept, camera, covered, end)]
        for since, until in intervals:
            if since > covered:
                found.append(Gap(camera, covered, since))
            covered = max(covered, until)
        if covered < end and not (intervals and covered > now - REPORT_DELAY_SECONDS):
            found.append(Gap(camera, covered, end))
    return merged(found)
