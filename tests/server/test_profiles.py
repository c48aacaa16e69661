"""Profiles through the API, and a live camera that learns."""

import time
from dataclasses import replace

import pytest

from tests.clips import write_clip
from tests.servers import EVERYWHERE, inside, until
from watchline.store import learning, lessons, profiles
from watchline.store.lessons import Rounds, next_lesson
from watchline.store.occurrence import Occurrence
from watchline.vision.model import Model
from watchline.vision.profile import Profile
from watchline.workers import jobs
from watchline.workers.messages import Findings, Report
from watchline.workers.simulation import Scene, Walker

PERSON = Model.load("person")
ADAPTED = Profile(models={("person", "day"): PERSON})
TAUGHT = replace(ADAPTED, taught={"guard": replace(PERSON, label="guard")})
WON = [{"label": "person", "objects": 200, "before": 0.7, "after": 0.9, "promoted": True}]


@pytest.fixture
def api(api):
    api.add("cameras", name="yard", url="sim://empty")
    return api


def upload(api, profile):
    reply = api.post("cameras/1/profiles", content=profile.to_bytes())
    assert reply.status_code == 201, reply.text
    return reply.json()


def lesson_by_day(api):
    with api.runtime.database.read() as connection:
        return next(lesson for lesson in learning.get(connection, 1).lessons if lesson.light == "day")


def promote(api, lesson):
    with api.runtime.database.write() as connection:
        return learning.conclude(connection, 1, lesson, WON, ADAPTED.to_bytes(), time.time())


def move(api):
    recorder = api.runtime.recorder
    recorder.record([Report(1, recorder.take_over(1), 1, Findings(events=[Occurrence("moved", 1e9, True)]))], 0)


def test_a_live_camera_learns_by_itself_and_keeps_it_over_a_restart(tmp_path, monkeypatch):
    monkeypatch.setattr(lessons, "GAPS_SECONDS", (0.05,))
    monkeypatch.setattr(lessons, "SHOTS", 60)
    monkeypatch.setattr(jobs, "NICENESS", 0)
    rows = [(0.52 + 0.04 * (number * 4 % 11), (-0.05, 1.05)[:: 1 if number % 2 else -1]) for number in range(22)]
    walkers = [Walker([(x, y) for x in ends], start_seconds=0.6 * n, seed=n) for n, (y, ends) in enumerate(rows)]
    clip = write_clip(tmp_path / "yard.mp4", (frame.to_bgr() for frame in Scene(walkers).frames(25)), fps=10)
    with inside(tmp_path / "data", running=True, media_dir=tmp_path) as api:
        assert api.add("cameras", name="yard", url=clip.name)["learning"]["state"] == "sampling"
        until(lambda: 0 < api.read("cameras/1/learning")["lights"]["day"]["sampled"] < 1)
        (job,) = until(lambda: [job for job in api.items("jobs", camera=1) if job["ended"]], seconds=180)
        assert job["error"] is None
        (profile,) = api.items("cameras/1/profiles")
        verdict = profile["verdicts"][0]
        assert verdict["class"] == "person" and verdict["after"] > verdict["before"] and profile["in_use"]
        assert (job["result"]["profile"], profile["adapted"]) == (profile["id"], {"person": ["day"]})
        until(
            lambda: (
                api.read("cameras/1/learning")["state"] == "resting" and not api.runtime.supervisor.health(1).sampled
            )
        )
        until(lambda: api.health(1)["profile"] == profile["id"])
        assert len(api.read("cameras/1/coverage")["analysed"]) == 1
    with inside(tmp_path / "data", running=True) as api:
        until(lambda: api.health(1)["profile"] == profile["id"])
        state = api.read("cameras/1")["learning"]
        assert (state["state"], state["lights"]["day"]["rounds"], state["lights"]["night"]["next"]) == (
            "resting",
            1,
            None,
        )


def test_a_taught_class_is_tracked_once_its_profile_is_uploaded(tmp_path):
    with inside(tmp_path, running=True) as api:
        api.add("cameras", name="street", url="sim://street")
        guards = EVERYWHERE | {"camera": 1, "classes": ["guard"]}
        assert api.post("rules", json=guards).status_code == 422
        until(lambda: api.health(1)["frames_analysed"])
        upload(api, TAUGHT)
        api.add("rules", **guards)
        assert api.patch("cameras/1", json={"analysis": {"classes": ["guard"]}}).is_success
        assert until(lambda: api.items("events"))[0]["class"] == "guard"


