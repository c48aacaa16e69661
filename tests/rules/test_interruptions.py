"""What rules say when their schedule begins, and when the stream breaks off."""

from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from tests.recordings import MIDNIGHT, Recording
from tests.walks import events, through
from watchline.rules.schedule import DAY_MS, Period, Schedule
from watchline.rules.schema import parse_rule

SQUARE = {"points": [[0.4, 0.4], [0.6, 0.4], [0.6, 0.6], [0.4, 0.6]]}


def standing(start, end):
    return through((start, 0.5, 0.5), (end, 0.5, 0.5))


@pytest.mark.parametrize(
    ("rule", "stay", "expected"),
    [
        ({"type": "zone"}, (0, 30), [20]),
        ({"type": "zone"}, (0, 19), []),
        ({"type": "zone"}, (19.9, 30), [20]),
        ({"type": "zone"}, (20, 30), [20]),
        ({"type": "zone", "when": "any"}, (0, 30), [20, 30]),
        ({"type": "zone", "classes": ["vehicle"]}, (0, 30), []),
        ({"type": "loitering", "seconds": 5}, (0, 30), [20]),
        ({"type": "loitering", "seconds": 25}, (0, 30), [25]),
        ({"type": "stopped", "seconds": 5}, (0, 30), [20]),
        ({"type": "occupancy", "above": 0, "seconds": 5}, (0, 30), [20]),
        ({"type": "occupancy", "above": 0, "seconds": 25}, (0, 30), [25]),
        ({"type": "occupancy", "above": 0}, (0, 19), []),
        ({"type": "occupancy", "below": 1}, (0, 5), [20]),
        ({"type": "occupancy", "below": 1}, (19, 30), [30]),
    ],
)
def test_what_goes_on_when_the_schedule_begins_is_reported_once(rule, stay, expected):
    rule, start = rule | SQUARE | {"schedule": [{"start": "19:07", "end": "06:00"}]}, MIDNIGHT + 19 * 3600 + 400
    found = events(rule, [standing(*stay)], start=start, until=40, time_zone="UTC")
    assert [round(event.time - start, 2) for event in found] == expected


def test_a_schedule_begins_once_a_day_although_the_clocks_skip_its_start():
    zone = ZoneInfo("Europe/Berlin")
    start = round(datetime(2026, 3, 28, tzinfo=zone).timestamp() * 1000)
    openings = Schedule([Period(start="02:30", end="06:00")], zone).openings(start, start + 3 * DAY_MS)
    clocks = [f"{datetime.fromtimestamp(time / 1000, zone):%d %H:%M}" for time in openings]
    assert clocks == ["28 02:30", "29 03:00", "30 02:30"]


@pytest.mark.parametrize(
    ("rule", "still_there", "expected"),
    [
        ({"type": "zone", "when": "leave"}, False, []),
        ({"type": "occupancy", "below": 1}, True, []),
        ({"type": "occupancy", "below": 1, "seconds": 5}, False, [115]),
        ({"type": "occupancy", "above": 1}, True, []),
        ({"type": "occupancy", "above": 0, "seconds": 25}, True, [127]),
    ],
)
def test_nobody_leaves_because_the_stream_broke_off(rule, still_there, expected):
    recording = Recording(None, rules=[parse_rule(rule | SQUARE)])
    recording.hear([standing(0, 30)], until=20, cut="for now")
    recording.hear([standing(2, 40)] * still_there, first_track=2, start=100, until=30, cut="for good")
    assert [event.time for event in recording.events] == expected
