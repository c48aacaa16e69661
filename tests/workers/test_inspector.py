import math
from dataclasses import replace
from functools import partial

import cv2
import numpy as np
import pytest

from tests import alterations as alter
from tests.alterations import during
from tests.parts import footage
from watchline.rules.schema import parse_rule
from watchline.vision.analyzer import Analyzer
from watchline.vision.settings import AnalysisSettings
from watchline.workers.inspector import CAMERA, Inspector
from watchline.workers.simulation import (
    Headlights,
    Infrared,
    LightChange,
    Rain,
    Scene,
    Shake,
    Vehicle,
    Wait,
    Walker,
)
from watchline.workers.sources.file import VideoFile

BAG = (0.45, 0.7, 0.04, 0.06)
AROUND = [[0.3, 0.5], [0.7, 0.5], [0.7, 0.9], [0.3, 0.9]]
ELSEWHERE = [[0.0, 0.0], [0.3, 0.0], [0.3, 0.9]]
MONDAY_NOON = 1_780_315_200
bag = partial(alter.with_patch, box=BAG)


def both(seconds=5, **fields):
    return [parse_rule({"type": kind, "seconds": seconds} | fields) for kind in ("object_left", "object_removed")]


def watch(frames, rules=None, inspector=None, **options):
    analyzer, events = Analyzer(AnalysisSettings()), []
    inspector = inspector or Inspector(both() if rules is None else rules, **options)
    for frame in frames:
        if analyzer.wants(frame.time):
            update = analyzer.process(frame)
            events += inspector.see(analyzer.sight, update)
    return events


def types(frames, *arguments, **options):
    return [event.type for event in watch(frames, *arguments, **options)]


def yard(seconds, *script, **options):
    return Scene(script, **{"fps": 5} | options).frames(seconds)


def real(name):
    with VideoFile(footage(name)) as file:
        yield from (picture.frame() for picture in file.pictures())


@pytest.mark.parametrize("level", [40, 95, 220])
def test_a_bag_is_reported_once_when_it_has_stayed(level):
    (event,) = watch(during(yard(30), 5, 30, partial(bag, level=level)), both(points=AROUND, priority="high"))
    assert (event.key, event.type, event.track, event.alarm, event.priority) == (0, "object_left", None, True, "high")
    assert event.time == pytest.approx(10, abs=1)
    assert event.details["box"] == pytest.approx(BAG, abs=0.012)


def test_a_thing_that_was_there_from_the_start_is_reported_when_it_has_gone():
    (event,) = watch(during(yard(25), 0, 10, bag))
    assert (event.key, event.type, event.time) == (1, "object_removed", pytest.approx(15, abs=1))


def test_a_parcel_is_left_and_later_taken():
    assert types(during(yard(40), 3, 30, bag)) == ["object_left", "object_removed"]


def test_a_bag_is_found_at_night_in_the_rain():
    assert types(during(yard(20, Infrared(0), Rain(0), night=True), 8, 20, partial(bag, level=30))) == ["object_left"]


def test_nothing_is_reported_for_a_short_stay_or_outside_the_zone():
    assert types(during(yard(20), 5, 8.5, bag)) == []
    assert types(during(yard(15), 5, 15, bag), both(points=ELSEWHERE)) == []


def test_passers_by_and_clouds_do_not_restart_the_clock():
    walkers = [Walker([(0.2, 0.85), (0.8, 0.85)], start_seconds=start, seed=start) for start in (6, 11, 16)]
    scene = Scene([*walkers, LightChange(12, 6, gain=0.75, fade_seconds=2)], fps=10)

    def frames():
        for index, frame in enumerate(scene.frames(30)):
            light = 1 - 0.25 * LightChange(12, 6).strength(frame.time, 2)
            behind = bag(frame, level=50 * light) if frame.time >= 4 else frame
            yield replace(behind, y=np.where(scene.truth(index).mask, frame.y, behind.y))

    (event,) = watch(frames(), both(18))
    assert (event.type, event.time) == ("object_left", pytest.approx(22, abs=2.5))


def _lamp(frame):
    pool = np.zeros(frame.y.shape, np.float32)
    cv2.circle(pool, (320, 250), 45, 0.6, cv2.FILLED)
    return alter.with_luma(frame, frame.y * (1 + cv2.GaussianBlur(pool, (0, 0), 8)))


def _shade(frame):
    luma = frame.y.astype(np.float32)
    luma[220:300, 250:370] *= 0.6
    return alter.with_luma(frame, luma)


