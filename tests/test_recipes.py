"""Runs the scripts of docs/recipes.md, each with the least role that the page names."""

import csv
import json
import os
import re
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.destinations import XProtect, delivering
from tests.parts import program
from tests.servers import until
from tests.sites import Gate
from tests.walks import through
from watchline.store.occurrence import Occurrence
from watchline.store.times import iso

RECIPES = Path(__file__).parents[1] / "docs" / "recipes"
ROLES = dict(re.findall(r"\(recipes/([\w.-]+)\).*\| (\w*) ?\|$", RECIPES.with_suffix(".md").read_text(), re.MULTILINE))
NAME = 'Tür "1" $(exit 1)'


@pytest.fixture
def api(tmp_path, monkeypatch):
    program("curl"), program("jq")
    monkeypatch.chdir(tmp_path)
    with delivering(tmp_path / "data") as api:
        yield api


def variables(api, recipe):
    token = api.add("tokens", name=recipe, role=ROLES[recipe])["token"]
    return os.environ | {"API": f"{api.root}/api/v1", "TOKEN": token}


def run(api, recipe, *arguments, fails=False):
    command = [RECIPES / recipe, *map(str, arguments)]
    done = subprocess.run(command, env=variables(api, recipe), capture_output=True, text=True, timeout=60)
    assert bool(done.returncode) == fails, done.stderr
    return done.stderr if fails else done.stdout


@contextmanager
def running(recipe, *arguments, env):
    with subprocess.Popen(
        [sys.executable, RECIPES / recipe, *arguments],
        env=env,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def test_the_page_lists_every_recipe_and_each_is_run_here():
    assert ROLES.keys() == {file.name for file in RECIPES.glob("*.*")} - {"call.sh"}
    assert all(f'"{recipe}"' in Path(__file__).read_text() for recipe in ROLES)


def test_adding_a_camera_and_arming_its_group(api):
    assert run(api, "add-camera.sh", NAME, "sim://street") == "1\n"
    assert api.read("cameras/1")["name"] == NAME and api.read("rules/1")["camera"] == 1
    assert "not supported" in run(api, "add-camera.sh", NAME, "pigeon://loft", fails=True)
    api.add("groups", name=NAME, cameras=[1])
    assert run(api, "arm.sh", NAME, "disarm") == "disarmed\n"
    assert "no group" in run(api, "arm.sh", "other", "arm", fails=True)


def test_taking_alarms(api):
    gate = Gate(api)
    api.runtime.folder.evidence.save(1, 5000, "jpg", b"\xff\xd8\x00picture")
    gate.report(events=[Occurrence("covered", 5, True, snapshot=5000), Occurrence("moved", 6, True)])
    assert run(api, "take-alarms.sh", 1, "authorised") == "2\n"
    assert Path("alarm-1.jpg").read_bytes() == b"\xff\xd8\x00picture" and api.items("events", status="open") == []


def test_searching_and_counting_the_past(api):
    start = time.time() // 86400 * 86400 - 86400
    Gate(api).see([through((at / 10, 0.3, 0.5), (at / 10 + 2, 0.7, 0.5)) for at in range(120)], start)
    assert len(set(run(api, "search.sh", 1, iso(start)).splitlines())) == 120
    rows = list(csv.DictReader(run(api, "daily-counts.sh", 1, iso(start), "Europe/Berlin").splitlines()))
    assert sum(int(row["count"] or 0) for row in rows) == 120


def test_connecting_a_destination(api):
    with XProtect("Watchline") as system:
        for name, fails in (("Unknown", True), ("Watchline", False)):
            Path("destination.json").write_text(json.dumps({"kind": "milestone", "url": system.url, "message": name}))
            assert name in run(api, "connect.sh", "destination.json", fails=fails)
    assert [each["message"] for each in api.items("destinations")] == ["Watchline"]


def test_receiving_webhooks(api):
    gate, secret = Gate(api), "whsec_" + "c2VjcmV0" * 4
    with running("receive.py", "127.0.0.1", "0", env=os.environ | {"SECRET": secret}) as receiver:
        api.add("webhooks", url=f"http://127.0.0.1:{receiver.stderr.readline().split()[-1]}/")
        assert api.post("destinations/1/test").json()["outcome"] == "HTTP 401"
        api.patch("webhooks/1", json={"secret": secret})
        assert api.post("destinations/1/test").json()["ok"]
        gate.cross(0, alarm=True)
        assert receiver.stdout.readline() == "1 1970-01-01T00:00:00.000Z gate door\n"


def test_following_the_stream_across_a_restart(api):
    gate, cursor, env = Gate(api), Path("cursor.txt"), variables(api, "follow.py")
    with running("follow.py", cursor, env=env) as follower:
        until(cursor.exists)
        gate.cross(1, alarm=True)
        api.post("events/1/acknowledge")
        gate.cross(2, alarm=True)
        assert [json.loads(follower.stdout.readline())["id"] for _ in range(2)] == [1, 2]
        until(lambda: cursor.read_text() == "2")
    gate.cross(3, alarm=True)
    with running("follow.py", cursor, env=env) as follower:
        assert json.loads(follower.stdout.readline())["id"] == 3
