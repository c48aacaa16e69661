"""Milestone XProtect and Nx Witness."""

import logging
import ssl

import pytest

from tests.destinations import PASSWORD, USER, NxWitness, XProtect, certificate
from tests.servers import until
from tests.sites import Gate
from watchline.store.occurrence import Occurrence

MARKUP = "<img src=x onerror=alert(1)>"
DEVICE = "0f8fad5b-d9cb-469f-a165-70867728950e"
NEW_YEAR = 1767225600


@pytest.fixture
def nx(tmp_path):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(*certificate(tmp_path))
    with NxWitness(context) as server:
        yield server


def test_xprotect_gets_events_that_follow_its_schema(api):
    gates = [Gate(api, name=MARKUP, rule={"name": "=1+1 ]]> & ü\uffff"}), Gate(api), Gate(api, name="yard")]
    with XProtect("Intruder") as system:
        known = {"1": DEVICE, "2": "192.0.2.7,2"}
        api.add("destinations", kind="milestone", url=system.url, message="Intruder", external_ids=known)
        gates[0].report(events=[Occurrence("covered_cleared", NEW_YEAR, False)])
        for count, gate in enumerate(gates, 1):
            gate.cross(NEW_YEAR + 1.5, alarm=True)
            until(lambda count=count: len(system.events) == count)
    first, second, third = system.events
    assert first.findtext("EventHeader/Source/FQID/ObjectId") == DEVICE
    assert first.findtext("EventHeader/Timestamp") == "2026-01-01T00:00:01.500Z"
    assert first.findtext("Location") == MARKUP and MARKUP in first.findtext("Description")
    assert first.findtext("RuleList/Rule/Name") == "=1+1 ]]> & ü\ufffd"
    assert first.findtext("ObjectList/Object/Type") == "person"
    assert [event.findtext("EventHeader/Source/Name") for event in (second, third)] == ["192.0.2.7,2", "yard"]
    assert [entry["event"] for entry in api.items("destinations/1/deliveries")] == [2, 3, 4]


def test_an_event_name_that_xprotect_lacks_is_a_failure_until_it_is_defined(api):
    gate = Gate(api)
    with XProtect("Watchline heartbeat") as system:
        api.add("destinations", kind="milestone", url=system.url, heartbeat_seconds=3600)
        assert until(lambda: system.events)[0].findtext("EventHeader/Type") == "heartbeat"
        outcome = 'XProtect has no analytics event named "Watchline"'
        assert api.post("destinations/1/test").json() == {"ok": False, "outcome": outcome}
        gate.cross(NEW_YEAR, alarm=True)
        until(lambda: any(entry["outcome"] == outcome for entry in api.items("destinations/1/deliveries")[2:]))
        system.names.add("Watchline")
        until(lambda: len(system.events) == 2)


def test_nx_logs_in_once_and_again_when_the_session_ends(api, nx, caplog):
    caplog.set_level(logging.DEBUG, "watchline")
    gate = Gate(api, name=MARKUP)
    login = {"username": USER, "password": PASSWORD, "verify_tls": False}
    api.add("destinations", kind="nx", url=f"{nx.url}/", external_ids={"1": DEVICE}, **login)
    gate.cross(*[NEW_YEAR] * 5, alarm=True)
    until(lambda: len(nx.events) == 5)
    nx.sessions.clear()
    gate.cross(NEW_YEAR, alarm=True)
    until(lambda: len(api.items("destinations/1/deliveries", state="delivered")) == 6)
    assert nx.logins == 2 and {entry["attempts"] for entry in api.items("destinations/1/deliveries")} == {1}
    assert nx.events[-1] == {
        "source": "Watchline",
        "caption": "door",
        "description": f"{MARKUP}: door (person, left) at 2026-01-01T00:00:00.000Z, event 6",
        "deviceIds": [DEVICE],
        "state": "instant",
    }
    shown = api.get("destinations").text + api.get("destinations/1/deliveries").text + api.get("audit").text
    assert "hunter2" not in shown + caplog.text and "vms-" not in shown + caplog.text


def test_a_wrong_password_is_not_tried_until_nx_locks_the_user_out(api, nx):
    gate = Gate(api)
    api.add("destinations", kind="nx", url=nx.url, username=USER, password="wrong")
    assert "certificate is not trusted" in api.post("destinations/1/test").json()["outcome"]
    api.patch("destinations/1", json={"verify_tls": False})
    gate.cross(1, 2, 3, alarm=True)
    until(lambda: all(entry["attempts"] > 2 for entry in api.items("destinations/1/deliveries", state="pending")))
    assert nx.logins == 1 and "password was refused" in api.read("destinations/1")["last"]["outcome"]
    api.patch("destinations/1", json={"password": PASSWORD})
    until(lambda: len(nx.events) == 3)
