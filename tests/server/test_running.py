"""A server with real worker processes."""

import os
import signal
import socket
import time
from datetime import datetime

import cv2
import numpy as np
import pytest
from sqlalchemy.exc import OperationalError

from tests.clips import write_clip
from tests.rtsp import RtspServer
from tests.servers import EVERYWHERE, Receiver, inside, until
from watchline.store import deliveries
from watchline.workers.simulation import Scene, Walker


@pytest.fixture(scope="module")
def pacing(tmp_path_factory):
    """A clip in which someone is in view nearly all the time."""
    scene = Scene([Walker([(-0.02, 0.8), (0.9, 0.8), (0.1, 0.8)], start_seconds=0.5)])
    return write_clip(tmp_path_factory.mktemp("media") / "pacing.mp4", (f.to_bgr() for f in scene.frames(10)), fps=10)


def open_track(api, after=0):
    """The track of a zone event, while it is still in progress."""

    def find():
        for event in api.items("events", type="zone", after=after):
            if api.read(f"tracks/{event['track']}")["open"]:
                return event
        return None

    return until(find)


def test_changes_apply_without_a_restart(tmp_path, pacing):
    with inside(tmp_path, running=True, media_dir=pacing.parent) as api:
        camera = api.add("cameras", name="yard", url=pacing.name)["id"]
        until(lambda: api.health(camera)["frames_analysed"])
        still = api.get(f"cameras/{camera}/still")
        assert cv2.imdecode(np.frombuffer(still.content, np.uint8), cv2.IMREAD_COLOR).shape == (360, 640, 3)

        api.add("rules", **EVERYWHERE, camera=camera)
        first = open_track(api)
        api.patch("rules/1", json={"name": "renamed"})
        api.patch(f"cameras/{camera}", json={"analysis": {"rate_fps": 5}})
        second = open_track(api, after=first["id"])
        assert (second["rule"], second["rule_version"]) == ("renamed", 2)
        assert second["track"].startswith("1-2-") and not api.read(f"tracks/{first['track']}")["open"]

        api.patch(f"cameras/{camera}", json={"enabled": False})
        until(lambda: not api.read(f"tracks/{second['track']}")["open"])
        assert api.get(f"cameras/{camera}/still").status_code == 409
        assert len(api.read(f"cameras/{camera}/coverage")["analysed"]) == 2
        assert api.items("events", type="offline") == []


def test_a_dead_worker_is_replaced_and_a_stop_finishes_open_tracks(tmp_path, pacing):
    with inside(tmp_path, running=True, media_dir=pacing.parent) as api:
        api.add("rules", **EVERYWHERE, camera=api.add("cameras", name="yard", url=pacing.name)["id"])
        first = open_track(api)
        (worker,) = api.runtime.supervisor.pids
        os.kill(worker, signal.SIGKILL)
        until(lambda: not api.read(f"tracks/{first['track']}")["open"])
        second = open_track(api, after=first["id"])
        (replacement,) = api.runtime.supervisor.pids
    with pytest.raises(ProcessLookupError):
        os.kill(replacement, 0)
    with inside(tmp_path) as api:
        assert not api.read(f"tracks/{second['track']}")["open"]


def test_alarms_wait_while_the_database_is_away_and_then_arrive_once(tmp_path, pacing, monkeypatch):
    def refuse(*_):
        raise OperationalError("", None, Exception("database or disk is full"))

    with inside(tmp_path, running=True, media_dir=pacing.parent) as api, Receiver() as receiver:
        api.add("webhooks", url=receiver.url)
        with monkeypatch.context() as patch:
            patch.setattr(deliveries, "enqueue", refuse)
            api.add("rules", **EVERYWHERE, camera=api.add("cameras", name="yard", url=pacing.name)["id"])
            until(lambda: "disk is full" in api.get(f"{api.root}/readyz").text)
            until(lambda: api.health(1)["reports_waiting"] > 1)
            assert api.items("events") == receiver.events == []
            mended = time.time()
        until(lambda: receiver.events and api.get(f"{api.root}/readyz").is_success)
        stored = api.items("events")
        assert datetime.fromisoformat(stored[0]["time"]).timestamp() < mended
        assert len({(event["track"], event["time"]) for event in stored}) == len(stored)


def test_s5_over_rtsp_and_a_wrong_password_is_refused(tmp_path, pacing):
    with RtspServer(tmp_path, pacing, "right") as camera, inside(tmp_path / "data", running=True) as api:
        reply = api.post("cameras", json={"name": "yard", "url": camera.url.replace("right", "hunter2")})
        assert reply.status_code == 422 and "password" in reply.text and "hunter2" not in reply.text

        api.add("rules", **EVERYWHERE, camera=api.add("cameras", name="yard", url=camera.url)["id"])
        alarm = open_track(api)
        camera.stop()
        (offline,) = until(lambda: api.items("events", type="offline"))
        assert not api.read(f"tracks/{alarm['track']}")["open"]
        assert offline["alarm"] and offline["reason"] and offline["time"] > alarm["time"]
        until(lambda: api.health(1)["state"] == "offline")


def test_a_silent_camera_does_not_make_the_server_kill_its_worker(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as silent, inside(tmp_path, running=True) as api:
        url = f"rtsp://127.0.0.1:{silent.getsockname()[1]}/"
        assert api.post("cameras?check=false", json={"name": "mute", "url": url}).status_code == 201
        silent.settimeout(60)
        connection, _ = silent.accept()
        (worker,) = api.runtime.supervisor._workers
    connection.close()
    assert worker.exit_status == 0
