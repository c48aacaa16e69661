from zoneinfo import ZoneInfo

import numpy as np
import pytest

from tests.recordings import MIDNIGHT
from tests.sites import seconds
from watchline.store.areas import ledger
from watchline.store.areas.definition import Definition

BERLIN = ZoneInfo("Europe/Berlin")


def plainly_counted(steps):
    count, counts = 0, []
    for _, kind, given in sorted(steps.tolist()):
        count = count + 1 if kind == ledger.IN else max(0, count - 1) if kind == ledger.OUT else given
        counts.append(count)
    return counts


@pytest.mark.parametrize("seed", range(12))
def test_the_count_does_not_depend_on_the_order_of_arrival(connection, monkeypatch, seed):
    monkeypatch.setattr(ledger, "_QUARTERS_AT_ONCE", 3)
    monkeypatch.setattr(ledger, "_READ", ledger._READ.limit(3))
    random = np.random.default_rng(seed)
    rare = random.choice([0, 0.02])
    times = MIDNIGHT * 1000 + 1000 * random.choice(20_000, 300, replace=False)
    kinds = random.choice(4, 300, p=[rare, rare, 0.48 - rare, 0.52 - rare])
    steps = ledger.steps_of(times, kinds, random.integers(0, 9, 300) * (kinds == ledger.CORRECTED))
    arriving = steps[np.argsort(times + random.exponential(3e6, 300))]
    for batch in np.split(arriving, np.sort(random.integers(0, 300, 80))):
        ledger.add(connection, 1, batch)

    stored = np.concatenate(list(ledger.read(connection, 1, 0, 2**60)))
    assert stored["count"].tolist() == plainly_counted(steps)
    for time in random.choice(times, 20).tolist():
        assert ledger.last_before(connection, 1, time + 1) == (time, stored["count"][stored["time"] == time][0])
        assert ledger.last_set(connection, 1, time) == max(times[(kinds < ledger.IN) & (times <= time)], default=0)


@pytest.mark.parametrize(
    ("clock", "first", "expected"),
    [
        ("04:00", "2026-03-28", ["2026-03-28T03:00Z", "2026-03-29T02:00Z", "2026-03-30T02:00Z"]),
        ("02:30", "2026-03-28", ["2026-03-28T01:30Z", "2026-03-29T01:30Z", "2026-03-30T00:30Z"]),
        ("02:30", "2026-10-24", ["2026-10-24T00:30Z", "2026-10-25T00:30Z", "2026-10-26T01:30Z"]),
        ("24:00", "2026-10-24", ["2026-10-24T22:00Z", "2026-10-25T23:00Z", "2026-10-26T23:00Z"]),
    ],
)
def test_a_reset_comes_once_a_day_when_the_clocks_change(clock, first, expected):
    area = Definition(name="hall", lines=[{"rule": 1}], resets=[clock])
    start, wanted = round(seconds(f"{first}T00:00Z") * 1000), [seconds(text) * 1000 for text in expected]
    assert area.reset_times(start, start + 3 * 86_400_000, BERLIN) == wanted
    hours = range(start, start + 3 * 86_400_000, 3_600_000)
    assert [time for hour in hours for time in area.reset_times(hour, hour + 3_600_000, BERLIN)] == wanted
