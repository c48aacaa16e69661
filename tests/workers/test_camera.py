"""Field cases of streams, from the source through the camera's analysis and the recorder into the store."""

import time
from contextlib import closing
from dataclasses import replace
from functools import partial

import cv2
import pytest

from tests.clips import remux, write_clip
from tests.rtsp import RtspServer
from tests.servers import DOOR, EVERYWHERE, until
from watchline.migrations import open_database
from watchline.rules.schema import parse_rule
from watchline.store import cameras, coverage, events, rules
from watchline.store.events import EventFilter
from watchline.store.folder import DataFolder
from watchline.store.paging import EVERYTHING
from watchline.store.tracks.reading import TrackId, get_track
from watchline.vision.analyzer import Analyzer
from watchline.vision.frame import Frame
from watchline.vision.settings import AnalysisSettings
from watchline.workers.camera import CameraThread
from watchline.workers.evidence.darkroom import Darkroom
from watchline.workers.messages import Assign, Plan, Setup
from watchline.workers.recorder import Recorder
from watchline.workers.simulation import Scene, View, Walker
from watchline.workers.sources.live import LiveSource, Patience
from watchline.workers.sources.picture import Picture
from watchline.workers.watcher import Watcher

START = 1_800_000_000
INTRUDER = EVERYWHERE | {"classes": ["person"]}
ACROSS = [(-0.1, 0.8), (1.1, 0.8)]


class Site:
    def __init__(self, folder, database):
        self.folder, self.database = folder, database
        self.recorder = Recorder(database, folder, lambda *_: None)

    def order(self, *definitions, url="sim://empty"):
        with self.database.write() as connection:
            camera = cameras.add(connection, "gate", url, 0, analysis=AnalysisSettings())
            saved = [rules.add(connection, camera.id, parse_rule(fields), 0) for fields in definitions]
        rule_set = {rule.id: (rule.version, rule.definition) for rule in saved}
        return Assign(camera.id, self.recorder.take_over(camera.id), Plan(Setup(url, camera.analysis, "UTC"), rule_set))

    def thread(self, order, **source_options):
        thread = CameraThread(
            order,
            lambda report: self.recorder.submit(report, thread.outbox.confirm),
            Darkroom(self.folder.evidence),
            partial(LiveSource, **source_options),
        )
        return thread

    def watch(self, order, frames):
        """Show the frames to the camera's watcher as fast as it takes them."""
        thread = self.thread(order)
        watcher = Watcher(order.plan.setup, order.plan.rules, thread.outbox.add)
        for number, frame in enumerate(frames, 1):
            watcher.see(Picture(START + frame.time, number, partial(replace, frame, time=START + frame.time)))
        return watcher, lambda: until(lambda: len(thread.outbox) == 0)

    def events(self):
        with self.database.read() as connection:
            return events.find(connection, EventFilter(), EVERYTHING)

    def analysed(self):
        with self.database.read() as connection:
            return [(start - START, end - START) for start, end in coverage.analysed(connection, 1, 0, 2 * START)]


@pytest.fixture
def site(tmp_path):
    folder = DataFolder(tmp_path / "data")
    with closing(open_database(folder.database)) as database:
        site = Site(folder, database)
        site.recorder.start()
        yield site
        site.recorder.stop()


def test_s3_twelve_hours_down_is_one_offline_and_one_online_event(site, tmp_path):
    with RtspServer(tmp_path, write_clip(tmp_path / "clip.mp4")) as camera:
        slept = []

        def sleep(seconds):
            slept.append(seconds)
            if sum(slept) - seconds < 12 * 3600 <= sum(slept):
                camera.start()

        # Longer pauses than the default make the twelve hours a hundred attempts instead of thousands.
        order = site.order(url=camera.url)
        thread = site.thread(order, sleep=sleep, patience=Patience(longest_retry_seconds=600))
        thread.start()
        until(lambda: thread.health().frames_analysed > 2)
        camera.stop()
        until(lambda: len(site.events()) == 2)
        before = thread.health().frames_analysed
        until(lambda: thread.health().frames_analysed > before)
        thread.stop()
        thread.join()
    until(lambda: len(thread.outbox) == 0)
    assert [event.what.type for event in site.events()] == ["offline", "online"]
    assert sum(slept[:-1]) < 12 * 3600 <= sum(slept)
    assert len(site.analysed()) == 2


