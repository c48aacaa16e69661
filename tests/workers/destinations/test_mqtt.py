import json
import re
import signal
import time

import pytest

from tests.destinations import PASSWORD, USER, Mosquitto, delivering, port_that
from tests.servers import DOOR, Command, until
from tests.sites import Gate
from watchline.store.occurrence import Occurrence

MARKUP = "<img src=x onerror=alert(1)>"
LOGIN = {"kind": "mqtt", "username": USER, "password": PASSWORD}


@pytest.fixture
def broker(tmp_path):
    broker = Mosquitto(tmp_path)
    broker.start()
    yield broker
    broker.stop()


def entities(listener):
    """By name."""
    configs = [json.loads(text) for topic, text in listener.latest.items() if topic.endswith("/config")]
    return {config["name"]: config for config in configs}


def test_home_assistant_discovers_the_rules_and_hears_their_alarms(broker, api):
    gate = Gate(api, name=MARKUP, rule={"name": "=1+1/#"})
    api.add("rules", **DOOR, camera=1, alarm=False)
    with broker.listener() as listener:
        api.add("destinations", url=broker.url, **LOGIN)
        until(lambda: listener.latest.get("watchline/status") == "online" and len(entities(listener)) == 3)
        found = entities(listener)
        assert found.keys() == {"Stream", "Camera", "=1+1/#"}
        gate.cross(time.time(), alarm=True)
        gate.report(events=[Occurrence("covered_cleared", time.time(), False)])
        for number, name in enumerate(["=1+1/#", "Camera"], 1):
            heard = json.loads(until(lambda name=name: listener.latest.get(found[name]["state_topic"])))
            assert heard.pop("event_type") in found[name]["event_types"]
            assert heard == api.read(f"events/{number}")
            assert found[name]["device"]["name"] == MARKUP
        assert listener.latest[found["Stream"]["state_topic"]] == found["Stream"]["payload_off"]
        assert all(re.fullmatch(r"[\w-]+(/[\w-]+)+", topic, re.ASCII) for topic, _ in listener.heard)

        told = len(listener.heard)
        listener.publish("homeassistant/status", "online")
        until(lambda: sum(topic.endswith("/config") for topic, _ in listener.heard[told:]) == 3)
    with broker.listener() as later:
        until(lambda: entities(later) == found)
        assert not any("/events/" in topic for topic in later.latest)


def test_entities_follow_the_rules_across_a_restart_and_go_with_the_destination(broker, tmp_path):
    with broker.listener() as listener:
        with delivering(tmp_path / "data") as api:
            Gate(api)
            api.add("destinations", url=broker.url, topic_prefix="/site/a/", **LOGIN)
            until(lambda: "door" in entities(listener))
            api.patch("destinations/1", json={"name": "renamed"})
            api.patch("rules/1", json={"name": "porch"})
            until(lambda: "porch" in entities(listener))
        until(lambda: listener.latest["site/a/status"] == "offline")
        assert all(text for _, text in listener.heard), "no entity was withdrawn on the way"
        with delivering(tmp_path / "data") as api:
            api.delete("rules/1")
            until(lambda: entities(listener).keys() == {"Stream", "Camera"})
            until(lambda: listener.latest["site/a/status"] == "online")
            api.delete("destinations/1")
            until(lambda: listener.latest == {"site/a/status": "offline"})


def test_the_broker_announces_a_server_that_was_killed(broker, tmp_path):
    with broker.listener() as listener, Command(tmp_path / "log", "serve", "--data-dir", "data") as server:
        server.api.add("destinations", url=broker.url, heartbeat_seconds=5, **LOGIN)
        until(lambda: listener.latest.get("watchline/status") == "online")
        assert json.loads(until(lambda: listener.latest.get("watchline/heartbeat")))["type"] == "heartbeat"
        server.stop(signal.SIGKILL)
        until(lambda: listener.latest["watchline/status"] == "offline")
        assert PASSWORD not in server.output


def test_alarms_wait_for_a_broker_that_is_away(broker, api):
    gate = Gate(api)
    api.add("destinations", url=broker.url, home_assistant=False, **LOGIN)
    gate.cross(1, alarm=True)
    until(lambda: api.items("destinations/1/deliveries", state="delivered"))
    broker.stop()
    gate.cross(*range(2, 12), alarm=True)
    until(lambda: api.read("destinations/1")["last"]["outcome"] == "cannot connect: connection refused")
    api.patch("destinations/1", json={"enabled": False})
    assert api.read("destinations/1")["pending"] == 10
    broker.start()
    with broker.listener() as listener:
        api.patch("destinations/1", json={"enabled": True})

        def heard():
            return sorted(json.loads(text)["id"] for topic, text in listener.heard if "/events/" in topic)

        until(lambda: api.read("destinations/1")["pending"] == 0 and len(heard()) >= 10)
        assert heard() == list(range(2, 12)) and not entities(listener)


def test_the_test_button_says_what_is_wrong(broker, api):
    def tried(url, **fields):
        made = api.add("destinations", url=url, enabled=False, **LOGIN | fields)
        result = api.post(f"destinations/{made['id']}/test").json()
        assert result["ok"] == (result["outcome"] == "published")
        return result["outcome"]

    secure = f"mqtts://127.0.0.1:{broker.tls_port}"
    with broker.listener() as listener, port_that("refuses") as closed:
        assert tried(broker.url, password="wrong") == "the broker refused the connection: not authorized"
        assert tried(broker.url, topic_prefix="private") == "the broker refused the message: not authorized"
        assert tried(f"mqtt://127.0.0.1:{closed}") == "cannot connect: connection refused"
        assert "certificate is not trusted" in tried(secure)
        assert tried(secure, verify_tls=False) == "published"
        assert list(until(lambda: listener.latest)) == ["watchline/test"]
