"""Where objects spend their time, how long they stay in a zone, and between which zones they move."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from watchline.kernels.track_heat import CELLS, heat
from watchline.rules.filters import labels_of
from watchline.rules.schema import Zone
from watchline.store.past import BATCH_MARKS, Scope, blocks_for, events_in, marks_in
from watchline.store.tracks.blocks import HEAT, read_open_tracks
from watchline.store.tracks.runs import Run

_STAY_EDGES = np.concatenate([[0], np.geomspace(0.1, 1e8, 4200)])
"""Seconds, half a percent apart: quantiles are read from these bins, so memory does not grow with the visits."""


def heat_map(scope: Scope, classes: Collection[str] | None = None) -> NDArray[np.float64]:
    """The seconds that objects spent in each cell, in rows from the top."""
    total = np.zeros((CELLS, CELLS), np.int64)
    for run in scope.runs():
        labels = sorted(labels_of(classes, run.classes))
        for block in run.blocks(scope.start, scope.end) if labels else []:
            if block.first_time >= scope.end:
                continue
            if scope.start <= block.first_time and block.known < scope.end and (stored := run.read(block, "heat")):
                grids = np.frombuffer(stored, HEAT)
                for label, grid in zip(grids["label"].tolist(), grids["milliseconds"], strict=True):
                    if label in labels:
                        total += grid
            else:
                for part in ("whole", "cut"):
                    total += heat(run.read(block, part), labels, scope.start, scope.end).sum(axis=0)
    return total / 1000


@dataclass
class Dwell:
    """Visits count when they end. The arrays have a value for each bucket."""

    visits: NDArray[np.int64]
    seconds: NDArray[np.float64]
    longest: float
    _spread: NDArray[np.int64]

    def quantile(self, share: float) -> float:
        """To within half a percent, or 0.05 s."""
        index = np.searchsorted(np.cumsum(self._spread), share * self._spread.sum())
        return min(float(_STAY_EDGES[index : index + 2].mean()), self.longest)


def dwell(scope: Scope, zone: Zone, edges: NDArray[np.int64]) -> Dwell:
    count = len(edges) - 1
    found = Dwell(np.zeros(count, np.int64), np.zeros(count), 0, np.zeros(len(_STAY_EDGES), np.int64))
    for _, leaves in events_in(scope, zone.model_copy(update={"when": "leave", "cooldown_seconds": 0})):
        buckets, stays = np.searchsorted(edges, leaves["time"], "right") - 1, leaves["value"].clip(0)
        found.visits += np.bincount(buckets, minlength=count)
        found.seconds += np.bincount(buckets, stays, count)
        found.longest = max(found.longest, float(stays.max()))
        found._spread += np.bincount(np.searchsorted(_STAY_EDGES, stays, "right") - 1, minlength=len(_STAY_EDGES))
    return found


def flows(scope: Scope, zones: Sequence[Zone]) -> Counter[tuple[int, int]]:
    """How many tracks went from each zone, the first that they entered, to each zone, the last.

    A track needs two visits, and counts at the time of its last. Zones are given by their place in `zones`.
    """
    found: Counter[tuple[int, int]] = Counter()
    for zone in zones:
        scope.check(zone)
    for run in scope.runs():
        found += _flows_of(scope, run, zones)
    return found


def _flows_of(scope: Scope, run: Run, zones: Sequence[Zone]) -> Counter[tuple[int, int]]:
    watchers = [scope.judge(run, zone.model_copy(update={"when": "enter"})).watcher for zone in zones]
    found: Counter[tuple[int, int]] = Counter()
    entries = [np.zeros((0, 3), np.int64)]  # rows of track, time and zone
    blocks = blocks_for(run, scope.start, scope.end)
    for block in blocks:
        for index, watcher in enumerate(watchers):
            for marks in marks_in(run, block, watcher, scope.start, scope.end):
                entries.append(np.column_stack([marks["track"], marks["time"], np.full(len(marks), index)]))
        if block is not blocks[-1] and sum(map(len, entries)) < BATCH_MARKS:
            continue
        rows = np.concatenate(entries)
        unfinished = [] if block is blocks[-1] else list(read_open_tracks(run.read(block, "open_tracks")))
        waits = np.isin(rows[:, 0], unfinished)
        entries, rows = [rows[waits]], rows[~waits]
        track, time, zone = rows[np.lexsort(rows.T[::-1])].T
        first, last = np.flatnonzero(np.diff(track, prepend=-1)), np.flatnonzero(np.diff(track, append=-1))
        counted = (last > first) & (time[last] >= scope.start) & (time[last] < scope.end)
        pairs = np.bincount((zone[first] * len(zones) + zone[last])[counted])
        found.update({divmod(int(pair), len(zones)): int(pairs[pair]) for pair in np.flatnonzero(pairs)})
    return found
