"""The wall's stream and the stills, on a server with real workers."""

import base64
import json
import os
import signal
import time
from contextlib import contextmanager
from types import SimpleNamespace

import pytest

from tests.clips import write_clip
from tests.people import with_token
from tests.server.test_evidence import TOP, grey, is_hidden
from tests.servers import inside, until
from watchline.server.routes.live import PICTURES_PER_SECOND, QUIET_SECONDS, Wall
from watchline.workers import supervisor, watchdog
from watchline.workers.messages import Outline, Preview
from watchline.workers.simulation import Scene, Walker


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    scene = Scene([Walker([(-0.02, 0.8), (0.9, 0.8), (0.1, 0.8)], start_seconds=0.5)])
    return write_clip(tmp_path_factory.mktemp("media") / "pacing.mp4", (f.to_bgr() for f in scene.frames(10)), fps=10)


@pytest.fixture
def site(tmp_path, clip):
    with inside(tmp_path, running=True, media_dir=clip.parent, workers=1) as api:
        api.add("cameras", name="yard", url=clip.name)
        until(lambda: api.health(1)["frames_analysed"])
        yield api


@contextmanager
def watching(api, **query):
    with api.stream("GET", "live", params=query) as reply:
        assert reply.headers["content-type"].startswith("text/event-stream")
        yield (json.loads(line[5:]) for line in reply.iter_lines() if line.startswith("data:"))


def picture(message):
    return grey(base64.b64decode(message["jpeg"]))


def test_a_walker_has_a_box_and_a_trail_and_nothing_is_made_once_nobody_watches(site, monkeypatch):
    asked, previews = [], site.runtime.supervisor.previews
    monkeypatch.setattr(site.runtime.supervisor, "previews", lambda *args: asked.append(time.time()) or previews(*args))
    with watching(site, camera=[1, 99], width_px=320) as messages:
        message = next(each for each in messages if each["tracks"] and len(each["tracks"][0]["trail"]) > 5)
    track = message["tracks"][0]
    left, top, width, height = track["box"]
    assert (message["camera"], picture(message).shape, track["class"]) == (1, (180, 320), "person")
    assert track["trail"][-1] == pytest.approx([left + width / 2, top + height], abs=1e-3)
    assert top + height == pytest.approx(0.8, abs=0.06)
    until(lambda: site.get(f"tracks/{track['id']}").is_success)
    until(lambda: time.time() - asked[-1] > 1.5)


def test_a_viewer_gets_only_their_cameras(site):
    site.add("cameras", name="other", url="sim://empty")
    until(lambda: site.health(2)["frames_analysed"])
    with with_token(site, cameras=[2]) as viewer, watching(viewer, camera=[1, 2]) as messages:
        assert [next(messages)["camera"] for _ in range(2)] == [2, 2]
    assert site.get("live", params={"camera": list(range(1, 66))}).status_code == 422


def test_new_masks_reach_an_open_stream(site):
    with watching(site, camera=1) as messages:
        assert not is_hidden(picture(next(messages)))
        site.patch("cameras/1", json={"privacy_masks": [TOP]})
        hidden = (is_hidden(picture(message)) for message in messages)
        assert any(hidden) and all(next(hidden) for _ in range(3))


def test_a_paused_camera_keeps_its_last_picture_and_later_masks_cover_it(site):
    assert grey(site.get("cameras/1/still?width_px=400").content).shape == (180, 320)
    site.patch("cameras/1", json={"enabled": False})
    until(lambda: site.get("cameras/1/still").status_code == 409 and site.read("cameras/1")["has_still"])
    assert not is_hidden(grey(site.get("cameras/1/still?fallback=true").content))

    site.patch("cameras/1", json={"privacy_masks": [TOP]})
    kept = grey(site.get("cameras/1/still?fallback=true&width_px=320").content)
    assert kept.shape == (180, 320) and is_hidden(kept) and kept[100:].std() > 2
    assert is_hidden(grey(site.runtime.folder.evidence.path(1, None, "jpg").read_bytes()))

    site.runtime.folder.evidence.save(2, None, "jpg", site.get("cameras/1/still?fallback=true").content)
    assert not site.add("cameras", name="never", url="sim://empty", enabled=False)["has_still"]
    assert site.get("cameras/2/still?fallback=true").status_code == 409


@pytest.mark.parametrize("busy", [0, 1, 16, 40])
def test_a_wall_shares_its_pictures_and_leaves_no_camera_out(busy):
    def previews(shown, _):
        outlines = {camera: [Outline(1, "person", [[0, 0, 1, 1]])] * (camera < busy) for camera in shown}
        wanted = [camera for camera in shown if outlines[camera] or shown[camera].stale]
        sent.extend(wanted)
        return [Preview(camera, 1, now, b"", outlines[camera], False) for camera in wanted]

    sent, now = [], 0.0
    wall = Wall(SimpleNamespace(supervisor=SimpleNamespace(previews=previews)), range(40), 480)
    while now < 60:
        wall.news(now)
        now += wall.round_seconds
    assert all(sent.count(camera) >= 60 / 3 for camera in range(busy))
    assert sum(camera < busy for camera in sent) / 60 <= PICTURES_PER_SECOND + 1
    assert all(60 / 6 <= sent.count(camera) <= 60 / QUIET_SECONDS for camera in range(busy, 40))


def test_a_worker_that_hangs_is_replaced_and_its_camera_resumes(site, monkeypatch, caplog):
    (hung,) = site.runtime.supervisor.pids
    os.kill(hung, signal.SIGSTOP)
    monkeypatch.setattr(watchdog, "LOOK_SECONDS", 0.01)
    monkeypatch.setattr(supervisor, "LOOK_SECONDS", 0.01)
    until(lambda: "no longer answers" in caplog.text)
    monkeypatch.undo()
    stopped = time.time()
    until(lambda: (site.runtime.supervisor.health(1).last_frame or 0) > stopped)
    with pytest.raises(ProcessLookupError):
        os.kill(hung, 0)
