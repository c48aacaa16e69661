import time
from types import SimpleNamespace

import pytest

from tests.servers import inside
from tests.sites import Gate, seconds
from tests.walks import through
from watchline.server.routes import groups
from watchline.store.occurrence import Occurrence

NOON = seconds("2026-06-01T12:00Z")


@pytest.fixture
def command(monkeypatch):
    """Sends a request about groups, that many seconds after noon."""

    def command(api, at, method, path, **fields):
        monkeypatch.setattr(groups, "time", SimpleNamespace(time=lambda: NOON + at))
        reply = api.request(method, f"groups/{path}".rstrip("/"), json=fields or None)
        assert reply.is_success, reply.text
        return reply.content and reply.json()

    return command


def judged(gate, *offsets):
    """What silenced each of these crossings, all of which are reported only now."""
    gate.cross(*(NOON + at for at in offsets), alarm=True)
    events = gate.api.items("events")[-len(offsets) :]
    assert all(event["alarm"] == (event["silenced"] is None) == (event["status"] == "open") for event in events)
    return [event["silenced"] for event in events]


def test_an_alarm_is_judged_by_its_own_time_and_still_counted(api, command):
    gate, other = Gate(api), Gate(api)
    api.add("webhooks", url="http://127.0.0.1:9/never-called")
    command(api, 0, "POST", "", name="office", cameras=[gate.camera])
    assert command(api, 10, "POST", "1/disarm")["silent_cameras"] == [gate.camera]
    assert command(api, 15, "POST", "1/disarm")["since"] == "2026-06-01T12:00:10.000Z"
    command(api, 20, "POST", "1/arm")
    assert command(api, 30, "POST", "1/snooze", seconds=10)["until"] == "2026-06-01T12:00:40.000Z"
    after = command(api, 45, "GET", "1")
    assert (after["state"], after["since"], after["silent_cameras"]) == ("armed", "2026-06-01T12:00:40.000Z", [])

    assert judged(gate, 9.9, 10, 19.9, 20, 35, 40) == [None, "disarmed", "disarmed", None, "snoozed", None]
    assert judged(other, 15) == [None]
    assert [delivery["event"] for delivery in api.items("webhooks/1/deliveries")] == [1, 4, 6, 7]


def test_a_disarmed_camera_counts_and_reports_its_faults_after_a_restart(tmp_path):
    with inside(tmp_path) as api:
        gate = Gate(api)
        api.add("groups", name="office", cameras=[gate.camera])
        api.post("groups/1/disarm")
    with inside(tmp_path) as gate.api:
        assert gate.api.read("groups/1")["state"] == "disarmed"
        gate.cross(now := time.time(), alarm=True)
        gate.report(events=[Occurrence("offline", now, alarm=True)])
        assert [event["alarm"] for event in gate.api.items("events")] == [False, True]
        assert gate.api.read("counts", rule=gate.rule, end=now + 1)["total"] == 1
        assert gate.api.post("groups/1/snooze", json={"seconds": 5}).status_code == 409


def test_a_camera_is_armed_while_all_its_groups_are(api, command):
    gate = Gate(api)
    command(api, 0, "POST", "", name="office", cameras=[gate.camera])
    command(api, 0, "POST", "", name="site", cameras=[])
    command(api, 10, "POST", "1/disarm")
    command(api, 10, "POST", "2/disarm")
    command(api, 20, "PATCH", "2", cameras=[gate.camera])
    assert command(api, 30, "POST", "1/arm")["silent_cameras"] == [gate.camera]
    command(api, 40, "PATCH", "2", cameras=[])
    command(api, 50, "PATCH", "2", cameras=[gate.camera])
    command(api, 60, "DELETE", "2")
    assert judged(gate, 5, 25, 35, 45, 55, 65) == [None, "disarmed", "disarmed", None, "disarmed", None]
    assert "no camera 9" in api.post("groups", json={"name": "x", "cameras": [9]}).json()["detail"]


def test_a_removed_camera_leaves_its_groups(api, command):
    gate = Gate(api)
    command(api, 0, "POST", "", name="office", cameras=[gate.camera])
    assert api.delete(f"cameras/{gate.camera}").status_code == 204
    assert api.get("groups/1").json()["cameras"] == []


def test_alarms_are_closed_and_found_by_what_they_were(api):
    gate = Gate(api)
    gate.cross(1, 2, 3, alarm=True)
    gate.cross(4)
    closed = api.post("events/1/close", json={"status": "Nothing there", "note": "a cat\nagain"}).json()
    assert (closed["status"], closed["note"]) == ("nothing_there", "a cat\nagain") and closed["closed"]
    api.post("events/2/close", json={"status": "authorized"})

    def ids(status):
        return [event["id"] for event in api.items("events", status=status)]

    assert (ids("nothing_there"), ids("authorised"), ids("open"), ids("real")) == ([1], [2], [3], [])
    assert api.post("events/1/close", json={"status": "real"}).json()["note"] == "a cat\nagain"
    assert api.post("events/2/reopen").json()["closed"] is None
    assert (ids("real"), ids("open")) == ([1], [2, 3])
    assert api.post("events/4/close", json={"status": "test"}).status_code == 409
    assert api.post("events/9/close", json={"status": "test"}).status_code == 404
    assert api.post("events/3/close", json={"status": "open"}).json()["errors"][0]["field"] == "status"


def test_events_and_hits_link_to_the_recording(api):
    template = "https://vms.example/{camera}/{camera_name}?a={start:ms}&b={time}&c={end:%Y%m%d %H%M%S@Europe/Berlin}"
    gate = Gate(api, "a&b/#", playback_url=template)
    gate.see([through((0, 0.4, 0.5), (2, 0.6, 0.5))], NOON - 1)
    gate.cross(NOON)
    link = "https://vms.example/1/a%26b%2F%23?a=1780315195000&b=2026-06-01T12:00:00.000Z&c=20260601%20140025"
    assert api.read("events/1")["playback"] == link
    [hit] = api.post("search", json={"rule": {"type": "line", "points": [[0.5, 0], [0.5, 1]]}}).json()["items"]
    assert hit["playback"].startswith("https://vms.example/1/") and f"&b={hit['time']}&" in hit["playback"]


@pytest.mark.parametrize(
    ("template", "cause"),
    [
        ("https://vms.example/{when}", "{when} is unknown"),
        ("https://vms.example/{time:yyyy}", "no time format"),
        ("https://vms.example/{time@Mars}", "unknown time zone"),
        ("https://vms.example/{time", "brace"),
        ("vms.example/{time}", "https://"),
        ("JavaScript://%0aalert(1)", "https://"),
        ("rtsp://admin:hunter2@vms.example/{time}", "password"),
    ],
)
def test_a_template_that_would_mislead_or_leak_is_refused(shared_api, template, cause):
    reply = shared_api.post("cameras", json={"name": "gate", "url": "sim://empty", "playback_url": template})
    assert reply.json()["errors"][0]["field"] == "playback_url"
    assert cause in reply.json()["detail"] and "hunter2" not in reply.text
