import itertools
import json
import threading

import pytest

from tests.servers import DOOR
from watchline.server.routes import stream
from watchline.store.occurrence import Occurrence
from watchline.workers.messages import Findings, Report

NEW_YEAR = 1767225600


@pytest.fixture
def happen(api):
    """Commits crossings of one camera's rule, as its worker would report them."""
    camera = api.add("cameras", name="gate", url="sim://street", enabled=False)["id"]
    rule = api.add("rules", **DOOR, camera=camera)["id"]
    epoch, sequence = api.runtime.recorder.take_over(camera), itertools.count(1)

    def happen(*seconds, label="person", alarm=True):
        details = {"direction": "left"}
        found = [Occurrence("line", NEW_YEAR + at, alarm, "normal", rule, 1, 4, label, details) for at in seconds]
        api.runtime.recorder.record([Report(camera, epoch, next(sequence), Findings(events=found))], 0)

    return happen


def messages(reply):
    """The fields of each server-sent event."""
    fields = {}
    for line in reply.iter_lines():
        if line:
            name, _, value = line.partition(": ")
            fields[name] = value
        elif fields:
            yield fields
            fields = {}


def test_an_event_shows_its_rule_as_it_was(api, happen):
    happen(1.5)
    api.patch("rules/1", json={"name": "renamed"})
    api.delete("cameras/1")
    assert api.read("events/1") == {
        "id": 1,
        "cursor": "1",
        "type": "line",
        "time": "2026-01-01T00:00:01.500Z",
        "alarm": True,
        "silenced": None,
        "status": "open",
        "note": None,
        "closed": None,
        "closed_by": None,
        "acknowledged": None,
        "acknowledged_by": None,
        "hard_negative": False,
        "priority": "normal",
        "camera": 1,
        "camera_name": "gate",
        "rule": "door",
        "rule_id": 1,
        "rule_version": 1,
        "track": "1-1-4",
        "class": "person",
        "thumbnail": "/api/v1/tracks/1-1-4/thumbnail",
        "snapshot": None,
        "clip": None,
        "clip_start": None,
        "playback": None,
        "direction": "left",
    }


def test_pages_follow_commit_order_and_not_time(api, happen):
    happen(50, 40, 30)
    happen(20, 10, label="unknown", alarm=False)

    def ids(**query):
        return [event["id"] for event in api.items("events", limit=2, **query)]

    assert ids() == [1, 2, 3, 4, 5]
    assert ids(after=3) == [4, 5] and ids(after=5) == []
    assert ids(order="newest") == [5, 4, 3, 2, 1]
    assert ids(alarm=True, camera=1, rule_id=1, type="line") == [1, 2, 3]
    assert ids(**{"class": "unknown"}) == [4, 5]
    assert ids(start="2026-01-01T01:00:20+01:00", end="2026-01-01T00:00:40") == [3, 4]


def test_a_rule_that_only_counts_posts_nothing(api, happen):
    api.add("webhooks", url="http://127.0.0.1:9/never-called")
    happen(1, alarm=False)
    happen(2)
    assert [entry["event"] for entry in api.items("webhooks/1/deliveries", state="pending")] == [2]


def test_the_stream_begins_now_and_filters(api, happen):
    happen(1)
    with api.stream("GET", "stream", params={"class": "unknown"}) as reply:
        assert reply.headers["content-type"].startswith("text/event-stream")
        happen(2)
        happen(3, label="unknown")
        opening, first = itertools.islice(messages(reply), 2)
    assert opening["id"] == "1" and "data" not in opening
    assert first["id"] == "3" and json.loads(first["data"]) == api.read("events/3")


def test_a_client_that_keeps_dropping_out_gets_every_event_once(api, happen, monkeypatch):
    monkeypatch.setattr(stream, "_BATCH", 7)
    happen(*range(30))
    writer = threading.Thread(target=lambda: [happen(1, 2) for _ in range(45)])
    writer.start()
    seen = []
    while len(seen) < 120:
        # A browser reconnects with its first URL, so the header must win.
        with api.stream("GET", "stream?after=0", headers={"Last-Event-ID": seen[-1]} if seen else {}) as reply:
            seen += [message["id"] for message in itertools.islice(messages(reply), 1, 21)]
    writer.join()
    assert seen == [str(number) for number in range(1, 121)]


def test_a_cursor_from_another_database_hides_no_alarm(api, happen):
    with api.stream("GET", "stream?after=5000") as reply:
        happen(1)
        assert [message["id"] for message in itertools.islice(messages(reply), 2)] == ["0", "1"]
