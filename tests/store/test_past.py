"""Live equals past."""

import json
from zoneinfo import ZoneInfo

import numpy as np
import pytest

from tests.recordings import MIDNIGHT, Recording, crowd
from tests.walks import Walk, through
from watchline.rules.schema import RULE_TYPES, TrackRule, parse_rule
from watchline.store import calibrations, coverage, past
from watchline.store.past import Scope
from watchline.store.search import Gap, gaps, search
from watchline.store.tracks import blocks, compaction
from watchline.store.tracks.runs import EARLIEST, LATEST
from watchline.vision.calibration import Calibration
from watchline.vision.errors import InputError

DOOR = {"type": "line", "points": [[0.5, 0.2], [0.5, 0.9]]}
TRACK_TYPES = [name for name, kind in RULE_TYPES.items() if issubclass(kind, TrackRule)]
START = MIDNIGHT - 40


def mounted(height):
    return Calibration(size=(4, 3), mounting={"height_m": height, "tilt_degrees": 20, "field_of_view_degrees": 60})


def random_rule(random, kind):
    def polygon():
        corners = random.integers(3, 7)
        angles = (np.arange(corners) + random.uniform(0, 0.4, corners)) * 2 * np.pi / corners + random.uniform(0, 6)
        middle = random.uniform(0.15, 0.85, 2)
        reach = random.uniform(0.3, 1, (corners, 1)) * min(*middle, *(1 - middle))
        return (middle + reach * np.column_stack([np.cos(angles), np.sin(angles)])).tolist()

    def pick(*choices):
        return choices[random.integers(len(choices))]

    line = random.uniform(0, 1, (random.integers(2, 5), 2)).round(pick(1, 4)).tolist()
    rule = {"type": kind, "points": polygon()} | {
        "line": {"points": [*line, [0.55, 0.45]], "direction": pick("any", "left", "right")},
        "tailgating": {"points": [*line, [0.55, 0.45]], "seconds": pick(0.5, 3, 10)},
        "zone": {"when": pick("enter", "leave", "any")},
        "loitering": {"seconds": pick(0, 0.5, 2)},
        "occupancy": {pick("above", "below"): pick(1, 2), "seconds": pick(0, 0.5, 3)},
        "wrong_way": {"arrow": [[0.55, 0.45], line[0]]},
        "speed": {pick("min_speed_kmh", "max_speed_kmh"): 8, "seconds": pick(0, 0.5)},
        "stopped": {"seconds": 1, "points": pick(polygon(), [[0, 0], [1, 0], [1, 1], [0, 1]])},
        "route": {"to_points": polygon(), "seconds": pick(1, 10)},
        "path": {"points": [line[0], [0.55, 0.45]], "tolerance": pick(0.1, 0.2)},
    }[kind]
    extras = {
        "classes": ["person", "vehicle"],
        "colours": ["red"],
        "min_height": 0.1,
        "max_height_m": 3,
        "min_speed_kmh": 2,
    }
    rule = {name: value for name, value in extras.items() if random.random() < 0.1} | rule
    if random.random() < 0.3:
        rule["schedule"] = [{"start": "02:00", "end": "02:01"}, {"start": "02:02", "end": "03:00"}]
    return parse_rule(rule | {"cooldown_seconds": pick(0, 0, 1, 6)})


def told(events):
    return sorted(json.dumps(event.as_json()) for event in events)


def everything(scope, rule):
    found = search(scope, rule, limit=100_000)
    assert found.total == len(found.hits)
    return [hit.event for hit in found.hits]


@pytest.mark.parametrize("seed", range(8))
def test_a_search_gives_the_events_that_were_raised_live(connection, small_blocks, monkeypatch, seed):
    random = np.random.default_rng(seed)
    monkeypatch.setattr(past, "BATCH_MARKS", random.choice([1, 10, 1000]))
    rules = [random_rule(random, kind) for kind in TRACK_TYPES * 4]
    for since, height in ((START, 5), (START + 30, 9)):
        calibrations.add(connection, 1, mounted(height), since)
    live = []
    for epoch, start in enumerate((START, START + 100), 1):
        options = {"time_zone": "Europe/Berlin", "calibrations": calibrations.in_time(connection, 1)}
        recording = Recording(connection, 1, epoch, rules, cutting=seed, overhead=seed % 4 == 3, **options)
        # Each run's stream breaks off once. The second is still going on, with tracks in progress.
        recording.play(crowd(seed + 100 * epoch, tracks=20, seconds=15), start=start, until=15, cut="for now")
        walks, rest = crowd(seed * 2 + epoch, tracks=50), ({"until": 55, "cut": "for good"}, {"until": 45})[epoch - 1]
        live += recording.play(walks, first_track=21, start=start + 20, **rest).events
    if seed % 2:
        compaction.compact(connection, 1)
    assert len({event.type for event in live}) >= len(TRACK_TYPES) - 1

    for key, rule in enumerate(rules):
        ranges = np.sort(random.integers(START * 1000, (START + 170) * 1000, (3, 2))).tolist()
        for start, end in [(EARLIEST, LATEST), *ranges]:
            expected = [event for event in live if event.key == key and start <= round(event.time * 1000) < end]
            found = everything(Scope(connection, [1], start, end, ZoneInfo("Europe/Berlin")), rule)
            assert told(found) == told(expected), rule


