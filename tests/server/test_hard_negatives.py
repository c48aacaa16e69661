"""From a false alarm, through the API and the learning job, to a profile that no longer raises it."""

import time
from dataclasses import replace
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from tests.clips import write_clip
from tests.people import with_token
from tests.scarecrows import FPS, yard
from tests.servers import EVERYWHERE
from watchline.store import cameras, hard_negatives, learning
from watchline.store.occurrence import Occurrence
from watchline.vision.adaptation.mistakes import Mistake
from watchline.vision.model import Model
from watchline.vision.profile import Profile
from watchline.workers.learning.student import Student
from watchline.workers.learning.study import study
from watchline.workers.messages import Findings, Report
from watchline.workers.plans import Planner
from watchline.workers.sources.picture import Picture
from watchline.workers.watcher import Watcher

START = 1_700_000_000
PATH = "events/1/hard-negative"
RIGHT = [[0.5, 0], [1, 0], [1, 1], [0.5, 1]]
ADAPTED = Profile(models={("person", "day"): Model.load("person")})


def plan(api):
    with api.runtime.database.read() as connection:
        return Planner("UTC").plans(connection, [cameras.get(connection, 1)], time.time())[1]


def watch(api, frames, student=None):
    """As the camera's worker would now."""
    findings, now = [], plan(api)
    watcher = Watcher(now.setup, now.rules, findings.append, student=student)
    for number, frame in enumerate(frames):
        watcher.see(Picture(START + frame.time, number, lambda frame=frame: replace(frame, time=START + frame.time)))
    watcher.finish()
    return findings


def alarms(findings):
    return [event for each in findings for event in each.events]


def record(api, findings):
    epoch = api.runtime.recorder.take_over(1)
    api.runtime.recorder.record([Report(1, epoch, n, each) for n, each in enumerate(findings, 1)], START)


def kept(api):
    with api.runtime.database.read() as connection:
        return list(map(Mistake.load, hard_negatives.contents(connection, 1, "day")))


def close(api, event=1, status="nothing_there"):
    return api.post(f"events/{event}/close", json={"status": status}).json()


def promote(api):
    lesson = plan(api).lessons[0]
    with api.runtime.database.write() as connection:
        learning.conclude(connection, 1, lesson, [], ADAPTED.to_bytes(), time.time())


@pytest.fixture(scope="module")
def footage(tmp_path_factory):
    frames = list(yard(1, 9, figure_from=2))
    clip = write_clip(tmp_path_factory.mktemp("clip") / "a.mp4", (frame.to_bgr() for frame in frames), fps=FPS)
    return frames, clip.read_bytes()


@pytest.fixture
def api(api, footage):
    """The figure has raised event 1, which has its snapshot and clip."""
    frames, clip = footage
    api.add("cameras", name="yard", url="sim://empty")
    api.add("rules", **EVERYWHERE, camera=1, classes=["person"])
    files = {"snapshot": (START + 4) * 1000, "clip": START * 1000}
    findings = [replace(each, events=[replace(one, **files) for one in each.events]) for each in watch(api, frames)]
    record(api, findings)
    api.alarm = alarms(findings)[0]
    api.runtime.folder.evidence.save(1, files["clip"], "mp4", clip)
    api.runtime.folder.evidence.save(1, files["snapshot"], "jpg", cv2.imencode(".jpg", frames[4 * FPS].to_bgr())[1])
    return api


