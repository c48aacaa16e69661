"""Who passes when. Visitors come in eastwards, stay a while, and leave westwards. Times are in ms."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
from numpy.typing import NDArray

from watchline.kernels.track_points import ENDS, GRID, Stored, joined
from watchline.store.tracks.blocks import DAY_MS
from watchline.workers.past.repertoire import Passage, Way

VISITS_A_DAY = 300
PASSERS_A_DAY = 200
_BUSY_HOURS = ((9.0, 1.2, 0.22), (12.5, 1.3, 0.34), (17.0, 1.8, 0.38), (12.0, 8.0, 0.06))
"""The middle, the spread and the share of each."""
_BY_WEEKDAY = (0.85, 0.9, 0.95, 1.0, 1.1, 1.25, 0.6)
_MEAN_STAY_MS = 45 * 60_000
_SHIFT = 0.012
"""How far at most a track lies beside its passage's own, as a share of the picture."""

Numbers = NDArray[np.int64]


def _moments(chance: np.random.Generator, midnight: datetime, usual: int) -> Numbers:
    middles, spreads, shares = np.array(_BUSY_HOURS).T
    count = round(usual * _BY_WEEKDAY[midnight.weekday()] * chance.uniform(0.88, 1.12))
    rush = chance.choice(len(shares), count, p=shares)
    hours = chance.normal(middles[rush], spreads[rush]) % 24
    return np.asarray((midnight.timestamp() + hours * 3600) * 1000, np.int64)


class Timetable:
    """Track n sets out at `starts[n - 1]`, as the passage `chosen[n - 1]`. Each lies whole within one of `spans`."""

    def __init__(
        self, passages: Sequence[Passage], spans: Sequence[tuple[int, int]], zone: ZoneInfo, seed: int
    ) -> None:
        chance = np.random.default_rng(seed)
        midnight = datetime.fromtimestamp(spans[0][0] / 1000, zone).replace(hour=0, minute=0, second=0, microsecond=0)
        planned: list[tuple[Way, Numbers]] = []
        while midnight.timestamp() * 1000 < spans[-1][1]:
            arrivals = _moments(chance, midnight, VISITS_A_DAY)
            departures = arrivals + 60_000 + chance.gamma(3, _MEAN_STAY_MS / 3, len(arrivals)).astype(np.int64)
            planned += [("east", arrivals), ("west", departures), ("past", _moments(chance, midnight, PASSERS_A_DAY))]
            midnight += timedelta(1)
        ways = np.array([passage.way for passage in passages])
        starts = np.concatenate([times for _, times in planned])
        chosen = np.concatenate([chance.choice(np.flatnonzero(ways == way), len(times)) for way, times in planned])
        ends = starts + np.array([passage.rows["known"][-1] for passage in passages])[chosen]
        kept = np.flatnonzero(np.any([(starts >= since) & (ends < until) for since, until in spans], axis=0))
        kept = kept[np.argsort(starts[kept])]
        self.starts, self.chosen, self._ends = starts[kept], chosen[kept], ends[kept]
        self._shifts = chance.uniform(-_SHIFT * GRID, _SHIFT * GRID, (len(kept), 2)).astype(np.int16)
        self._rows = joined([passage.rows for passage in passages])
        self._lengths = np.array([len(passage.rows) for passage in passages])

    def days(self) -> Iterator[Stored]:
        """The rows of each day in UTC that has any, track by track."""
        firsts = np.cumsum(self._lengths) - self._lengths
        for day in np.union1d(self.starts // DAY_MS, self._ends // DAY_MS):
            tracks = np.flatnonzero((self.starts // DAY_MS <= day) & (self._ends // DAY_MS >= day))
            lengths = self._lengths[self.chosen[tracks]]
            owners = np.repeat(tracks, lengths)
            steps = np.arange(len(owners)) - np.repeat(np.cumsum(lengths) - lengths, lengths)
            rows = self._rows.take(firsts[self.chosen[owners]] + steps)
            rows["track"] = owners + 1
            for name in ("time", "known"):
                rows[name] += self.starts[owners]
            for name, shifts in zip("xy", self._shifts[owners].T, strict=True):
                rows[name] += shifts * (rows["flags"] & ENDS == 0)
            if len(rows := rows.compress(rows["known"] // DAY_MS == day)):
                yield rows
