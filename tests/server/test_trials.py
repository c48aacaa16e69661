"""Testing a camera, and asking it for its streams."""

import base64
import socket
from datetime import timedelta

import cv2
import numpy as np
import pytest

from tests.clips import write_clip
from tests.onvif_camera import PASSWORD, USER, OnvifCamera
from tests.rtsp import RtspServer
from tests.servers import Receiver
from watchline.vision.errors import InputError
from watchline.workers import onvif, trial
from watchline.workers.sources.login import without_login


def post(api, path, **fields):
    reply = api.post(f"cameras/{path}", json=fields)
    assert reply.status_code == 200, reply.text
    return reply.json()


@pytest.fixture
def closed_port():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        yield unused.getsockname()[1]


def test_a_login_given_apart_gives_a_picture_and_a_url_that_can_be_added(api, tmp_path):
    password = "a@b#c/%23"
    with RtspServer(tmp_path, write_clip(tmp_path / "clip.mp4"), password) as camera:
        url, user = without_login(camera.url), camera.url.split("//")[1].split(":")[0]
        tried = post(api, "test", url=url, username=user, password=password)
        assert tried["ok"] and base64.b64decode(tried["jpeg"]).startswith(b"\xff\xd8")
        api.add("cameras", name="gate", url=tried["url"])
        refused = post(api, "test", url=url, username=user, password="hunter2")
    assert not refused["ok"] and not refused["can_add"] and "password" in refused["reason"]
    assert "hunter2" not in str([refused, api.items("audit")])


def test_the_picture_is_small_and_the_size_is_the_cameras(shared_api):
    tried = post(shared_api, "test", url="sim://empty?width=1280&height=720")
    picture = cv2.imdecode(np.frombuffer(base64.b64decode(tried["jpeg"]), np.uint8), cv2.IMREAD_COLOR)
    assert tried["size_px"] == [1280, 720] and picture.shape == (360, 640, 3)


def test_a_camera_that_is_down_or_silent_can_still_be_added(shared_api, closed_port, monkeypatch):
    down = post(shared_api, "test", url=f"rtsp://127.0.0.1:{closed_port}/main")
    assert (down["ok"], down["can_add"], down["reason"]) == (False, True, "connection refused")
    monkeypatch.setattr(trial, "PICTURE_SECONDS", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as mute:
        silent = post(shared_api, "test", url=f"rtsp://127.0.0.1:{mute.getsockname()[1]}/main")
    assert silent["can_add"] and "no picture" in silent["reason"]


def test_no_file_is_read(api, tmp_path):
    outside = write_clip(tmp_path / "clip.mp4")
    for url in (str(outside), outside.as_uri(), "viewer:hunter2@camera/main"):
        tried = post(api, "test", url=url)
        assert not tried["can_add"] and "rtsp://" in tried["reason"] and "hunter2" not in str(tried)
    api.runtime.settings.media_folder.mkdir(exist_ok=True)
    outside.rename(api.runtime.settings.media_folder / "clip.mp4")
    inside = post(api, "test", url="clip.mp4")
    assert inside["can_add"] and inside["jpeg"] is None
    assert "host name or IP address" in post(api, "onvif", address=outside.as_uri())["reason"]


@pytest.mark.parametrize("host", ["169.254.1.1", "[fe80::1]", "0xa9fe0101", "camera.invalid"])
def test_link_local_addresses_are_refused_before_anything_could_connect(host, monkeypatch):
    monkeypatch.setattr(trial, "LiveSource", None)
    monkeypatch.setattr(onvif.httpx, "AsyncClient", None)
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: [(0, 0, 0, "", ("169.254.1.1", 0))])
    with pytest.raises(InputError, match="link-local"):
        trial.first_picture(f"rtsp://{host}/main")
    with pytest.raises(InputError, match="link-local"):
        onvif.ask(host, USER, PASSWORD)


@pytest.mark.parametrize("login", ["token", "digest", "digest alone"])
def test_onvif_lists_the_streams_whatever_the_login_and_the_clock(shared_api, login):
    with OnvifCamera(login, clock_error=timedelta(days=-9000)) as camera:
        offer = post(shared_api, "onvif", address=camera.address, username=USER, password=PASSWORD)
        refused = post(shared_api, "onvif", address=f"http://{camera.address}", username=USER, password="hunter2")
    assert offer["name"] == "Acme Dome 4", offer
    assert [list(stream.values()) for stream in offer["streams"]] == [
        ["main", "rtsp://127.0.0.1:8554/main?a=1&b=2", [1920, 1080], 25, "H264"],
        ["sub", "rtsp://127.0.0.1/sub", None, None, None],
    ]
    assert not refused["ok"] and "refused the user name or password" in refused["reason"]
    assert "hunter2" not in str([camera.heard, refused, shared_api.items("audit")])


def test_a_stream_that_names_a_file_is_left_out(shared_api, tmp_path):
    with OnvifCamera() as camera:
        camera.streams["main"] = write_clip(tmp_path / "clip.mp4").as_uri()
        offer = post(shared_api, "onvif", address=camera.address, username=USER, password=PASSWORD)
    assert [stream["name"] for stream in offer["streams"]] == ["sub"]


def test_an_onvif_failure_says_why(shared_api, closed_port, tmp_path, monkeypatch):
    def reason(address):
        return post(shared_api, "onvif", address=address, username=USER, password=PASSWORD)["reason"]

    assert "connection refused" in reason(f"127.0.0.1:{closed_port}")
    assert "host and port" in reason("127.0.0.1:99999")
    (tmp_path / "note").write_text("private")
    with_entity = f'<!DOCTYPE a [<!ENTITY e SYSTEM "{(tmp_path / "note").as_uri()}">]><Envelope>&e;</Envelope>'
    with Receiver() as elsewhere:
        for reply, cause in [
            ((404, "<html>Not here</html>"), "not an ONVIF service"),
            ((200, "<Envelope><Body>"), "not an ONVIF service"),
            ((200, with_entity), "not an ONVIF service"),
            ((307, "", {"Location": elsewhere.url}), "redirects"),
        ]:
            with OnvifCamera(reply=reply) as camera:
                assert cause in reason(camera.address)
    assert not elsewhere.requests
    monkeypatch.setattr(onvif, "ANSWER_SECONDS", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as mute:
        assert "does not answer" in reason(f"127.0.0.1:{mute.getsockname()[1]}")
