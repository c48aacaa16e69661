import itertools
import json
import time
from types import SimpleNamespace

import pytest

from tests.servers import EVERYWHERE, Receiver, inside, until
from tests.sites import Gate, seconds
from tests.walks import through
from watchline.server.routes import areas

HOUR = 3600
EVE = seconds("2026-10-24T18:00Z")
"""The clocks of Berlin go back seven hours later, so that its 04:00 comes after nine."""


@pytest.fixture
def api(tmp_path):
    with inside(tmp_path / "data", time_zone="Europe/Berlin") as api:
        yield api


@pytest.fixture
def clock(api, monkeypatch):
    """Sets the time of the routes, and of the recorder when they call it."""

    def set_to(now):
        monkeypatch.setattr(areas, "time", SimpleNamespace(time=lambda: now))

    set_to(EVE)
    return set_to


@pytest.fixture
def doors(api):
    front, back = Gate(api, "front"), Gate(api, "back", {"sides": None})
    return front, back, [{"rule": front.rule}, {"rule": back.rule, "inward": "Right"}]


def test_in_minus_out_over_two_cameras_in_the_order_in_which_it_happened(api, clock, doors):
    front, back, lines = doors
    api.add("areas", name="hall", lines=lines, size_m2=8)
    clock(EVE + 100)
    back.cross(EVE + 1, EVE + 2, EVE + 20, now=EVE + 100)
    assert api.read("areas/1")["count"] == 0
    front.cross(EVE + 10, EVE + 11, EVE + 12, now=EVE + 100)
    back.cross(EVE + 30, direction="right", now=EVE + 100)
    front.cross(EVE - 5, now=EVE + 100)
    area = api.read("areas/1")
    assert (area["count"], area["per_m2"]) == (3, 0.375)
    assert [line["inward"] for line in area["lines"]] == ["left", "right"]
    assert api.post("areas/1/corrections", json={"count": 10, "time": EVE + 15}).json()["count"] == 10
    assert api.post("areas/1/corrections", json={"count": 4}).json()["count"] == 4


def test_resets_and_history_over_a_change_of_the_clocks(api, clock, doors):
    front, back, lines = doors
    api.add("areas", name="hall", lines=lines, resets="4:00", count=1, size_m2=2)
    for door in (front, back):
        door.report(EVE, analysed=(EVE, EVE + 12 * HOUR))
    front.cross(EVE + 60, EVE + 120, EVE + HOUR + 5, now=EVE + 2 * HOUR)
    back.cross(EVE + 180, now=EVE + 2 * HOUR)
    clock(EVE + 9 * HOUR - 1)
    assert api.read("areas/1")["count"] == 3
    clock(EVE + 10.5 * HOUR)
    assert api.read("areas/1")["count"] == 0 and api.read("areas/1")["since"] == "2026-10-25T03:00:00.000Z"

    def history():
        return api.read("areas/1/history", start=EVE - HOUR, end=EVE + 12 * HOUR)

    before = history()
    assert before["counts"] == [None, 2, *[3] * 8, 0, 0, None]
    assert before["peaks"] == [None, 3, *[3] * 8, 0, 0, None] and before["per_m2"][1] == 1.5
    assert (before["entered"][1:3], before["left"][1:3]) == ([2, 1], [1, 0])
    assert before["complete"] == [False, *[True] * 11, False]
    assert before["corrections"] == [{"time": "2026-10-24T18:00:00.000Z", "count": 1}]
    assert api.patch("areas/1", json={"resets": ["23:00"]}).json()["count"] == 0
    assert history() == before
    front.cross(EVE + 9 * HOUR - 1, EVE + 9 * HOUR + 1, now=EVE + 10.5 * HOUR)
    assert history()["counts"][9:12] == [4, 1, 1]


def test_a_figure_is_incomplete_from_a_gap_until_the_count_is_set(api, clock, doors):
    front, back, lines = doors
    api.add("areas", name="hall", lines=lines)
    front.report(EVE, analysed=(EVE - 60, EVE + 6 * HOUR))
    back.report(EVE, analysed=(EVE - 60, EVE + 1.5 * HOUR))
    back.report(EVE, analysed=(EVE + 1.6 * HOUR, EVE + 6 * HOUR))
    clock(EVE + HOUR)
    assert api.read("areas/1")["complete"]
    clock(EVE + 3.5 * HOUR)
    area = api.read("areas/1")
    assert (area["complete"], area["gap_seconds"], area["gaps"][0]["camera"]) == (False, 360, back.camera)
    assert api.post("areas/1/corrections", json={"count": 2}).json()["complete"]
    clock(EVE + 6 * HOUR + 3)
    assert api.read("areas/1")["complete"]
    complete = api.read("areas/1/history", start=EVE, end=EVE + 6 * HOUR)["complete"]
    assert complete == [True, False, False, False, True, True]
    assert api.read("areas/1/history", start=EVE + 2 * HOUR, end=EVE + 3 * HOUR)["complete"] == [False]
    clock(EVE + 7 * HOUR)
    assert not api.read("areas/1")["complete"]


