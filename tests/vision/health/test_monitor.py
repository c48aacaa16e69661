from dataclasses import replace
from functools import cache, partial
from itertools import chain, cycle

import numpy as np
import pytest

from tests import alterations as alter
from tests.alterations import during
from tests.parts import footage
from watchline.vision.errors import InputError
from watchline.vision.frame import Frame
from watchline.vision.health.memory import Memory
from watchline.vision.health.monitor import Monitor
from watchline.vision.profile import light_of
from watchline.workers.simulation import (
    Flash,
    Headlights,
    Infrared,
    LightChange,
    Rain,
    Scene,
    Shake,
    Walker,
    night,
    street,
)
from watchline.workers.sources.file import VideoFile

STEP_SECONDS = 1.25
FOOTAGE = ["tracking/PETS09-S2L1/video.mp4", "crowd/mall_train/video.mp4", "unlabelled/left_bag.avi"]
FAULTS = {
    "turned a little": ("moved", partial(alter.turned, right=0.03)),
    "tilted": ("moved", partial(alter.turned, right=0.1, down=-0.15)),
    "zoomed a little": ("moved", partial(alter.turned, zoom=1.03)),
    "zoomed far": ("moved", partial(alter.turned, zoom=1.4)),
    "rolled": ("moved", partial(alter.turned, degrees=5)),
    "pointed elsewhere": ("moved", alter.upside_down),
    "covered": ("covered", alter.covered),
    "blurred": ("defocused", alter.blurred),
    "dark": ("too_dark", alter.dimmed),
}
HARMLESS = {
    "bus": alter.with_bus,
    "dusk": lambda frame: alter.dimmed(frame, max(1.5 - frame.time / 25, 0.3), noise=4),
    "fog": lambda frame: alter.with_luma(frame, 0.35 * frame.y + 110, noise=2),
    "grey": alter.grey,
    "lower resolution": lambda frame: frame.shrunk(400),
    "swinging": lambda frame: alter.turned(frame, right=0.03 * np.sin(2.3 * frame.time)),
    "smeared": lambda frame: alter.smeared(frame) if frame.time % 10 < 3 else frame,
}


@cache
def stills(source):
    if source in ("street", "night"):
        return [{"street": street, "night": night}[source](1, fps=1).frame(2 * index) for index in range(20)]
    with VideoFile(footage(source)) as file:
        step = round(file.fps)
        frames = (each.frame() for each in file.pictures() if each.number % step == 0)
        return [
            Frame(each.y.copy(), each.u.copy(), each.v.copy(), 0) for _, each in zip(range(20), frames, strict=False)
        ]


def played(source, seconds, start=0.0):
    times = np.arange(start, seconds, STEP_SECONDS).tolist()
    return (replace(frame, time=time) for time, frame in zip(times, cycle(stills(source))))


def changes(frames, monitor=None):
    monitor = monitor or Monitor()
    return [change for frame in frames for change in monitor.check(frame, light_of(frame))]


def told(frames, monitor=None):
    return [("+" if change.raised else "-") + change.fault for change in changes(frames, monitor)]


@pytest.mark.parametrize("source", ["street", "night", *FOOTAGE])
@pytest.mark.parametrize("case", FAULTS)
def test_a_fault_is_raised_once_and_cleared_once(source, case):
    fault, alteration = FAULTS[case]
    raised, cleared = changes(during(played(source, 60), 15, 45, alteration))
    assert (raised.fault, raised.raised, cleared.fault, cleared.raised) == (fault, True, fault, False)
    assert (raised.time, cleared.time) == pytest.approx((15, 45), abs=2)


@pytest.mark.parametrize("source", ["street", *FOOTAGE])
@pytest.mark.parametrize("case", HARMLESS)
def test_what_is_no_fault(source, case):
    assert told(during(played(source, 55), 15, 45, HARMLESS[case])) == []


