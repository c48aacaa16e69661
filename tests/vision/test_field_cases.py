"""What raises false alarms or loses objects in the field, through the real analysis and rules."""

import math
from dataclasses import dataclass, replace

import av
import numpy as np
import pytest

from benchmarks.night import PROMPT_SECONDS, WHOLE_SCENE, alarms_in, judge
from tests.clips import remux, write_clip
from watchline.kernels.hog import Template
from watchline.rules.engine import Engine
from watchline.rules.schema import parse_rule
from watchline.vision.analyzer import Analyzer
from watchline.vision.frame import Frame
from watchline.vision.settings import AnalysisSettings
from watchline.workers.simulation import (
    Cat,
    Flash,
    Foliage,
    Headlights,
    Infrared,
    Insect,
    Occluder,
    Rain,
    Scene,
    Shake,
    Vehicle,
    View,
    Wait,
    Walker,
    Water,
    night,
)
from watchline.workers.sources.file import VideoFile

ACROSS = [(-0.1, 0.7), (1.1, 0.7)]
PARKING = [(-0.4, 0.7), (0.5, 0.7)]
MIDDLE = {"type": "line", "points": [[0.5, 0], [0.5, 1]]}


@dataclass
class Seen:
    events: list
    tracks: dict

    def of(self, kind):
        return [event for event in self.events if event.type == kind]


def watch(frames, *rules):
    analyzer, engine = Analyzer(AnalysisSettings()), Engine([parse_rule(rule) for rule in rules])
    updates = [analyzer.process(frame) for frame in frames if analyzer.wants(frame.time)] + [analyzer.finish()]
    points = np.concatenate([update.points for update in updates])
    tracks = {track: points[points["track"] == track] for track in np.unique(points["track"])}
    return Seen([event for update in updates for event in engine.process(update)], tracks)


def assert_only_intruders_alarm(scene, seconds, intruders, frames=None):
    outcome = judge(scene, seconds, alarms_in(frames or scene.frames(seconds)))
    assert outcome.false_alarms == []
    assert len(outcome.delays) == intruders
    assert all(delay <= PROMPT_SECONDS for delay in outcome.delays.values())


def test_p1_a_flash_and_a_switch_to_infrared_raise_nothing_and_a_walker_is_then_found():
    assert_only_intruders_alarm(Scene([Flash(5), Infrared(6), Walker(ACROSS, start_seconds=11)]), 18, 1)


def test_p2_in_night_rain_beside_a_parked_car_only_the_walker_alarms(searched_cells):
    script = [Infrared(-60), Rain(streaks=200), Vehicle([(0.3, 0.4)]), Walker(ACROSS, start_seconds=20)]
    assert_only_intruders_alarm(Scene(script, night=True), 32, 1)
    assert sum(searched_cells) / 320 < 5000


def test_p4_headlights_over_a_parked_car_raise_no_second_alarm():
    sweeps = [Headlights(start, source_m=(-3, 3), from_degrees=90, to_degrees=10) for start in range(100, 600, 100)]
    car = Vehicle([*PARKING, Wait(math.inf)], start_seconds=3, colour="white")
    seen = watch(Scene([car, *sweeps], night=True, fps=5, view=View((320, 180))).frames(600), WHOLE_SCENE)
    assert len(seen.events) == 1
    assert seen.tracks[1]["time"][-1] > 595


@pytest.mark.parametrize("stay_seconds", [0, 3, 15])
def test_p6_someone_in_the_first_frame_leaves_no_ghost(stay_seconds):
    walker = Walker([(0.4, 0.7), Wait(stay_seconds), (1.1, 0.7)], colour="red")
    (track,) = watch(Scene([walker]).frames(stay_seconds + 20)).tracks.values()
    assert track["box"][-1, 0] > 0.85
    assert track["time"][-1] < stay_seconds + 8


def test_r3_walkers_who_pass_each_other_keep_their_tracks():
    red = Walker(ACROSS, start_seconds=1, colour="red")
    blue = Walker([(1.1, 0.72), (-0.1, 0.72)], start_seconds=1, colour="blue", seed=1)
    seen = watch(Scene([red, blue]).frames(13), MIDDLE)
    assert sorted(event.details["direction"] for event in seen.events) == ["left", "right"]
    assert [abs(track["box"][-1, 0] - track["box"][0, 0]) > 0.8 for track in seen.tracks.values()] == [True, True]


def test_r4_a_hidden_walker_keeps_its_track_and_its_timer():
    scene = Scene([Walker(ACROSS, start_seconds=1), Occluder([(0.5, 0.78)], width_m=2.4, height_m=3)])
    assert sum(seen.visibility < 0.1 for index in range(120) for seen in scene.truth(index).objects) >= 15
    seen = watch(scene.frames(12), WHOLE_SCENE | {"type": "loitering", "seconds": 6})
    assert (len(seen.tracks), len(seen.events)) == (1, 1)


def test_r5_a_car_that_leaves_and_returns_arrives_twice():
    car = Vehicle([*PARKING, Wait(40), (1.4, 0.7)], start_seconds=2, colour="blue", speed_mps=3)
    scene = Scene([car, replace(car, start_seconds=110)], fps=5)
    bay = {"type": "zone", "when": "any", "points": [[0.3, 0.5], [0.7, 0.5], [0.7, 0.95], [0.3, 0.95]]}
    events = watch(scene.frames(125), bay).events
    assert [event.details["direction"] for event in events[:3]] == ["enter", "leave", "enter"]
    assert 44 < events[1].time < 55
    assert all(event.time > 120 for event in events[3:])