def test_on_a_quiet_camera_a_confirmed_false_alarm_stops_and_people_are_still_found(api):
    another_day = list(yard(3, 9, figure_from=2))
    assert alarms(watch(api, another_day))
    close(api)
    assert api.post(PATH).json()["hard_negative"]

    student, lesson = Student(), plan(api).lessons[0]
    student.set_lessons([lesson])
    watch(api, yard(2, 36, walkers_at=[1, 8, 15, 22], figure_from=3), student)
    assert student.progress() == {lesson: lesson.shots}
    api.runtime.supervisor.shot = lambda camera, lesson, number: student.shot(lesson, number)
    tutor = api.runtime.tutor
    outcome = study(lesson.shots, SimpleNamespace(ask=lambda asked: tutor._answer(1, lesson, asked), progress=print))
    with api.runtime.database.write() as connection:
        tutor._finish(1, lesson, connection, outcome)

    verdict = api.items("cameras/1/profiles")[0]["verdicts"][0]
    assert verdict["objects"] < 60 and verdict["false_before"] > 10 and verdict["false_after"] == 0
    assert not plan(api).lessons[0].hurried
    assert not alarms(watch(api, another_day))
    assert len(alarms(watch(api, yard(4, 15, walkers_at=[1, 4, 7, 10])))) == 4

    assert not api.delete(PATH).json()["hard_negative"]
    assert alarms(watch(api, another_day))


def test_only_nothing_there_that_an_admin_confirms_is_learned_from(api):
    assert api.post(PATH).status_code == 409
    close(api, status="test")
    assert api.post(PATH).status_code == 409
    assert not close(api)["hard_negative"]
    with with_token(api, "operator") as operator:
        assert operator.post(PATH).status_code == 403
    assert not kept(api) and not plan(api).lessons[0].hurried
    assert api.post(PATH).is_success and api.post(PATH).is_success and close(api)["hard_negative"]
    (mistake,) = kept(api)
    assert 8 <= len(mistake.glimpses) <= 14
    with api.runtime.database.read() as connection:
        assert not hard_negatives.contents(connection, 2, "day") + hard_negatives.contents(connection, 1, "night")
    api.delete("cameras/1")
    assert not kept(api)


def test_an_alarm_with_nothing_to_learn_from_says_why(api):
    record(api, [Findings(events=[replace(api.alarm, label="unknown"), Occurrence("covered", START, True)])])
    for event in api.items("events")[-2:]:
        close(api, event["id"])
        assert "ignore area" in api.post(f"events/{event['id']}/hard-negative").json()["detail"]
    close(api)
    api.runtime.folder.evidence.path(1, api.alarm.clip, "mp4").unlink()
    assert api.post(PATH).is_success and len(kept(api)[0].glimpses) == 1
    api.delete(PATH)
    api.runtime.folder.evidence.path(1, api.alarm.snapshot, "jpg").unlink()
    assert "no picture" in api.post(PATH).json()["detail"]


def test_another_verdict_withdraws_it_and_what_was_learned_since(api):
    promote(api)
    close(api)
    api.post(PATH)
    assert not api.post("events/1/reopen").json()["hard_negative"] and not kept(api)
    assert Profile.load(plan(api).setup.profile).models and not plan(api).lessons[0].hurried
    close(api)
    api.post(PATH)
    promote(api)
    assert not close(api, status="real")["hard_negative"]
    assert not Profile.load(plan(api).setup.profile).models


@pytest.mark.parametrize("masked_first", [False, True])
def test_masks_cover_the_kept_views(api, masked_first):
    def contrast():
        return max(cv2.imdecode(np.frombuffer(each.jpeg, np.uint8), 0).std() for each in kept(api)[0].glimpses)

    close(api)
    if not masked_first:
        assert api.post(PATH).is_success and contrast() > 10
    api.patch("cameras/1", json={"privacy_masks": [RIGHT]})
    assert api.post(PATH).is_success and contrast() < 1


def test_the_oldest_makes_room(api, monkeypatch):
    monkeypatch.setattr(hard_negatives, "MOST_KEPT", 2)
    record(api, [Findings(events=[api.alarm] * 2)])
    events = [event["id"] for event in api.items("events")][-3:]
    with api.runtime.database.write() as connection:
        for now, event in enumerate(events):
            hard_negatives.add(connection, event, 1, "person", "day", b"", now)
    assert [event["hard_negative"] for event in api.items("events")][-3:] == [False, True, True]