@pytest.mark.parametrize(("method", "change"), [("DELETE", None), ("PATCH", {"cooldown_seconds": 5})])
def test_a_line_that_ceases_to_count_makes_it_incomplete(api, doors, method, change):
    front, back, lines = doors
    for door in (front, back):
        door.report(analysed=(time.time() - 60, time.time() + 600))
    assert api.add("areas", name="hall", lines=lines)["complete"]
    api.request(method, f"rules/{back.rule}", json=change)
    until(lambda: not api.patch("areas/1", json={"name": "lobby"}).json()["complete"])
    api.patch("areas/1", json={"lines": lines[:1]})
    assert api.post("areas/1/corrections", json={"count": 0}).json()["complete"]


def test_a_new_area_counts_those_who_came_before_it(api):
    now = time.time()
    gate = Gate(api)
    inwards, outwards = through((0, 0.4, 0.5), (2, 0.6, 0.5)), through((3, 0.6, 0.5), (5, 0.4, 0.5))
    gate.see([inwards, inwards, inwards, outwards], now - 100)
    gate.cross(time.time())
    assert api.add("areas", name="hall", lines=[{"rule": gate.rule}], start=now - 200, count=10)["count"] == 13
    assert api.add("areas", name="hall", lines=[{"rule": gate.rule}])["count"] == 0


def test_a_capacity_alarm_is_raised_once_and_ends_at_the_reset(api, clock, doors):
    front, back, lines = doors
    api.add("areas", name="hall", lines=lines, capacity=10, resets=["04:00"], count=10)
    for second in range(1, 9, 2):
        front.cross(EVE + second, now=EVE + 10)
        back.cross(EVE + second + 1, now=EVE + 10)
    [alarm] = api.items("events", alarm=True)
    assert (alarm["type"], alarm["time"], alarm["camera"]) == ("capacity", "2026-10-24T18:00:01.000Z", front.camera)
    assert (alarm["area_name"], alarm["count"], alarm["capacity"], alarm["status"]) == ("hall", 11, 10, "open")
    assert api.read("areas/1")["over_capacity"]
    front.report(EVE + 9 * HOUR - 1)
    assert api.items("events", type="capacity_cleared") == []
    front.report(EVE + 9 * HOUR + 1)
    assert [event["count"] for event in api.items("events", type="capacity_cleared")] == [0]


def test_a_capacity_alarm_reaches_webhooks_and_the_stream_and_survives_a_restart(tmp_path):
    with Receiver() as receiver:
        with inside(tmp_path, running=True, workers=1) as api, api.stream("GET", "stream") as reply:
            api.add("webhooks", url=receiver.url)
            api.add("areas", name="hall", lines=[{"rule": Gate(api).rule}], capacity=5)
            api.post("areas/1/corrections", json={"count": 6})
            [line] = itertools.islice((line for line in reply.iter_lines() if line.startswith("data")), 1)
            assert until(lambda: receiver.events) == [json.loads(line[5:])] == api.items("events")
            until(lambda: api.items("webhooks/1/deliveries", state="delivered"))
        with inside(tmp_path) as api:
            api.post("areas/1/corrections", json={"count": 7})
            api.patch("areas/1", json={"capacity": None})
            assert [event["type"] for event in api.items("events")] == ["capacity", "capacity_cleared"]
            assert len(api.items("webhooks/1/deliveries")) == 2
            assert api.delete("areas/1").status_code == 204 and api.items("areas") == []


def test_an_area_that_could_not_count_is_refused(api, doors):
    front, back, lines = doors
    zone = api.add("rules", **EVERYWHERE, camera=front.camera)["id"]
    for fields, field, cause in [
        ({"lines": [{"rule": 99}]}, "lines.0", "no rule 99"),
        ({"lines": [lines[0], {"rule": zone}]}, "lines.1", "no line"),
        ({"lines": [{"rule": back.rule}]}, "lines.0", "left, right"),
        ({"lines": [{"rule": Gate(api, rule={"cooldown_seconds": 5}).rule}]}, "lines.0", "cool-down"),
        ({"lines": [lines[0], lines[0]]}, "lines", "twice"),
        ({"resets": ["25:00"]}, "resets.0", "no time of day"),
        ({"size_m2": 0}, "size_m2", "0.1"),
        ({"count": -1}, "count", "0"),
        ({"start": "2020-01-01T00:00"}, "start", "62 days"),
        ({"start": "2026-10-25T02:30"}, "start", "offset"),
        ({"capacity": 5, "clear_at": 6}, "body", "clear_at"),
    ]:
        [error] = api.post("areas", json={"name": "hall", "lines": lines} | fields).json()["errors"]
        assert error["field"] == field and cause in error["detail"]