NO_OBJECTS = {
    "someone waits": lambda: yard(35, Walker([(-0.1, 0.7), (0.4, 0.7), Wait(20), (1.1, 0.7)], start_seconds=2), fps=10),
    "someone was there": lambda: yard(25, Walker([(0.4, 0.7), Wait(10), (1.1, 0.7)]), fps=10),
    "a car parks": lambda: yard(25, Vehicle([(-0.2, 0.6), (0.5, 0.6), Wait(math.inf)], start_seconds=3), fps=10),
    "a car leaves": lambda: yard(25, Vehicle([(0.5, 0.6), Wait(10), (1.3, 0.6)]), fps=10),
    "lights": lambda: yard(40, LightChange(5, 12, gain=0.5), Infrared(25), Headlights(8, 15), night=True),
    "a lamp": lambda: during(yard(28), 8, 18, _lamp),
    "shade": lambda: during(yard(28), 8, 18, _shade),
    "shaking": lambda: yard(20, Shake(5)),
    "a nudged camera": lambda: during(yard(20), 8, 20, partial(alter.turned, right=0.01)),
    "a new resolution": lambda: during(yard(20), 8, 20, lambda frame: frame.shrunk(320)),
}


@pytest.mark.parametrize("case", NO_OBJECTS)
def test_what_is_no_object(case):
    assert types(NO_OBJECTS[case]()) == []


def test_the_real_bag_is_left_and_played_backwards_is_removed():
    frames = [frame.shrunk(400) for index, frame in enumerate(real("unlabelled/left_bag.avi")) if index % 3 == 0]
    (event,) = watch(frames, both(10))
    assert event.type == "object_left" and 25 < event.time < 32
    assert event.details["position"] == pytest.approx([0.67, 0.87], abs=0.04)
    backwards = (replace(frame, time=frames[-1].time - frame.time) for frame in reversed(frames))
    assert types(backwards) == ["object_removed"]


@pytest.mark.parametrize("clip", ["PETS09-S2L1", "TUD-Stadtmitte", "MOT16-09"])
def test_walkers_leave_nothing(clip):
    assert types(real(f"tracking/{clip}/video.mp4")) == []


def test_schedule_and_cool_down_apply():
    def two_bags():
        second = partial(alter.with_patch, box=(0.2, 0.8, 0.04, 0.06))
        frames = during(during(yard(16), 3, 16, bag), 8, 16, second)
        return (replace(frame, time=frame.time + MONDAY_NOON) for frame in frames)

    noon = {"days": ["mon"], "start": "12:00", "end": "13:00"}
    assert len(watch(two_bags(), both(schedule=[noon]), time_zone="UTC")) == 2
    assert len(watch(two_bags(), both(schedule=[noon]), time_zone="Europe/Berlin")) == 0
    assert len(watch(two_bags(), both(cooldown_seconds=60))) == 1


def test_a_change_of_rules_neither_repeats_nor_loses_a_bag():
    quick, slow = both(3)[0], both(9)[0]
    inspector = Inspector({7: quick})

    def frames():
        for frame in during(yard(20), 3, 20, bag):
            if frame.time == 8:
                inspector.set_rules({7: quick, 8: slow})
            yield frame

    events = watch(frames(), inspector=inspector)
    assert [event.key for event in events] == [7, 8]
    assert [event.time for event in events] == pytest.approx([6, 12], abs=1)


def test_a_moved_camera_gives_its_own_events_and_no_objects():
    inspector = Inspector(both())
    moved, back = watch(during(yard(45), 12, 30, partial(alter.turned, right=0.04)), inspector=inspector)
    assert (moved.key, moved.type, moved.alarm) == (CAMERA, "moved", True)
    assert (back.key, back.type, back.alarm) == (CAMERA, "moved_cleared", False)


def test_the_memory_is_offered_when_it_has_changed_and_keeps_a_fault_from_being_raised_again():
    inspector = Inspector()
    assert inspector.take_memory() is None
    watch(yard(12), inspector=inspector)
    assert len(inspector.take_memory()) < 40_000 and inspector.take_memory() is None
    later = [alter.covered(replace(frame, time=frame.time + 12)) for frame in yard(12)]
    assert types(later, inspector=inspector) == ["covered"]
    restarted = Inspector(memory=inspector.take_memory())
    assert types(later, inspector=restarted) == [] and restarted.faults == ("covered",)
