"""The server's commands, as processes."""

import signal
import socket
import stat
from urllib.parse import quote

import httpx
import pytest
import standardwebhooks

from tests.clips import write_clip
from tests.parts import footage
from tests.rtsp import RtspServer
from tests.servers import DOOR, Api, Command, Receiver, until
from watchline.cli.main import main

PASSWORD = "a@b#c/%23"
LINE_X = 0.8
"""People cross it all through the clip, so the wait is short wherever the server joins."""


def run(capsys, *arguments):
    with pytest.raises(SystemExit) as ending:
        main([str(argument) for argument in arguments])
    return ending.value.code, *capsys.readouterr()


def test_from_a_real_camera_to_verified_webhooks_that_outlast_a_restart(tmp_path):
    clip = footage("tracking/PETS09-S2L1/video.mp4")
    with RtspServer(tmp_path, clip, PASSWORD) as camera, Receiver() as receiver:
        # S1: the password as people paste it.
        url = camera.url.replace(quote(PASSWORD, safe=""), PASSWORD)
        arguments = "serve", "--camera", url, "--data-dir", tmp_path / "data"
        with Command(tmp_path / "first.log", *arguments) as first:
            (watched,) = first.api.items("cameras")
            secret = first.api.add("webhooks", url=receiver.url)["secret"]
            first.api.add(
                "rules", **DOOR | {"points": [[LINE_X, 0], [LINE_X, 1]]}, camera=watched["id"], classes=["person"]
            )
            until(lambda: len(receiver.requests) >= 2, seconds=120)
            before = first.api.items("events")
            assert first.stop() == 0

        posted = [standardwebhooks.Webhook(secret).verify(body, headers) for headers, body in receiver.requests]
        with Command(tmp_path / "second.log", *arguments) as second:
            assert [camera["id"] for camera in second.api.items("cameras")] == [watched["id"]]
            assert second.api.items("events")[: len(before)] == before
            for message in posted:
                event = message["data"]
                assert second.api.read(f"events/{event['id']}") == event
                assert (message["type"], event["rule"], event["class"]) == ("line", "door", "person")
                track = second.api.read(f"tracks/{event['track']}")
                assert not track["open"] and track["start"] <= event["time"] <= track["end"]
                across = [point["position"][0] for point in track["points"]]
                assert min(across) < LINE_X < max(across)
                assert second.api.get(second.api.root + event["thumbnail"]).content.startswith(b"\xff\xd8")
            assert {message["data"]["track"] for message in posted} <= {one["id"] for one in second.api.items("tracks")}

            until(lambda: second.api.health(watched["id"])["size_px"] == [768, 576])
            camera.stop()
            until(lambda: receiver.events[-1]["type"] == "offline")
            shown = str([second.api.items("cameras"), second.api.items("events"), receiver.requests])
            assert second.stop() == 0
    for text in (first.output, second.output, shown):
        assert "b#c" not in text and "b%23c" not in text and "Traceback" not in text
    assert "is offline" in second.output


def test_the_demo_prints_alarms_and_a_working_token_and_leaves_nothing_behind(tmp_path):
    with Command(tmp_path / "demo.log", "demo", token=None) as demo:
        with Api(demo.api.root, demo.prints(r"#token=(\S+)")[1]) as api:
            demo.prints("ALARM  Simulated")
            assert len(api.items("cameras")) == 4 and api.items("events", status="open")
            with api.stream("GET", "stream") as listening:
                assert demo.stop(signal.SIGINT) == 0
                listening.read()
        folder = demo.prints(r"data: (\S+)\)")[1]
    assert not (tmp_path / folder).exists() and "Traceback" not in demo.output


def test_the_first_token_is_shown_once_and_others_are_made_and_revoked_while_it_runs(tmp_path, capsys):
    folder = "--data-dir", tmp_path / "data"
    with Command(tmp_path / "first.log", "serve", *folder, token=None) as first:
        token = first.prints(r"#token=(\S+)")[1]
    assert stat.S_IMODE((tmp_path / "data").stat().st_mode) == 0o700
    with Command(tmp_path / "second.log", "serve", *folder, token=None) as second:
        made = run(capsys, "token", "--name", "vms", *folder)[1].strip()

        def status(secret):
            return second.api.get("cameras", headers={"Authorization": f"Bearer {secret}"}).status_code

        assert status(token) == status(made) == 200
        assert run(capsys, "token", "--list", *folder)[1].splitlines()[1].endswith("vms")
        assert run(capsys, "token", "--revoke", 2, *folder)[0] == 0
        assert (status(token), status(made)) == (200, 401)
        assert httpx.get(f"{second.api.root}/readyz").status_code == 200
        assert "another Watchline server" in run(capsys, "serve", "--port", 0, *folder)[2]
    assert "wl_" not in second.output


def test_a_mistake_at_the_start_is_one_line(tmp_path, capsys):
    (tmp_path / "notes.txt").write_text("port: [")
    with (
        socket.create_server(("127.0.0.1", 0)) as busy,
        RtspServer(tmp_path, write_clip(tmp_path / "clip.mp4"), "right") as camera,
    ):
        for arguments, cause in [
            (["--port", busy.getsockname()[1]], "already in use"),
            (["--camera", camera.url.replace("right", "hunter2")], "password"),
            (["--camera", "rtsp://viewer:hunter2@/main"], "host"),
            (["--camera", tmp_path / "absent.mp4"], "no such file"),
            (["--camera", tmp_path / "notes.txt"], "video"),
            (["--config", tmp_path / "notes.txt"], "YAML"),
            (["--config", tmp_path / "absent.yaml"], "No such file"),
            (["--data-dir", tmp_path / "notes.txt"], "is a file"),
        ]:
            status, _, error = run(capsys, "serve", "--port", 0, "--data-dir", tmp_path / "data", *arguments)
            assert status == 1 and cause in error and len(error.splitlines()) == 1 and "hunter2" not in error