def test_upload_download_roll_back_and_choose(api):
    first, second = promote(api, lesson_by_day(api)), upload(api, TAUGHT)
    assert (second["origin"], second["replaced"], second["taught"]) == ("uploaded", first, ["guard"])
    assert lesson_by_day(api).start > time.time() + 3000
    assert list(Profile.load(api.get(f"cameras/1/profiles/{second['id']}/file").content).taught) == ["guard"]
    assert [api.post("cameras/1/learning/rollback").json().get("profile", 409) for _ in range(3)] == [first, None, 409]
    assert api.patch("cameras/1/learning", json={"profile": first}).json()["profile"] == first
    assert [profile["in_use"] for profile in api.items("cameras/1/profiles")] == [True, False]

    api.add("cameras", name="other", url="sim://empty")
    assert api.patch("cameras/2/learning", json={"profile": first}).status_code == 404
    assert api.get(f"cameras/2/profiles/{first}/file").status_code == 404


@pytest.mark.parametrize("content", [b"", b"{}", PERSON.to_bytes(), ADAPTED.to_bytes()[:-100]], ids=len)
def test_what_is_no_profile_is_refused(api, content):
    reply = api.post("cameras/1/profiles", content=content)
    assert reply.status_code == 422 and "profile" in reply.json()["detail"] and api.items("cameras/1/profiles") == []


def test_a_profile_stays_while_a_rule_needs_its_class(api):
    taught = upload(api, TAUGHT)["id"]
    api.add("rules", **EVERYWHERE, camera=1, classes=["guard"])
    for reply in (api.post("cameras/1/learning/rollback"), api.post("cameras/1/profiles", content=ADAPTED.to_bytes())):
        assert reply.status_code == 422 and "rule 1" in reply.text
    assert [(each["id"], each["in_use"]) for each in api.items("cameras/1/profiles")] == [(taught, True)]


@pytest.mark.parametrize(
    "meanwhile",
    [
        lambda api: api.patch("cameras/1/learning", json={"frozen": True}),
        lambda api: upload(api, TAUGHT),
        lambda api: api.delete("cameras/1"),
        lambda api: api.patch("cameras/1", json={"privacy_masks": [EVERYWHERE["points"]]}),
        move,
    ],
)
def test_a_job_that_was_overtaken_promotes_nothing(api, meanwhile):
    lesson = lesson_by_day(api)
    meanwhile(api)
    assert promote(api, lesson) is None


def test_the_history_is_bounded_and_learning_pushes_no_upload_out(api):
    uploaded = upload(api, TAUGHT)["id"]
    newest = [promote(api, lesson_by_day(api)) for _ in range(profiles.MOST_KEPT + 3)]
    assert [each["id"] for each in api.items("cameras/1/profiles")] == [uploaded, *newest[3:]]


def test_a_moved_camera_keeps_only_its_taught_classes_and_is_flagged_until_confirmed(api):
    upload(api, TAUGHT)
    promote(api, lesson_by_day(api))
    api.patch("cameras/1/learning", json={"profile": 1})
    move(api)
    state, rest = api.read("cameras/1")["learning"], api.items("cameras/1/profiles")[-1]
    assert (rest["origin"], rest["in_use"], rest["taught"], rest["adapted"]) == ("moved", True, ["guard"], {})
    assert state["moved"] and state["state"] == "sampling" and lesson_by_day(api).start == 0
    promote(api, lesson_by_day(api))
    assert api.read("cameras/1/learning")["moved"] == state["moved"]
    assert api.post("cameras/1/confirm-view").json()["moved"] is None


def test_learning_comes_soon_and_then_ever_less_often():
    assert next_lesson("day", 0, Rounds()).start == 0
    for judged in (True, False):
        rests = [next_lesson("day", 0, Rounds(tried, tried * judged, 0)).start for tried in range(1, 1000)]
        assert rests == sorted(rests) and rests[0] <= 600 and 6 * 3600 <= rests[-1] <= 24 * 3600


def test_the_shipped_models_are_listed_and_no_other_file_is_reachable(api, tmp_path, monkeypatch):
    assert [model["class"] for model in api.items("models")] == ["person", "vehicle"]
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.npz").write_bytes(api.get("models/person/file").content)
    assert Model.load("mine.npz").label == "person" and api.get("models/mine.npz/file").status_code == 404
