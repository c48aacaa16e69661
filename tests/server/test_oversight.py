"""The audit log, and replies that are under way when their caller's rights change."""

import json
import threading

import httpx
import pytest

from tests.people import PASSWORD, Browser, signed_in, with_token
from tests.recordings import MIDNIGHT
from tests.server.test_access import furnish
from tests.servers import DOOR, inside, until
from tests.sites import Gate
from watchline.server import oversight
from watchline.server.export import spreadsheet
from watchline.store import tokens

pytestmark = pytest.mark.usefixtures("quick_passwords")


def cameras_in(reply):
    return (json.loads(line[5:])["camera"] for line in reply.iter_lines() if line.startswith("data:"))


LOSSES = {
    "removed": lambda api, browser: api.delete("users/1"),
    "limited": lambda api, browser: api.patch("users/1", json={"cameras": [2]}),
    "new password": lambda api, browser: api.patch("users/1", json={"password": "another password"}),
    "signed out": lambda api, browser: browser.delete("session"),
}


@pytest.mark.parametrize("loss", LOSSES)
def test_an_open_stream_has_only_its_cameras_and_sends_nothing_once_they_are_lost(api, loss, monkeypatch, caplog):
    monkeypatch.setattr(oversight, "RECHECK_SECONDS", 1e9)
    mine, theirs = Gate(api), Gate(api)
    with signed_in(api, cameras=[1]) as browser, browser.stream("GET", "stream") as reply:
        seen = cameras_in(reply)
        api.add("users", name="someone else", password=PASSWORD)
        theirs.cross(MIDNIGHT)
        mine.cross(MIDNIGHT)
        assert next(seen) == 1
        assert LOSSES[loss](api, browser).is_success
        mine.cross(MIDNIGHT)
        assert list(seen) == []
    until(lambda: not api.runtime.feed._wakers)
    assert not [record for record in caplog.records if record.levelname == "ERROR"]


def test_a_stream_ends_when_another_process_revokes_its_token(api, monkeypatch):
    monkeypatch.setattr(oversight, "RECHECK_SECONDS", 0)
    gate = Gate(api)
    with with_token(api) as viewer, viewer.stream("GET", "stream") as reply:
        with api.runtime.database.write() as connection:
            tokens.revoke(connection, 2)
        gate.cross(MIDNIGHT)
        assert list(cameras_in(reply)) == []


def test_live_pictures_are_only_of_the_callers_cameras_and_end_with_the_right_to_them(tmp_path):
    with inside(tmp_path, running=True, workers=1) as api:
        for name in ("mine", "theirs"):
            api.add("cameras", name=name, url="sim://street")
        until(lambda: all(api.get(f"cameras/{camera}/still").is_success for camera in (1, 2)))
        with signed_in(api, cameras=[1]) as browser, browser.stream("GET", "live?camera=2&camera=1") as reply:
            seen = cameras_in(reply)
            assert [next(seen) for _ in range(3)] == [1, 1, 1]
            assert [browser.get(f"cameras/{camera}/still").status_code for camera in (1, 2)] == [200, 404]
            api.delete("users/1")
            # Those already on their way still arrive, and then the stream must end.
            assert all(camera == 1 and count < 100 for count, camera in enumerate(seen))


def test_a_download_breaks_off_and_does_not_pass_for_whole(api, monkeypatch):
    removed = threading.Event()

    def slowly(source):
        yield "early\n"
        removed.wait(60)
        yield "late\n"

    monkeypatch.setattr(spreadsheet, "events", slowly)
    with signed_in(api, role="operator") as browser, browser.stream("GET", "export/events") as reply:
        lines = reply.iter_lines()
        assert next(lines) == "early"
        api.delete("users/1")
        removed.set()
        with pytest.raises(httpx.RemoteProtocolError):
            next(lines)


def test_changes_and_exports_are_logged_and_questions_and_refusals_are_not(api):
    furnish(api, "gate")
    cursor = api.items("audit")[-1]["id"]
    with signed_in(api, role="operator") as anna:
        anna.post("search", json={"rule": DOOR})
        anna.get("cameras")
        anna.delete("cameras/1")
        anna.post("rules", json={})
        anna.add("rules", **DOOR, camera=1)
        anna.post("groups/1/snooze", json={"seconds": 60})
        anna.get("export/events?camera=1")
        anna.post("export/search", json={"rule": DOOR})
        for part in ("0-3", "4-"):
            anna.get("events/1/clip", headers={"Range": f"bytes={part}"})
        anna.delete("session")
    api.delete("users/1")
    entries = api.items("audit", after=cursor)
    assert [(entry["actor"], entry["action"], entry["target"].removeprefix("/api/v1/")) for entry in entries] == [
        ("admin", "add_user", "users/1"),
        ("anna", "sign_in", "session"),
        ("anna", "add_rule", "rules/2"),
        ("anna", "snooze_group", "groups/1/snooze"),
        ("anna", "export_events", "export/events?camera=1"),
        ("anna", "export_search", "export/search"),
        ("anna", "get_clip", "events/1/clip"),
        ("anna", "sign_out", "session"),
        ("admin", "remove_user", "users/1"),
    ]
    assert entries[0]["details"]["role"] == "operator" and "password" in entries[0]["details"]["fields"]
    assert (entries[3]["details"]["seconds"], entries[3]["address"], entries[3]["user"]) == (60, "127.0.0.1", 1)
    assert api.items("audit", actor="anna", action="add_rule", start=entries[1]["time"]) == [entries[2]]
    assert api.items("audit", end="2020-01-01") == []


def test_the_log_holds_no_secret(api):
    url = "rtsp://viewer:hunter2@127.0.0.1:9/main"
    api.add("cameras", name=url, url=url, enabled=False)
    api.patch("cameras/1?password=hunter2", json={"name": "gate"})
    secrets = ["hunter2", PASSWORD, api.add("tokens", name="vms")["token"]]
    secrets.append(api.add("webhooks", url="http://127.0.0.1:9/hook?key=hunter2", enabled=False)["secret"])
    with signed_in(api) as anna, Browser(api) as clumsy:
        anna.post("session/password", json={"old": PASSWORD, "new": "hunter2 again"})
        clumsy.sign_in("hunter2", "anna")
        clumsy.sign_in("anna", "hunter2")
    log = api.get("audit").text
    assert not any(secret in log for secret in secrets)
    assert [entry["actor"] for entry in api.items("audit", action="wrong_password")] == ["(unknown)", "anna"]
