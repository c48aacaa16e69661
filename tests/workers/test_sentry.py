"""A camera's picture faults and pixel rules, from its frames into the store."""

from dataclasses import replace

import numpy as np
import pytest

from tests.clips import write_clip
from tests.servers import inside, until
from watchline.store import cameras, views
from watchline.vision.frame import Frame
from watchline.vision.model import Model
from watchline.vision.profile import Profile
from watchline.workers.messages import Report
from watchline.workers.plans import Planner
from watchline.workers.sentry import Sentry
from watchline.workers.simulation import Scene
from watchline.workers.sources.picture import Picture
from watchline.workers.watcher import Watcher

SCENE = Scene(fps=4)
LEFT_HALF = [[0, 0], [0.5, 0], [0.5, 1], [0, 1]]


def turned(frame):
    return Frame(np.roll(frame.y, 60, 1), np.roll(frame.u, 30, 1), np.roll(frame.v, 30, 1), frame.time)


def covered(frame):
    return replace(frame, y=np.full_like(frame.y, 120))


def with_bag(frame):
    y = frame.y.copy()
    y[270:294, 400:430] = 20
    return replace(frame, y=y)


class Camera:
    """Each call of `run` is an epoch: it starts from what the database holds, as a worker does."""

    def __init__(self, api):
        self.api, self._index = api, 0
        api.add("cameras", name="gate", url="sim://empty")

    def run(self, *spells):
        """A spell is its seconds, and what it does to the frames. Returns the types of the new events."""
        runtime, known = self.api.runtime, len(self.api.items("events"))
        epoch, found = runtime.recorder.take_over(1), []
        with runtime.database.read() as connection:
            plan = Planner("UTC").plans(connection, cameras.find(connection), 0)[1]
            sentry = Sentry(plan.setup, views.get(connection, 1))
        sentry.confirmations = plan.confirmations
        watcher = Watcher(plan.setup, plan.rules, found.append, sentry=sentry)
        for seconds, change in spells:
            for _ in range(round(seconds * SCENE.fps)):
                self._index += 1
                frame = replace(change(SCENE.frame(self._index)), time=1.7e9 + self._index / SCENE.fps)
                watcher.see(Picture(frame.time, self._index, lambda frame=frame: frame))
        watcher.finish()
        runtime.recorder.record([Report(1, epoch, number, each) for number, each in enumerate(found, 1)], 0)
        return [event["type"] for event in self.api.items("events")[known:]]


def same(frame):
    return frame


@pytest.fixture
def camera(tmp_path):
    with inside(tmp_path) as api:
        yield Camera(api)


def test_a_move_while_the_server_was_down_drops_the_profile_and_stands_until_it_is_confirmed(camera):
    api = camera.api
    api.post("cameras/1/profiles", content=Profile(models={("person", "day"): Model.load("person")}).to_bytes())
    assert camera.run((15, same)) == []
    assert camera.run((20, turned)) == ["moved"]
    state = api.read("cameras/1/learning")
    assert state["profile"] is None and state["moved"] == api.items("events")[0]["time"]

    api.patch("cameras/1", json={"privacy_masks": [LEFT_HALF]})
    assert camera.run((25, turned)) == [] and api.read("cameras/1/learning")["moved"]
    api.post("cameras/1/confirm-view")
    assert camera.run((15, turned)) == ["moved_cleared"]
    assert camera.run((25, same)) == ["moved"] and camera.run((5, same)) == []


def test_a_new_mask_is_no_fault(camera):
    camera.run((15, same))
    for masks in ([[[0, 0], [0.85, 0], [0.85, 1], [0, 1]]], []):
        camera.api.patch("cameras/1", json={"privacy_masks": masks})
        assert camera.run((25, same)) == []


def test_a_covered_camera_alarms_once_over_a_restart_and_does_not_count_as_analysed(camera):
    assert camera.run((10, same), (20, covered)) == ["covered"]
    assert camera.run((30, covered), (15, same)) == ["covered_cleared"]
    first, second = camera.api.read("cameras/1/coverage", start="2023-01-01T00:00Z")["analysed"]
    assert first["end"] < "2023-11-14T22:13:40" and second["start"] > "2023-11-14T22:14:20"


def test_a_pixel_rule_runs_live(camera):
    camera.api.add("rules", camera=1, name="bag", type="object_left", seconds=10)
    assert camera.run((30, same), (25, with_bag)) == ["object_left"]
    (event,) = camera.api.items("events")
    assert (event["rule"], event["rule_version"], event["position"][0]) == ("bag", 1, pytest.approx(0.65, abs=0.02))


def test_p3_a_black_noisy_feed_raises_one_event_and_its_neighbour_keeps_its_rate(tmp_path):
    chance = np.random.default_rng(0)
    noise = (chance.normal(6, 5, (360, 640, 1)).clip(0, 255).astype(np.uint8).repeat(3, 2) for _ in range(30))
    clip = write_clip(tmp_path / "dark.mp4", noise, fps=10)
    with inside(tmp_path / "data", running=True, media_dir=tmp_path, workers=1) as api:
        api.add("cameras", name="dark", url=clip.name)
        api.add("cameras", name="street", url="sim://street")
        api.add("rules", camera=1, type="zone", points=LEFT_HALF)
        until(lambda: api.health(1)["faults"] == ["too_dark"])
        seen = api.health(1)["frames_analysed"]
        until(lambda: api.health(1)["frames_analysed"] > seen + 20)
        (event,) = api.items("events")
        assert (event["type"], event["camera"], event["alarm"], event["rule"]) == ("too_dark", 1, True, None)
        assert api.get(api.root + event["snapshot"]).is_success
        street = api.health(2)
        assert street["faults"] == [] and street["frames_dropped"] < 0.2 * street["frames_analysed"]