@pytest.mark.parametrize("codec", ["libx264", "libx265"])
@pytest.mark.parametrize("fault", ["lost keyframe", "corrupt packet"])
def test_s7_damage_to_the_stream_raises_nothing(tmp_path, codec, fault):
    scene = Scene([Foliage(), Water(), Walker(ACROSS, start_seconds=7)], view=View((320, 180)))
    whole = write_clip(tmp_path / "whole.ts", (frame.to_bgr() for frame in scene.frames(12)), codec=codec, fps=10)

    def spoil(index, packet):
        if index not in (30, 50):
            return packet
        if fault == "lost keyframe":
            return None
        data = bytearray(bytes(packet))
        data[len(data) // 2 :: 7] = np.random.default_rng(index).bytes(len(data[len(data) // 2 :: 7]))
        spoiled = av.Packet(bytes(data))
        spoiled.pts, spoiled.dts, spoiled.time_base = packet.pts, packet.dts, packet.time_base
        return spoiled

    with VideoFile(remux(whole, tmp_path / "spoiled.ts", spoil)) as video:
        assert_only_intruders_alarm(scene, 12, 1, (picture.frame() for picture in video.pictures()))


@pytest.mark.parametrize("smear_seconds", [0.2, 1, 3])
def test_s7_a_smear_that_the_decoder_does_not_report_raises_nothing(smear_seconds):
    def smeared(frame):
        if not 5 <= frame.time < 5 + smear_seconds:
            return frame
        y, u, v = frame.y.copy(), frame.u.copy(), frame.v.copy()
        y[256:], u[128:], v[128:] = y[255], u[127] - 20, v[127] - 20
        return Frame(y, u, v, frame.time, frame.full_range)

    scene = Scene([Foliage(), Walker(ACROSS, start_seconds=12)])
    assert_only_intruders_alarm(scene, 18, 1, map(smeared, scene.frames(18)))


def test_s8_a_change_of_size_raises_no_burst():
    scene = Scene([Foliage(), Water(), Walker(ACROSS, start_seconds=8)], view=View((640, 480)))
    frames = (frame if frame.time < 10 else frame.shrunk(320) for frame in scene.frames(25))
    seen = watch(frames, WHOLE_SCENE, MIDDLE)
    assert (len(seen.of("zone")), len(seen.of("line"))) == (1, 1)


@pytest.mark.parametrize("gait", ["walk", "run", "crawl"])
@pytest.mark.parametrize("dark", [False, True])
def test_one_intruder_and_their_shadow_raise_one_alarm(gait, dark):
    scene = Scene([Walker([(-0.1, 0.8), (0.5, 0.7), Wait(4), (1.1, 0.8)], start_seconds=2, gait=gait)], night=dark)
    assert_only_intruders_alarm(scene, 30, 1)


@pytest.mark.parametrize(
    "nuisance",
    [
        Cat(ACROSS, start_seconds=4),
        Insect(4, 8, size=0.05, speed=0.4),
        Insect(4, 10, size=0.15, speed=0.1, brightness=110),
        Headlights(4, 6),
        Shake(4, 10, amplitude=0.012),
        Water(),
        Foliage(sway=0.1),
    ],
    ids=lambda nuisance: type(nuisance).__name__,
)
def test_a_nuisance_raises_nothing(nuisance):
    assert alarms_in(Scene([Infrared(-60), nuisance], night=True).frames(18)) == []


def test_six_minutes_of_a_night_raise_one_alarm_for_each_intruder():
    assert_only_intruders_alarm(night(12), 360, 3)


def test_someone_who_lies_down_stays_one_track():
    crawler = Walker([(-0.1, 0.8), (0.3, 0.8), Wait(90), (0.3, 1.5)], start_seconds=2, gait="crawl")
    (track,) = watch(Scene([crawler], fps=5).frames(110)).tracks.values()
    assert np.diff(track["time"]).max() < 2
    assert track["time"][-1] > 100


def test_a_parked_car_is_seldom_searched(searched_cells):
    scene = Scene([Vehicle([*PARKING, Wait(math.inf)], start_seconds=1, colour="red")])

    def frames():
        for frame in scene.frames(40):
            if frame.time == 10:
                searched_cells.clear()
            yield frame

    (track,) = watch(frames()).tracks.values()
    assert track["time"][-1] > 38
    assert sum(searched_cells) / 300 < 500


@pytest.mark.parametrize(
    "car",
    [
        Vehicle([(-0.6, 0.36), (1.6, 0.2)], speed_mps=22),
        Vehicle([(-0.6, 0.36), (1.6, 0.2)], speed_mps=40),
        Vehicle([(-0.6, 0.36), (0.3, 0.3), Wait(2), (1.6, 0.2)], speed_mps=12),
    ],
    ids=["five lengths a second", "nine", "braking"],
)
def test_a_fast_car_is_one_track_and_one_crossing(car):
    seen = watch(Scene([replace(car, start_seconds=3, colour="red")], fps=25).frames(10), MIDDLE)
    assert (len(seen.tracks), len(seen.events)) == (1, 1)


@pytest.fixture
def searched_cells(monkeypatch):
    """About how many HOG cells each search needs, which is what the analysis spends its time on."""
    cells, scan = [], Template.scan

    def counted(template, picture, regions, *rest):
        window = template.window
        cells.append(((regions[:, 3] + window.columns) * (regions[:, 4] + window.rows)).sum())
        return scan(template, picture, regions, *rest)

    monkeypatch.setattr(Template, "scan", counted)
    return cells
