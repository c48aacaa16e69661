"""The demo's past."""

import time
from datetime import UTC, datetime

import pytest

from tests.servers import DOOR, EVERYWHERE, inside, until
from tests.sites import Gate, seconds
from watchline.server import examples, simulated_past
from watchline.server.given_cameras import ensure_cameras
from watchline.store import coverage, simulated
from watchline.vision.errors import InputError


def days_ago(days):
    return datetime.fromtimestamp(time.time() - days * 86400, UTC).isoformat()


def end_of_past(api):
    with api.runtime.database.read() as connection:
        return simulated.until(connection)


def install(api, urls=tuple(examples.SIMULATED)):
    examples.install(api.runtime, ensure_cameras(api.runtime.database, urls), lambda text: None)


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    with inside(tmp_path_factory.mktemp("data"), time_zone="Asia/Tokyo") as api:
        api.add("webhooks", url=f"{api.root}/unused")
        install(api)
        yield api


def test_alarms_and_counts_are_what_a_search_finds(demo):
    for rule in demo.items("rules"):
        asked = {name: value for name, value in rule.items() if name not in ("id", "camera", "version")}
        question = {"cameras": [rule["camera"]], "rule": asked, "start": days_ago(9), "limit": 20}
        found = demo.post("search", json=question).json()
        counted = demo.read("counts", rule=rule["id"], start=days_ago(9))
        assert sum(sum(series["counts"]) for series in counted["series"]) == found["total"] > 100
        if rule["alarm"]:
            alarms = demo.items("events", rule_id=rule["id"], order="newest", limit=1000)
            assert len(alarms) == found["total"]
            assert [(one["time"], one["track"]) for one in alarms[:20]] == [
                (one["time"], one["track"]) for one in found["items"]
            ]


def test_its_alarms_are_closed_labelled_pictured_and_sent_nowhere(demo):
    alarms = demo.items("events", alarm=True, limit=1000)
    assert [one["time"] for one in alarms] == sorted(one["time"] for one in alarms)
    assert {(one["note"], one["closed_by"]) for one in alarms} == {("Simulated", "simulation")}
    assert demo.read("alarms/summary")["open"] == 0 and demo.items("webhooks/1/deliveries") == []
    for alarm in [one for one in alarms if one["rule"]][::97]:
        for picture in ("snapshot", "thumbnail"):
            assert demo.get(demo.root + alarm[picture]).content.startswith(b"\xff\xd8")
    assert end_of_past(demo) == pytest.approx(seconds(demo.read("cameras/1")["created"]), abs=0.01)


def test_areas_fill_by_day_and_one_camera_was_away_once(demo):
    for area in demo.items("areas"):
        history = demo.read(f"areas/{area['id']}/history", start=days_ago(2))
        hours = [(seconds(start) / 3600 + 9) % 24 for start in history["starts"]]
        by_hour = dict(zip(hours, history["peaks"], strict=True))
        assert by_hour[5] < 10 < max(by_hour.values())
    assert [len(demo.read(f"cameras/{n}/coverage", start=days_ago(9))["analysed"]) for n in (1, 2)] == [2, 1]


def test_a_second_start_adds_nothing(demo):
    before = demo.read("events", order="newest", limit=1), len(demo.items("areas"))
    install(demo)
    assert (demo.read("events", order="newest", limit=1), len(demo.items("areas"))) == before


def test_a_folder_with_another_camera_gets_no_past(api):
    Gate(api)
    install(api)
    assert end_of_past(api) is None and api.items("events") == []


def test_a_real_camera_gets_no_past(api):
    camera = api.add("cameras", name="gate", url="rtsp://127.0.0.1:1/main", enabled=False)["id"]
    with pytest.raises(InputError, match="only a simulated camera"):
        simulated_past.fill(api.runtime, camera, days=1)
    assert end_of_past(api) is None


def test_a_running_camera_takes_a_past_that_meets_its_present(tmp_path):
    with inside(tmp_path, running=True) as api:
        camera = api.add("cameras", name="gate", url="sim://street?width=320&height=180")["id"]
        for rule in (DOOR, EVERYWHERE):
            api.add("rules", **rule, camera=camera)
        simulated_past.fill(api.runtime, camera, days=1)
        end = end_of_past(api)
        simulated_past.meet_present(api.runtime, [camera])
        until(lambda: end_of_past(api) > end)
        with api.runtime.database.read() as connection:
            (_, joined), (live, _), *_ = coverage.analysed(connection, camera, 0, time.time())
        assert joined == live and len(api.items("events", status="authorised")) > 100
