import queue
from contextlib import closing

import pytest
from sqlalchemy.exc import OperationalError

from watchline.migrations import open_database
from watchline.store import cameras, coverage, deliveries, destinations, events
from watchline.store.events import EventFilter
from watchline.store.folder import DataFolder
from watchline.store.occurrence import Occurrence
from watchline.store.paging import EVERYTHING
from watchline.vision.settings import AnalysisSettings
from watchline.vision.tracks import Thumbnail
from watchline.workers.messages import Committed, Findings, Report
from watchline.workers.recorder import Recorder
from watchline.workers.watcher import offline


class Site:
    def __init__(self, folder, database):
        self.folder, self.database, self.announced = folder, database, []
        self.recorder = Recorder(database, folder, self.hear)
        with database.write() as connection:
            cameras.add(connection, "gate", "sim://street", 0, analysis=AnalysisSettings())
            destinations.add(connection, destinations.Destination("webhook", "", "http://127.0.0.1:1/never-called"), 0)
        self.recorder.take_over(1)

    def hear(self, new, parcels):
        visible = {event.id for event in self.events()}
        self.announced += [(event.id, event.id in visible) for event in new]

    def events(self):
        with self.database.read() as connection:
            return events.find(connection, EventFilter(), EVERYTHING)

    def queued(self):
        with self.database.read() as connection:
            return [delivery.event for delivery in deliveries.find(connection, 1, "pending", EVERYTHING)]


@pytest.fixture
def site(tmp_path):
    folder = DataFolder(tmp_path)
    with closing(open_database(folder.database)) as database:
        yield Site(folder, database)


def alarm(sequence, epoch=1, **more):
    return Report(1, epoch, sequence, Findings(events=[Occurrence("zone", sequence, True)], **more))


def test_a_repeat_is_stored_and_announced_once_and_only_after_its_commit(site):
    site.recorder.record([alarm(1), alarm(1)], 0)
    assert site.recorder.record([alarm(1), alarm(2)], 0) == {1: Committed(1, 1, 2)}
    assert site.announced == [(1, True), (2, True)]
    assert site.queued() == [1, 2]


def test_a_report_cannot_overtake_a_lost_one(site):
    assert site.recorder.record([alarm(2)], 0) == {1: Committed(1, 1, 0)}
    assert site.events() == []


def test_a_stale_owner_is_refused_and_told(site):
    assert site.recorder.take_over(1) == 2
    stale = alarm(1, epoch=1, thumbnails=[Thumbnail(7, 0, b"jpeg")])
    assert site.recorder.record([stale], 0) == {1: Committed(1, 2, 0)}
    assert site.events() == [] and not site.folder.thumbnail(1, 1, 7).exists()


def test_a_camera_that_stays_down_over_a_restart_raises_one_event(site):
    online = Findings(events=[Occurrence("online", 0, False)])
    site.recorder.record([Report(1, 1, 1, online), Report(1, 1, 2, Findings(events=[offline(1, "down")]))], 0)
    site.recorder.take_over(1)
    site.recorder.record([Report(1, 2, 1, Findings(events=[offline(2, "down")])), Report(1, 2, 2, online)], 0)
    assert [event.what.type for event in site.events()] == ["offline", "online"]
    assert site.queued() == [1, 2]


def test_while_the_database_fails_nothing_is_kept_announced_or_confirmed(site, monkeypatch):
    def full(*_):
        raise OperationalError("", None, Exception("database or disk is full"))

    replies = queue.SimpleQueue()
    site.recorder.start()
    with monkeypatch.context() as patch:
        patch.setattr(deliveries, "enqueue", full)
        site.recorder.submit(alarm(1, analysed=(0, 1)), replies.put)
        site.recorder.flush()
    with site.database.read() as connection:
        assert coverage.analysed(connection, 1, 0, 9) == []
    assert (site.events(), site.announced, replies.empty()) == ([], [], True)
    assert "full" in site.recorder.fault

    site.recorder.submit(alarm(1), replies.put)
    assert replies.get(timeout=30) == Committed(1, 1, 1)
    site.recorder.stop()
    assert site.announced == [(1, True)] and site.recorder.fault is None


def test_tracks_that_cannot_be_stored_cost_no_alarm(site):
    replies = []
    site.recorder.submit(alarm(1, tracks="not a chunk"), replies.append)
    site.recorder.submit(alarm(2), replies.append)
    site.recorder.start()
    site.recorder.stop()
    assert replies[-1] == Committed(1, 1, 2) and len(site.events()) == 2
