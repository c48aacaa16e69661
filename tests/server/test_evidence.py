"""Snapshots, clips and privacy masks, on a server with real workers."""

import time
from datetime import datetime
from io import BytesIO

import av
import cv2
import numpy as np
import pytest

from tests.clips import write_clip
from tests.rtsp import RtspServer, free_port
from tests.servers import EVERYWHERE, Receiver, inside, until
from watchline.store.occurrence import Occurrence
from watchline.workers.messages import Findings, Report
from watchline.workers.simulation import Scene, View, Walker

SHORT = {"before_seconds": 1, "after_seconds": 1}
TOP = [[0, 0], [1, 0], [1, 0.4], [0, 0.4]]
ARRIVALS = EVERYWHERE | {"classes": ["person"]}


def walk(path, size):
    scene = Scene([Walker([(-0.05, 0.8), (1.1, 0.8)], start_seconds=1.2, speed_mps=2)], view=View(size))
    return write_clip(path, (frame.to_bgr() for frame in scene.frames(8)), fps=10)


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return walk(tmp_path_factory.mktemp("media") / "walk.mp4", (640, 360))


def fetch(api, link):
    def ready():
        reply = api.get(api.root + link)
        assert reply.status_code in (200, 409), reply.text
        return reply.is_success and reply.content

    return until(ready)


def grey(jpeg):
    return cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_GRAYSCALE)


def frames(mp4):
    with av.open(BytesIO(mp4)) as container:
        return [(frame.time, frame.to_ndarray()[: frame.height]) for frame in container.decode()]


def is_hidden(picture):
    return picture[: int(0.35 * len(picture))].std() < 2


def seconds(text):
    return datetime.fromisoformat(text).timestamp()


def test_a_webhook_links_to_a_snapshot_and_to_the_cameras_own_pictures_around_the_alarm(tmp_path, clip):
    with inside(tmp_path, running=True, media_dir=clip.parent) as api:
        at_once = []

        def answer(message):
            at_once.append(api.get(api.root + message["data"]["snapshot"]))
            return 204, {}

        with Receiver(answer) as receiver:
            api.add("webhooks", url=receiver.url)
            api.add("rules", **ARRIVALS, camera=api.add("cameras", name="a", url=clip.name, evidence=SHORT)["id"])
            until(lambda: at_once)
        alarm = receiver.events[0]
        assert at_once[0].headers["content-type"] == "image/jpeg" and grey(at_once[0].content).shape == (360, 640)

        shown = frames(content := fetch(api, alarm["clip"]))
        offset = seconds(alarm["time"]) - seconds(alarm["clip_start"])
        assert 0.9 < offset < 2.2 and shown[-1][0] > offset + 0.8
        originals = {picture.tobytes() for _, picture in frames(clip.read_bytes())}
        assert all(picture.tobytes() in originals for _, picture in shown)
        part = api.get(api.root + alarm["clip"], headers={"Range": "bytes=4-7"})
        assert (part.status_code, part.content, part.headers["content-type"]) == (206, content[4:8], "video/mp4")


def test_a_new_mask_covers_the_clip_in_progress_and_every_later_picture(tmp_path, clip):
    with inside(tmp_path, running=True, media_dir=clip.parent) as api:
        api.add(
            "rules",
            **ARRIVALS,
            camera=api.add("cameras", name="a", url=clip.name, evidence={"after_seconds": 60})["id"],
        )
        before = until(lambda: api.items("events", type="zone"))[0]
        assert not is_hidden(grey(fetch(api, before["snapshot"])))

        api.patch("cameras/1", json={"privacy_masks": [TOP], "evidence": SHORT})
        old_files = set(tmp_path.rglob("*.jpg"))
        assert is_hidden(grey(fetch(api, "/api/v1/cameras/1/still")))
        after = until(lambda: api.items("events", type="zone", after=before["id"]))[-1]
        for link in (before["clip"], after["clip"]):
            shown = frames(fetch(api, link))
            assert len(shown) > 10 and all(is_hidden(picture) and picture[200:].std() > 5 for _, picture in shown)
        snapshots = set((tmp_path / "evidence").rglob("*.jpg")) - old_files
        assert snapshots and all(is_hidden(grey(path.read_bytes())) for path in snapshots)


