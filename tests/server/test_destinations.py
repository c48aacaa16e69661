import json

import pytest
import standardwebhooks

from tests.destinations import delivering, port_that
from tests.servers import DOOR, Receiver, until
from tests.sites import Gate
from watchline.store import destinations
from watchline.store.occurrence import Occurrence
from watchline.workers import delivery

# These tests' servers deliver nothing unless they say so.
MQTT = {"kind": "mqtt", "url": "mqtt://127.0.0.1:9"}
NX = {"kind": "nx", "url": "https://127.0.0.1:9", "username": "anna", "password": "hunter2"}


def password(api):
    with api.runtime.database.read() as connection:
        return destinations.get(connection, 1).secret


def test_each_kind_shows_its_own_fields_and_no_secret(api):
    made = api.add("destinations", **MQTT | {"kind": "MQTT"}, username="anna", password="hunter2")
    assert api.read("destinations/1") == made
    assert made | {"created": None} == {
        **{"id": 1, "kind": "mqtt", "name": "127.0.0.1", "url": MQTT["url"], "enabled": True, "created": None},
        **{"cameras": None, "rules": None, "heartbeat_seconds": None, "pending": 0, "last": None},
        **{"username": "anna", "topic_prefix": "watchline", "home_assistant": True, "verify_tls": True},
    }
    assert api.add("destinations", kind="webhook", url="http://127.0.0.1:9/")["secret"].startswith("whsec_")
    assert "whsec_" not in api.get("destinations").text
    assert [each["id"] for each in api.items("webhooks")] == [2] and api.delete("webhooks/1").status_code == 404


def test_a_password_stays_but_does_not_follow_to_another_host(api):
    api.add("destinations", **MQTT, username="anna", password="hunter2", heartbeat_seconds=60)
    changed = api.patch("destinations/1", json={"url": "mqtt://127.0.0.1:10", "heartbeat_seconds": None}).json()
    assert changed["heartbeat_seconds"] is None and password(api) == "hunter2"
    assert api.patch("destinations/1", json={"url": "mqtt://localhost:9"}).json()["errors"][0]["field"] == "password"
    assert api.patch("destinations/1", json={"kind": "nx"}).json()["errors"][0]["field"] == "kind"
    assert api.patch("destinations/1", json={"username": None}).status_code == 200 and password(api) is None


@pytest.mark.parametrize(
    ("given", "field"),
    [
        (MQTT | {"kind": "pigeon"}, "kind"),
        (MQTT | {"url": "http://127.0.0.1:9"}, "url"),
        (MQTT | {"url": "mqtt://anna:hunter2@127.0.0.1:9"}, "url"),
        (MQTT | {"password": "hunter2"}, "username"),
        (MQTT | {"topic_prefix": "site/#"}, "topic_prefix"),
        (MQTT | {"message": "Watchline"}, "message"),
        (MQTT | {"cameras": [7]}, "cameras"),
        (MQTT | {"rules": [7]}, "rules"),
        (MQTT | {"heartbeat_seconds": 0}, "heartbeat_seconds"),
        (NX | {"password": None}, "password"),
        (NX | {"external_ids": {"7": "x"}}, "external_ids"),
        (NX | {"kind": "milestone", "username": None}, "password"),
    ],
)
def test_what_could_never_be_delivered_to_is_refused(shared_api, given, field):
    reply = shared_api.post("destinations", json=given)
    assert (reply.status_code, reply.json()["errors"][0]["field"]) == (422, field) and "hunter2" not in reply.text


def test_each_chooses_its_cameras_and_rules(api):
    first, second = Gate(api), Gate(api)
    other = api.add("rules", **DOOR, camera=1)["id"]
    for choice in ({}, {"cameras": [2]}, {"rules": [other]}, {"cameras": []}, {"enabled": False}):
        api.add("destinations", **MQTT, **choice)
    first.cross(1, alarm=True)
    second.cross(2, alarm=True)
    first.report(events=[Occurrence("line", 3, True, "normal", other, 1), Occurrence("covered", 4, True)])
    queued = [[entry["event"] for entry in api.items(f"destinations/{number}/deliveries")] for number in range(1, 6)]
    assert queued == [[1, 2, 3, 4], [2], [3, 4], [], []]


def test_a_test_is_signed_and_logged_and_an_event_can_be_sent_again(tmp_path):
    with delivering(tmp_path / "data") as api, Receiver() as receiver:
        gate, secret = Gate(api), api.add("webhooks", url=receiver.url)["secret"]
        assert api.post("destinations/1/test").json() == {"ok": True, "outcome": "HTTP 204"}
        headers, body = receiver.requests[0]
        assert standardwebhooks.Webhook(secret).verify(body, headers)["type"] == "test"
        assert api.read("destinations/1")["last"]["ok"]
        gate.cross(1, alarm=True)
        until(lambda: len(api.items("destinations/1/deliveries", state="delivered")) == 2)
        assert api.post("destinations/1/deliveries/2/resend").json()["state"] == "pending"
        until(lambda: len(receiver.requests) == 3)
        (first, _), (second, body) = receiver.requests[1:]
        assert first["webhook-id"] == second["webhook-id"] and json.loads(body)["data"]["id"] == 1
        assert api.post("destinations/1/deliveries/1/resend").status_code == 409
        api.add("webhooks", url=receiver.url)
        assert api.post("destinations/2/deliveries/2/resend").status_code == 404


def test_destinations_of_every_kind_that_hang_hold_up_no_other(tmp_path, monkeypatch):
    monkeypatch.setattr(delivery, "ATTEMPT_SECONDS", 600)
    monkeypatch.setattr(delivery, "TEST_SECONDS", 0.2)
    monkeypatch.setattr(delivery, "_STOP_SECONDS", 0)
    with port_that("hangs") as port, delivering(tmp_path / "data") as api, Receiver() as receiver:
        gate = Gate(api)
        api.add("destinations", kind="mqtt", url=f"mqtt://127.0.0.1:{port}")
        api.add("destinations", kind="milestone", url=f"http://127.0.0.1:{port}")
        api.add("destinations", **NX | {"url": f"http://127.0.0.1:{port}"})
        api.add("webhooks", url=receiver.url)
        gate.cross(*range(50), alarm=True)
        until(lambda: len(receiver.requests) == 50)
        for number in (1, 2, 3):
            assert not any(entry["attempts"] for entry in api.items(f"destinations/{number}/deliveries"))
            assert api.post(f"destinations/{number}/test").json()["outcome"].startswith("no answer within")