def crossings_at(times):
    return [through((time - 1, 0.4, 0.5), (time + 1, 0.6, 0.5)) for time in times]


def test_a_cooldown_is_followed_back_through_a_long_chain(connection, small_blocks):
    Recording(connection, cutting=0).play(crossings_at(range(2, 200, 2)))
    rule = parse_rule(DOOR | {"cooldown_seconds": 5})
    assert [event.time for event in everything(Scope(connection, [1], 183_000, 199_000), rule)] == [194, 188]


def test_tracks_that_ended_before_the_range_still_have_their_say(connection, monkeypatch):
    monkeypatch.setattr(blocks, "MAX_ROWS", 1)
    recording = Recording(connection)
    for track, start in enumerate((0, 10), 1):
        recording.play(crossings_at([1]), start=start, first_track=track)
    after_the_first = Scope(connection, [1], 5_000, 12_000)
    [follower] = everything(after_the_first, parse_rule(DOOR | {"type": "tailgating", "seconds": 15}))
    [emptied] = everything(after_the_first, parse_rule({"type": "occupancy", "below": 1, "seconds": 4}))
    assert (follower.track, emptied.time) == (2, 6)


def test_a_car_that_parked_long_before_the_range_does_not_arrive_in_it(connection, small_blocks):
    Recording(connection, cutting=0).play([Walk(through((0, 0.1, 0.5), (4, 0.5, 0.5), (400, 0.5, 0.5)))])
    bay = {"points": [[0.4, 0.4], [0.6, 0.4], [0.6, 0.6], [0.4, 0.6]]}
    late = Scope(connection, [1], 300_000, 350_000)
    assert everything(late, parse_rule(bay | {"type": "zone"})) == []
    [event] = everything(late, parse_rule(bay | {"type": "loitering", "seconds": 320}))
    assert event.time == pytest.approx(323, abs=0.01)


@pytest.mark.parametrize("newest_first", [True, False])
def test_pages_give_each_hit_once_in_order_even_at_equal_times(connection, monkeypatch, newest_first):
    monkeypatch.setattr(past, "BATCH_MARKS", 2)
    times = [2, 2, 2, 2, 2, 5, 6, 6, 9]
    for camera in (1, 2, 3):
        Recording(connection, camera, cutting=camera).play(crossings_at(times))
    hits, cursor = [], None
    while not hits or cursor:
        found = search(Scope(connection, [1, 3]), parse_rule(DOOR), cursor, 4, newest_first)
        hits, cursor = hits + found.hits, found.next
        assert found.total == 18
    expected = [(time, (camera, 1, number)) for camera in (1, 3) for number, time in enumerate(times, 1)]
    assert [(hit.event.time, hit.track) for hit in hits] == sorted(expected, reverse=newest_first)


def test_a_track_whose_end_was_lost_does_not_occupy_a_zone_for_ever(connection):
    recording = Recording(connection).play([through((0, 0.5, 0.5), (5, 0.5, 0.5))], until=5)
    for track in (2, 3):
        recording.play([through((0, 0.5, 0.5), (5, 0.5, 0.5))], start=track * 100, first_track=track)
    for _ in range(2):
        found = everything(Scope(connection, [1]), parse_rule({"type": "occupancy", "above": 0}))
        assert [event.track for event in found] == [3, 2, 1]
        compaction.compact(connection, 1)


def test_metres_are_refused_for_a_camera_without_calibration(connection):
    with pytest.raises(InputError, match="camera 4 has none"):
        search(Scope(connection, [4]), parse_rule(DOOR | {"min_speed_kmh": 5}))


def test_gaps_are_the_times_when_nobody_looked(connection):
    for start, end in ((10, 20), (20, 30), (50, 95)):
        coverage.add(connection, 1, start, end)
    assert gaps(Scope(connection, [1, 2], 0, 60_000), now=100) == [Gap(1, 0, 10), Gap(1, 30, 50), Gap(2, 0, 60)]
    assert gaps(Scope(connection, [1]), now=100) == [Gap(1, 30, 50)]
    assert gaps(Scope(connection, [1], 60_000), now=200) == [Gap(1, 95, 200)]
    assert gaps(Scope(connection, [1], 300_000), now=200) == []