def test_clips_come_from_the_main_stream_and_from_the_other_while_that_is_away(tmp_path, clip):
    with (
        RtspServer(tmp_path, walk(tmp_path / "main.mp4", (800, 450)), "hunter2") as main,
        inside(tmp_path / "data", running=True, media_dir=clip.parent) as api,
    ):
        camera = api.add("cameras", name="a", url=clip.name, main_url=main.url, evidence=SHORT)
        assert "hunter2" not in str(camera)
        assert api.patch("cameras/1", json={"main_url": camera["main_url"]}).is_success
        api.add("rules", **ARRIVALS | {"when": "any"}, camera=1)
        first = until(lambda: api.items("events", type="zone"))[0]
        assert frames(fetch(api, first["clip"]))[0][1].shape == (450, 800)

        main.stop()
        until(lambda: api.health(1)["main_stream_fault"])
        newest = api.items("events")[-1]["id"]
        second = until(lambda: api.items("events", type="zone", after=newest))[0]
        assert frames(fetch(api, second["clip"]))[0][1].shape == (360, 640)
        assert api.items("events", type="offline") == []


def test_nothing_is_kept_of_a_disarmed_camera_or_of_one_that_wants_nothing(tmp_path, clip):
    with inside(tmp_path, running=True, media_dir=clip.parent) as api:
        api.add("cameras", name="disarmed", url=clip.name, enabled=False)
        assert api.post(f"groups/{api.add('groups', name='g', cameras=[1])['id']}/disarm").is_success
        api.patch("cameras/1", json={"enabled": True})
        api.add("cameras", name="shy", url=clip.name, evidence={"snapshots": False, "clips": False})
        for camera in (1, 2):
            api.add("rules", **ARRIVALS, camera=camera)
        for camera in (1, 2):
            event = until(lambda camera=camera: api.items("events", camera=camera))[0]
            assert event["snapshot"] is event["clip"] is None
            assert api.get(f"events/{event['id']}/clip").status_code == 404
    assert list((tmp_path / "evidence").iterdir()) == []


def test_a_file_that_is_still_to_come_differs_from_one_that_never_will(api, monkeypatch):
    monkeypatch.setattr("watchline.server.routes.evidence.WAIT_SECONDS", 0)
    api.add("cameras", name="a", url="sim://empty")
    alarms = [Occurrence("zone", moment, True, clip=round(moment * 1000)) for moment in (time.time(), 1e9)]
    api.runtime.recorder.record([Report(1, api.runtime.recorder.take_over(1), 1, Findings(events=alarms))], 0)
    recent, old = api.get("events/1/clip"), api.get("events/2/clip")
    assert (recent.status_code, recent.headers["retry-after"], old.status_code) == (409, "2", 404)


@pytest.mark.parametrize(
    ("fields", "field"),
    [
        ({"privacy_masks": [[[0, 0], [1, 1], [1, 0], [0, 1]]]}, "privacy_masks.0"),
        ({"privacy_masks": [[[0, 0], [640, 0], [640, 90]]]}, "privacy_masks.0.1.0"),
        ({"evidence": {"before_seconds": 3600}}, "evidence.before_seconds"),
        ({"main_url": "../../outside.mp4"}, "main_url"),
        ({"playback_url": "https://vms.example/{when}"}, "playback_url"),
    ],
)
def test_a_mistake_names_its_field(shared_api, fields, field):
    reply = shared_api.post("cameras", json={"name": "a", "url": "sim://empty"} | fields)
    assert (reply.status_code, reply.json()["errors"][0]["field"]) == (422, field)


def test_a_change_leaves_the_rest_and_null_removes_an_optional_url(api):
    main, playback = f"rtsp://127.0.0.1:{free_port()}/", "https://vms.example/?at={time}"
    api.add(
        "cameras",
        name="a",
        url="sim://empty",
        main_url=main,
        playback_url=playback,
        privacy_masks=[TOP],
        evidence=SHORT,
    )
    changed = api.patch("cameras/1", json={"evidence": {"snapshots": False}, "privacy_masks": None}).json()
    assert changed["evidence"] == SHORT | {"snapshots": False, "clips": True}
    assert (changed["privacy_masks"], changed["main_url"], changed["playback_url"]) == ([TOP], main, playback)
    cleared = api.patch("cameras/1", json={"main_url": None, "playback_url": None, "privacy_masks": []}).json()
    assert (cleared["privacy_masks"], cleared["main_url"], cleared["playback_url"]) == ([], None, None)
