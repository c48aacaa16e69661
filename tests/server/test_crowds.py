"""Crowd counts, with a real density model on a live camera and from the store."""

import time

import numpy as np
import pytest

from tests.clips import write_clip
from tests.servers import inside, until
from watchline.store import crowds, learning
from watchline.vision.profile import Profile
from watchline.vision.training.crowds import Example, learn_density
from watchline.workers.simulation import Scene, Walker

LEFT, RIGHT = ([[x, 0], [x + 0.5, 0], [x + 0.5, 1], [x, 1]] for x in (0, 0.5))


def standing(count, seed, widest=0.95):
    places = np.random.default_rng(seed).uniform((0.05, 0.55), (widest, 0.95), (count, 2))
    return Scene([Walker([tuple(place)], seed=seed + number) for number, place in enumerate(places)])


@pytest.fixture(scope="module")
def profile():
    examples = []
    for seed in range(40):
        scene = standing(seed % 16, seed)
        boxes = np.array([each.box for each in scene.truth(0).objects], np.float32).reshape(-1, 4)
        examples.append(Example.of(scene.frame(0).y, boxes[:, :2] + boxes[:, 2:] * (0.5, 0.08)))
    return Profile(density=learn_density(examples, "day")).to_bytes()


def test_a_live_camera_counts_each_zone_and_a_mask_is_no_crowd(tmp_path, profile):
    clip = write_clip(tmp_path / "hall.mp4", (frame.to_bgr() for frame in standing(8, 99, 0.45).frames(2)), fps=10)
    with inside(tmp_path / "data", running=True, media_dir=tmp_path) as api:
        api.add("cameras", name="hall", url=clip.name, privacy_masks=[RIGHT], enabled=False)
        assert api.get("cameras/1/crowd").status_code == 409
        for name, points in (("left", LEFT), ("right", RIGHT)):
            api.add("rules", camera=1, name=name, type="zone", points=points, alarm=False)
        assert api.post("cameras/1/profiles", content=profile).json()["counts_crowds"]
        api.patch("cameras/1", json={"enabled": True})
        until(lambda: api.get("cameras/1/crowd").is_success)
        crowd = api.read("cameras/1/crowd")
        assert {zone["rule"]: zone["count"] for zone in crowd["zones"]} == pytest.approx(
            {"left": 8, "right": 0}, abs=2.5
        )
        assert crowd["count"] == pytest.approx(8, abs=2.5)
        peaks = until(lambda: list(filter(None, api.read("cameras/1/crowd/history", rule_id=1)["peaks"])))
        assert peaks[-1] == pytest.approx(8, abs=2.5)


def test_the_history_has_means_and_peaks_and_no_zero_where_nobody_counted(api):
    api.add("cameras", name="hall", url="sim://empty")
    with api.runtime.database.write() as connection:
        for seconds, people in ((0, 10), (30, 30), (60, 20), (7200, 0)):
            crowds.add(connection, 1, 1_700_002_800 + seconds, {None: people, 5: 99})
    history = api.read("cameras/1/crowd/history", start="2023-11-14T23:00Z", end="2023-11-15T02:00Z")
    assert (history["means"], history["peaks"]) == ([20, None, 0], [30, None, 0])
    assert api.get("cameras/1/crowd/history?rule_id=5").status_code == 422


@pytest.mark.parametrize("uploaded", [True, False])
def test_new_masks_drop_the_scenes_picture_in_a_learned_crowd_model(api, profile, uploaded):
    api.add("cameras", name="hall", url="sim://empty")
    if uploaded:
        api.post("cameras/1/profiles", content=profile)
    with api.runtime.database.write() as connection:
        learning.conclude(connection, 1, learning.get(connection, 1).lessons[0], [], profile, time.time())
    api.patch("cameras/1", json={"privacy_masks": [RIGHT]})
    assert [each["counts_crowds"] for each in api.items("cameras/1/profiles") if each["in_use"]] == [uploaded]
