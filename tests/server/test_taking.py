"""Acknowledging alarms, and how other consoles learn of it."""

import itertools
import json

import pytest

from tests.people import signed_in, with_token
from tests.server.test_events import messages
from tests.sites import Gate
from watchline.store import alarms
from watchline.store.occurrence import Occurrence


@pytest.fixture
def gates(api):
    """Alarms 1 to 3 of camera 1, a counted crossing, and the critical alarm 5 of camera 2."""
    first, second = Gate(api), Gate(api)
    first.cross(1, 2, 3, alarm=True)
    first.cross(4)
    second.report(events=[Occurrence("covered", 5, True, "critical")])
    return first, second


def ids(api, **query):
    return [event["id"] for event in api.items("events", **query)]


def test_whoever_takes_an_alarm_first_stays_on_record(api, gates):
    with signed_in(api, "anna", "operator") as anna, signed_in(api, "ben", "operator") as ben:
        taken = anna.post("events/1/acknowledge").json()
        assert (taken["status"], taken["acknowledged_by"]) == ("open", "anna") and taken["acknowledged"]
        assert ben.post("alarms/acknowledge", json={"events": [1, 2]}).json() == {"changed": 1}
        assert ben.post("alarms/close", json={"events": [1, 3], "status": "test"}).json() == {"changed": 2}
    who = [(event["acknowledged_by"], event["closed_by"]) for event in api.items("events")]
    assert who == [("anna", "ben"), ("ben", None), ("ben", "ben"), (None, None), (None, None)]
    assert api.post("events/1/reopen").json() == taken
    assert ids(api, acknowledged=False) == ids(api, priority="Critical") == [5]
    assert ids(api, acknowledged=True) == [1, 2, 3] and ids(api, acknowledged=True, status="open", camera=1) == [1, 2]
    assert ids(api, acknowledged=False, alarm=False) == []


def test_many_are_changed_all_together_or_not_at_all(api, gates):
    for path, more in (("acknowledge", {}), ("close", {"status": "real"})):
        for wrong, cause in ((4, "event 4 is no alarm"), (9, "there is no event 9")):
            assert api.post(f"alarms/{path}", json={"events": [1, wrong]} | more).json()["detail"] == f"events: {cause}"
    assert api.post("alarms/acknowledge", json={}).status_code == 422
    assert ids(api, acknowledged=False) == [1, 2, 3, 5]


def test_all_up_to_one_leaves_those_that_came_later(api, gates):
    gates[0].cross(*range(alarms.MOST_AT_ONCE + 10), alarm=True)
    assert api.read("alarms/summary")["untaken"] == alarms.MOST_AT_ONCE
    assert api.post("alarms/acknowledge", json={"up_to": 1013}).json() == {"changed": 1012}
    assert ids(api, acknowledged=False) == [1014, 1015]


def test_a_limited_operator_takes_and_hears_of_only_their_own(api, gates):
    with with_token(api, "operator", [1]) as limited:
        before, whole = limited.read("alarms/summary"), api.read("alarms/summary")
        assert [before[name] for name in ("untaken", "open", "cameras", "priority")] == [3, 3, [1], "normal"]
        assert [whole[name] for name in ("untaken", "open", "cameras", "priority")] == [4, 4, [1, 2], "critical"]
        assert limited.post("alarms/close", json={"events": [5], "status": "real"}).json()["detail"].endswith("event 5")
        with limited.stream("GET", "stream") as reply:
            gates[1].cross(6, alarm=True)
            api.post("events/5/acknowledge")
            assert limited.read("alarms/summary") == before
            assert limited.post("alarms/acknowledge", json={"up_to": 99}).json() == {"changed": 3}
            _, first = itertools.islice(messages(reply), 2)
        assert json.loads(first["data"])["events"] == [1, 2, 3]
        after = limited.read("alarms/summary")
        assert (after["untaken"], after["open"], after["priority"]) == (0, 3, None)
        assert after["revision"] != before["revision"] and ids(limited) == [1, 2, 3, 4]
    assert ids(api, acknowledged=False) == [6]


def test_the_stream_tells_at_once_what_was_done(api, gates, monkeypatch):
    monkeypatch.setattr("watchline.server.routes.stream._RECHECK_SECONDS", 600)
    api.add("groups", name="office", cameras=[2])
    with api.stream("GET", "stream") as reply:
        heard = messages(reply)
        next(heard)

        def told(path, **body):
            answer = api.post(path, json=body or None).json()
            message = next(heard)
            data = json.loads(message["data"])
            assert "id" not in message and data.pop("time") and data.pop("until", None) == answer.get("until")
            return message["event"], data

        done = {"camera": 1, "events": [2], "by": "admin"}
        assert told("events/2/acknowledge") == ("alarms", done | {"action": "acknowledged"})
        assert told("events/2/close", status="real") == ("alarms", done | {"action": "closed", "status": "real"})
        assert told("events/2/reopen") == ("alarms", done | {"action": "reopened"})
        assert told("groups/1/snooze", seconds=60) == ("arming", {"camera": 2, "state": "snoozed"})
        assert told("groups/1/disarm") == ("arming", {"camera": 2, "state": "disarmed"})
        assert told("groups/1/arm") == ("arming", {"camera": 2, "state": "armed"})
