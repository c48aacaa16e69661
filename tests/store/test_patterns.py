"""Buckets, heat maps, dwell times and flows, against plain sums over the live events and points."""

from collections import Counter, defaultdict
from datetime import datetime
from zoneinfo import ZoneInfo

import numpy as np
import pytest

from tests.recordings import Recording, crowd
from watchline.rules.schema import parse_rule
from watchline.store import patterns
from watchline.store.buckets import bucket_edges
from watchline.store.past import Scope
from watchline.store.tracks import compaction


def zone(left, top):
    corners = np.array([[0, 0], [0.4, 0], [0.4, 0.4], [0, 0.4]]) + np.array([left, top])
    return parse_rule({"type": "zone", "points": corners.tolist(), "when": "any"})


@pytest.mark.parametrize(
    ("name", "day", "hours"),
    [
        ("Europe/Berlin", "2026-03-29", 23),
        ("Europe/Berlin", "2026-10-25", 25),
        ("Asia/Kathmandu", "2026-06-01", 24),
        ("America/Santiago", "2026-09-06", 23),  # this day has no midnight
        ("America/Santiago", "2026-04-04", 25),
        ("Australia/Lord_Howe", "2026-04-05", 24.5),
    ],
)
def test_a_day_is_as_long_as_its_clocks_say(name, day, hours):
    local = ZoneInfo(name)
    noon = int(datetime.fromisoformat(f"{day}T12:00").replace(tzinfo=local).timestamp() * 1000)
    start, end = bucket_edges(noon, noon + 1, "day", local).tolist()
    assert (end - start) / 3_600_000 == hours
    assert len(bucket_edges(start, end, "hour", local)) - 1 == np.ceil(hours)
    assert len(bucket_edges(start, end, "minute", local)) - 1 == hours * 60


@pytest.mark.parametrize("seed", range(3))
def test_dwell_and_flows_agree_with_the_live_events(connection, small_blocks, monkeypatch, seed):
    monkeypatch.setattr(patterns, "BATCH_MARKS", 3)
    zones = [zone(0, 0), zone(0.6, 0), zone(0.3, 0.6)]
    live = Recording(connection, rules=zones, cutting=seed).play(crowd(seed, tracks=80)).events
    scope = Scope(connection, [1], 20_000, 50_000)

    visits = defaultdict(list)
    for event in sorted(live, key=lambda event: event.time):
        if event.details["direction"] == "enter":
            visits[event.track].append(event)
    journeys = [(one[0].key, one[-1].key) for one in visits.values() if len(one) > 1 and 20 <= one[-1].time < 50]
    assert len(journeys) > 5
    assert patterns.flows(scope, zones) == Counter(journeys)

    stays = [e.details["seconds"] for e in live if e.key == 2 and "seconds" in e.details and 20 <= e.time < 50]
    found = patterns.dwell(scope, zones[2], np.array([0, 60_000]))
    assert (found.visits[0], found.seconds[0]) == (len(stays), pytest.approx(sum(stays), abs=0.1))
    assert found.quantile(0.5) == pytest.approx(np.quantile(stays, 0.5, method="inverted_cdf"), abs=0.06)


@pytest.mark.parametrize("classes", [None, ["vehicle"]])
def test_stored_heat_grids_give_the_same_map_as_the_points(connection, small_blocks, classes):
    walks = crowd(1, tracks=80)
    Recording(connection, 1).play(walks)
    Recording(connection, 2, cutting=1).play(walks)
    compaction.compact(connection, 2)
    exact, from_grids = (patterns.heat_map(Scope(connection, [camera], 10_000, 60_000), classes) for camera in (1, 2))
    assert exact.sum() > 50
    assert np.abs(exact - from_grids).sum() < 0.02 * exact.sum()