@pytest.mark.parametrize("dark", [False, True])
def test_weather_and_light_are_no_fault(dark):
    weather = [Rain(5, 40), Shake(10, 30, amplitude=0.03, hertz=1), Flash(20), Infrared(50, 40), LightChange(100, 20)]
    crowd = [
        Walker([(-0.1, y), (1.1, y)], start_seconds=60 + 20 * y, seed=n) for n, y in enumerate(np.linspace(0.5, 1, 12))
    ]
    scene = Scene([*weather, *crowd, *(Headlights(start) for start in range(10, 130, 6))], night=dark, fps=4)
    assert told(scene.frames(130)) == []


def test_a_move_says_how_far():
    (moved,) = changes(during(played("street", 25), 15, 25, partial(alter.turned, right=0.05, zoom=1.04)))
    assert moved.details["shift"] == pytest.approx([0.05, 0], abs=0.005)
    assert moved.details["zoom"] == pytest.approx(1.04, abs=0.005)


@pytest.mark.parametrize("case", FAULTS)
def test_a_clock_and_a_privacy_mask_hide_no_fault(case):
    fault, alteration = FAULTS[case]
    frames = during(played("street", 40), 15, 40, alteration)
    masked = (alter.with_patch(each, (0.5, 0.3, 0.5, 0.7), each.y.mean()) for each in frames)
    assert told(map(alter.with_clock, masked)) == [f"+{fault}"]


def test_a_camera_that_creeps_is_not_followed():
    frames = (replace(frame, time=4 * frame.time) for frame in played("street", 500))
    assert told(alter.turned(frame, right=0.03 * frame.time / 2000) for frame in frames) == ["+moved"]


def test_p3_a_nearly_black_noisy_feed_is_too_dark_once_though_cars_pass():
    frames = (each if 30 < each.time % 40 < 34 else alter.dimmed(each) for each in played("night", 200))
    assert told(frames) == ["+too_dark"]


def test_a_move_in_the_night_is_noticed_by_the_view_of_the_day():
    day, dark = Scene(fps=1), Scene([Infrared(0)], night=True, fps=1)
    evening = (alter.turned(dark.frame(index), right=0.05) for index in range(100, 115))
    assert told(chain(day.frames(15), evening)) == ["+moved"]


def test_a_moved_camera_stays_flagged_until_its_view_is_accepted():
    monitor = Monitor()
    aside = partial(alter.turned, right=0.1)
    assert told(during(played("street", 100), 15, 100, aside), monitor) == ["+moved"]
    assert told(during(map(aside, played("street", 150, 100)), 110, 130, alter.covered), monitor) == [
        "+covered",
        "-covered",
    ]
    assert monitor.faults == ("moved",)
    monitor.accept_view()
    assert told(map(aside, played("street", 180, 150)), monitor) == ["-moved"]
    assert told(played("street", 200, 180), monitor) == ["+moved"]


def test_a_softer_lens_can_be_accepted():
    monitor = Monitor()
    assert told(during(played("street", 60), 15, 60, alter.blurred), monitor) == ["+defocused"]
    monitor.accept_view()
    assert told(map(alter.blurred, played("street", 100, 60)), monitor) == ["-defocused"]
    assert told(map(alter.covered, played("street", 120, 100)), monitor) == ["+covered"]


def test_a_restart_forgets_neither_the_view_nor_a_fault():
    stored = [Memory().to_bytes()]

    def run(start, alteration=lambda frame: frame):
        monitor = Monitor(Memory.load(stored[-1]))
        said = told(map(alteration, played("street", start + 20, start)), monitor)
        stored.append(monitor.memory.to_bytes())
        return said

    aside = partial(alter.turned, right=0.04)
    assert run(0) == []
    assert run(100, aside) == ["+moved"]
    assert run(200, aside) == []
    assert run(300, alter.dimmed) == ["+too_dark"]
    assert sorted(run(400)) == ["-moved", "-too_dark"]
    with pytest.raises(InputError, match="damaged"):
        Memory.load(stored[-1][:-200])


@pytest.mark.parametrize("size", [(1, 1), (16, 16), (40, 600)])
def test_any_size_of_picture_is_taken(size):
    random = np.random.default_rng(0)
    picture = random.integers(100, 255, (*size[::-1], 3), np.uint8)
    assert "+moved" not in told(Frame.from_bgr(picture, float(time)) for time in range(30))