def test_s5_an_intrusion_that_is_cut_off_is_stored_and_closed(site):
    scene = Scene([Walker(ACROSS, start_seconds=1)])
    watcher, committed = site.watch(site.order(INTRUDER), scene.frames(5.5))
    watcher.went_offline(START + 5.5, "the camera closed the connection")
    committed()
    alarm, offline = site.events()
    assert (alarm.rule_name, offline.what.type) == ("everywhere", "offline")
    with site.database.read() as connection:
        track = get_track(connection, TrackId(1, 1, alarm.what.track))
    assert not track.open and track.end == pytest.approx(START + 5.4, abs=0.11)
    assert cv2.imread(site.folder.thumbnail(1, 1, alarm.what.track)) is not None
    assert site.analysed() == [pytest.approx((0, 5.4), abs=1e-3)]


def test_an_alarm_is_committed_with_its_track_and_picture_while_the_walker_is_still_there(site):
    frames = Scene([Walker(ACROSS, start_seconds=1)]).frames(10)
    order = site.order(INTRUDER)
    reports = []
    watcher = Watcher(order.plan.setup, order.plan.rules, reports.append)
    for number, frame in enumerate(frames):
        watcher.see(Picture(frame.time, number, lambda frame=frame: frame))
        if reports and reports[-1].events:
            break
    (alarm,) = reports[-1].events
    assert reports[-1].analysed[1] == frame.time
    assert alarm.track in reports[-1].tracks.points["track"]
    assert alarm.track in [thumbnail.track for report in reports for thumbnail in report.thumbnails]


def test_s6_wild_stamps_raise_no_loitering_alarm(site, tmp_path):
    def restamp(index, packet):
        # All are shown late, because a container cannot hold a picture that is shown before it is decoded.
        packet.pts += int((4 + {20: 10, 25: -3}.get(index, 0)) * 3600 / packet.time_base)
        return packet

    scene = Scene([Walker([(-0.02, 0.8), (1.1, 0.8)], start_seconds=0.3)])
    clip = write_clip(tmp_path / "sane.mp4", (frame.to_bgr() for frame in scene.frames(6)), fps=10)
    wild = remux(clip, tmp_path / "wild.mp4", restamp)
    loitering = INTRUDER | {"name": "loitering", "type": "loitering", "seconds": 600}
    thread = site.thread(site.order(INTRUDER | {"when": "any"}, loitering, url=str(wild)))
    began = time.time()
    thread.start()
    until(lambda: thread.health().frames_decoded > 30)
    thread.stop()
    thread.join()
    until(lambda: len(thread.outbox) == 0)
    assert {event.what.type for event in site.events()} == {"zone"}
    times = [began, *(event.what.time for event in site.events()), time.time() + 1]
    assert times == sorted(times)


def test_s8_a_smaller_stream_keeps_the_zones_and_raises_no_burst(site):
    def halved(frame):
        return Frame(*(cv2.resize(plane, None, fx=0.5, fy=0.5) for plane in (frame.y, frame.u, frame.v)), frame.time)

    right_part = {"name": "right", "type": "zone", "points": [[0.6, 0.5], [1, 0.5], [1, 1], [0.6, 1]]}
    scene = Scene([Walker(ACROSS, start_seconds=1)], view=View((640, 480)))
    frames = (frame if frame.time < 4 else halved(frame) for frame in scene.frames(16))
    watcher, committed = site.watch(site.order(DOOR, right_part), frames)
    watcher.finish()
    committed()
    assert [event.rule_name for event in site.events()] == ["door", "right"]
    for event, x in zip(site.events(), (0.5, 0.6), strict=True):
        (walker,) = scene.truth(round((event.what.time - START) * scene.fps)).objects
        left, _, width, _ = walker.box
        assert (left + width / 2) / 640 == pytest.approx(x, abs=0.05)


def test_time_without_pictures_is_not_covered(site):
    frames = (frame for frame in Scene().frames(12) if not 2 < frame.time < 10)
    watcher, committed = site.watch(site.order(), frames)
    watcher.finish()
    committed()
    assert site.analysed() == [pytest.approx((0, 2), abs=1e-3), pytest.approx((10, 11.9), abs=1e-3)]


def test_a_fault_in_the_analysis_takes_the_camera_offline_and_is_not_silent(site, monkeypatch):
    monkeypatch.setattr(Analyzer, "process", lambda *_: 1 / 0)
    thread = site.thread(site.order())
    thread.start()
    thread.join()
    until(lambda: len(thread.outbox) == 0)
    assert thread.health().state == "offline"
    assert "ZeroDivisionError" in site.events()[-1].what.details["reason"]
