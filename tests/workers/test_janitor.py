"""Retention, with field cases D1 to D3."""

import logging
import os
import shutil
import threading
import time
from types import SimpleNamespace

import httpx
import pytest
from sqlalchemy import func, select, update

from tests.destinations import delivering
from tests.servers import DOOR, EVERYWHERE, Receiver, inside, until
from tests.sites import Gate
from tests.walks import through
from watchline.store import crowds, events, imports, schema
from watchline.store.occurrence import Occurrence
from watchline.store.retention import policy
from watchline.store.times import iso
from watchline.store.tracks import compaction
from watchline.store.tracks.tables import blocks, runs, tallies
from watchline.workers import janitor
from watchline.workers.janitor import Janitor

DAY = 86400
TODAY = time.time() // DAY * DAY
EASTWARDS = through((0, 0.05, 0.5), (9, 0.95, 0.5))


def ago(days):
    return TODAY - days * DAY


@pytest.fixture
def api(tmp_path):
    """Its database has been in use for years."""
    with delivering(tmp_path / "data") as api:
        change(api, update(policy.retention).values(began=ago(2000)))
        api.runtime.janitor = Janitor(api.runtime.database, api.runtime.folder)
        yield api


def change(api, statement, rows=None):
    with api.runtime.database.write() as connection:
        connection.execute(statement, rows)


def count(api, table, *where):
    with api.runtime.database.read() as connection:
        return connection.scalar(select(func.count()).select_from(table).where(*where))


def compact(api):
    with api.runtime.database.write() as connection:
        for camera in compaction.due(connection):
            compaction.compact(connection, camera)


def old_gate(api, *days):
    """One walker crossed its line at noon on each of those days, on which it was watched all day."""
    gate = Gate(api)
    change(api, update(schema.rule_versions).values(created=ago(2000)))
    for day in days:
        gate.see([EASTWARDS], ago(day) + DAY / 2)
        change(
            api, update(schema.coverage).filter_by(start=ago(day) + DAY / 2).values(start=ago(day), end=ago(day - 1))
        )
        gate.cross(ago(day) + DAY / 2 + 4.5)
    compact(api)
    return gate


def answers(api, day):
    """The total and the gap in days of: a search, the saved rule's counts by the hour, and by the minute."""
    span = {"start": iso(ago(day)), "end": iso(ago(day - 1))}
    found = [api.post("search", json={"rule": DOOR} | span).json()]
    found += [api.read("counts", rule=1, interval=interval, **span) for interval in ("hour", "minute")]
    return [(answer["total"], round(answer["gap_seconds"] / DAY, 2)) for answer in found]


def picture(path, written, size=1000):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(bytes(size))
    os.utime(path, (written, written))
    return path


def snapshot(folder, camera, written, kind="jpg"):
    return picture(folder.evidence.path(camera, round(written * 1000), kind), written)


def test_each_kind_has_its_own_period_and_what_is_gone_is_a_gap(api):
    days = (1200, 400, 100, 10)
    old_gate(api, *days)
    with api.runtime.database.write() as connection:
        for day in days:
            crowds.add(connection, 1, ago(day), {None: 5, 1: 2})
    there, gone = (1, 0), (0, 1)
    assert all(answers(api, day) == [there] * 3 for day in days)
    api.runtime.janitor.sweep()
    expected = [[gone, gone, gone], [gone, there, gone], [gone, there, there], [there, there, there]]
    assert [answers(api, day) for day in days] == expected
    tables = blocks, runs, schema.events, tallies, crowds.crowds, schema.coverage
    assert [count(api, table) for table in tables] == [1, 1, 2, 3, 6, 3]
    span = {"start": iso(ago(400)), "end": iso(ago(399))}
    assert api.read("heatmap", camera=1, **span)["gap_seconds"] == DAY
    lost = [
        api.get(f"export/{what}", params=span | more).headers["watchline-gap-seconds"]
        for what, more in [("events", {}), ("tracks", {}), ("counts", {"rule": 1})]
    ]
    assert list(map(float, lost)) == [DAY, DAY, 0]

    # A longer period brings nothing back, and must not make the time look quiet.
    assert api.patch("retention", json={"tracks_days": None}).json()["events_days"] == 365
    api.runtime.janitor.sweep()
    assert [answers(api, day) for day in days] == expected


def test_a_new_rule_is_not_counted_as_zero_where_the_tracks_are_gone(api):
    old_gate(api, 100)
    change(api, update(schema.rule_versions).values(created=ago(50)))
    assert answers(api, 100)[1] == (1, 0)
    api.runtime.janitor.sweep()
    assert answers(api, 100)[1] == (0, 1)


def test_an_area_keeps_its_count_and_cannot_begin_in_a_deleted_time(api):
    gate = Gate(api)
    gate.report(analysed=(ago(9), time.time()))
    change(api, update(schema.rule_versions).values(created=ago(9)))
    gate.cross(ago(8), ago(7), ago(6))
    area = {"name": "hall", "lines": [{"rule": 1}], "start": iso(ago(9))}
    assert api.add("areas", **area)["count"] == 3
    api.patch("retention", json={"counts_days": 3, "events_days": 3})
    api.runtime.janitor.sweep()
    assert api.read("areas/1")["count"] == 3 and count(api, schema.area_steps) == 1
    assert not any(api.read("areas/1/history", start=iso(ago(9)), end=iso(ago(5)), interval="day")["complete"])
    assert "have been deleted" in api.post("areas", json=area).json()["detail"]


def test_a_track_that_began_before_the_horizon_leaves_the_rest_readable(api):
    parked = through((0, 0.2, 0.5), (40, 0.2, 0.5))
    later = through((25, 0.05, 0.5), (34, 0.95, 0.5))
    Gate(api).see([parked, EASTWARDS, later], ago(90) - 20)
    compact(api)
    api.runtime.janitor.sweep()
    assert count(api, blocks) == 1
    found = api.post("search", json={"rule": DOOR, "start": iso(ago(90) - 20), "end": iso(ago(90) + 20)}).json()
    assert (found["total"], found["gap_seconds"]) == (1, 20)
    assert api.post("search", json={"rule": EVERYWHERE}).status_code == 200
    assert [track["id"] for track in api.items("tracks")] == ["1-2-3"]
    assert api.get("tracks/1-2-2").status_code == 404 and api.get("export/tracks").status_code == 200


def test_imported_footage_ages_from_its_import(api):
    gate = old_gate(api, 1200)
    with api.runtime.database.write() as connection:
        epoch = imports.begin(connection, gate.camera, "old.mp4")
        connection.execute(update(schema.imports).values(start=ago(1200), end=ago(1199), published=ago(20)))
        for table in (blocks, runs, schema.events):
            connection.execute(update(table).values(epoch=epoch))
    api.runtime.janitor.sweep()
    assert answers(api, 1200) == [(1, 0)] * 3 and count(api, blocks) == 1
    api.patch("retention", json={"tracks_days": 10, "events_days": 10})
    api.runtime.janitor.sweep()
    assert answers(api, 1200) == [(0, 1), (1, 0), (0, 1)] and count(api, blocks) == count(api, schema.events) == 0


def test_a_clock_that_leaps_ahead_deletes_nothing_until_it_has_stayed(api):
    old_gate(api, 10)
    kept = snapshot(api.runtime.folder, 1, ago(10))
    misled = Janitor(api.runtime.database, api.runtime.folder, lambda: ago(-3650))
    misled.sweep()
    assert answers(api, 10) == [(1, 0)] * 3 and kept.exists() and "the clock has gone" in misled.warning

    # The time for which it has stayed adds up across restarts, and is forgotten when the clock comes back.
    with api.runtime.database.write() as connection:
        readings = [(-3650, 2), (0, 0), (-3650, 2), (-3651, 1)]
        believed = [policy.believed_time(connection, ago(day), days * DAY) for day, days in readings]
    assert believed[1:] == [ago(0), ago(0), ago(-3651)]
    misled.sweep()
    assert count(api, schema.events) == 0 and not kept.exists() and misled.warning is None


def test_a_clock_that_was_years_ahead_does_not_go_on_deleting(api):
    change(api, update(policy.retention).values(believed=ago(-3650)))
    Janitor(api.runtime.database, api.runtime.folder, lambda: ago(-3650)).sweep()
    api.runtime.janitor.sweep()
    Gate(api).cross(time.time() + 1)
    api.runtime.janitor.sweep()
    assert count(api, schema.events) == 1


def test_the_policy_is_stated_and_a_change_applies_at_once(api, caplog):
    caplog.set_level(logging.INFO, "watchline")
    folder = api.runtime.folder
    files = [
        snapshot(folder, 1, ago(31), "mp4"),
        picture(folder.thumbnail(1, 1, 7), ago(31)),
        snapshot(folder, 1, ago(9)),
    ]
    young, notes = picture(folder.thumbnail(1, 1, 8), ago(1)), picture(folder.evidence.root / "notes.txt", ago(99))
    api.runtime.janitor.sweep()
    assert [file.exists() for file in files] == [False, False, True] and not files[0].parent.exists()
    assert api.read("retention")["usage"]["media_bytes"] == 2000
    api.runtime.janitor.start()
    try:
        for mistake in ({"media_days": 0}, {"min_free_gb": 999_999}, {"media": 7}):
            assert api.patch("retention", json=mistake).status_code == 422
        assert api.patch("retention", json={"media_days": 7}).json()["media_days"] == 7
        until(lambda: not files[2].exists())
    finally:
        api.runtime.janitor.stop()
    assert young.exists() and notes.exists()
    assert "pictures and clips for 30 days, tracks for 90 days" in caplog.text


def test_d1_eight_cameras_write_and_the_api_reads_while_old_rows_are_purged(api):
    gates, old = [Gate(api) for _ in range(8)], 30_000
    with api.runtime.database.write() as connection:
        events.add_imported(connection, 1, 1, [Occurrence("line", ago(400) + at, False) for at in range(old)])
    sweeper = threading.Thread(target=api.runtime.janitor.sweep)
    sweeper.start()
    left = []
    while sweeper.is_alive():
        for gate in gates:
            gate.cross(time.time(), alarm=True)
        left.append(count(api, schema.events, schema.events.c.time < ago(365)))
        assert api.read("events", alarm=True, order="newest", limit=1)["items"][0]["id"] == old + 8 * len(left)
    assert count(api, schema.events) == 8 * len(left)
    assert len({each for each in left if 0 < each < old}) >= 3, "the cameras had their turns in between"


def small_disk(monkeypatch, folder, room_bytes):
    """One that holds only the media."""

    def usage(_path):
        used = sum(file.stat().st_size for root in folder.media_roots for file in root.rglob("*.*"))
        return SimpleNamespace(free=room_bytes - used)

    monkeypatch.setattr(shutil, "disk_usage", usage)


def test_d2_when_the_disk_fills_the_oldest_media_go_and_alarms_still_go_out(tmp_path, monkeypatch):
    monkeypatch.setattr(janitor, "SPACE_SECONDS", 0.05)
    monkeypatch.setattr(janitor, "DATABASE_NEEDS_BYTES", 0)
    with inside(tmp_path / "data") as api:
        change(api, update(policy.retention).values(began=ago(99)))
        api.patch("retention", json={"min_free_gb": 10_000 / 1e9})
        folder = api.runtime.folder
    files = [
        picture(folder.thumbnail(1, 1, day), ago(day)) if day % 3 == 0 else snapshot(folder, day % 2, ago(day))
        for day in range(20, 0, -1)
    ]
    newest = snapshot(folder, 1, time.time())
    small_disk(monkeypatch, folder, 26_000)
    with inside(tmp_path / "data", running=True) as api, Receiver() as receiver:
        until(lambda: "limit" in httpx.get(f"{api.root}/readyz").json().get("warning", ""))
        assert [file.exists() for file in files] == [False] * 6 + [True] * 14

        small_disk(monkeypatch, folder, 1000)
        until(lambda: not any(file.exists() for file in files))
        assert newest.exists() and "disk is low" in api.read("alarms/summary")["warning"]
        assert httpx.get(f"{api.root}/readyz").status_code == 200
        api.add("webhooks", url=receiver.url)
        Gate(api).cross(time.time(), alarm=True)
        until(lambda: receiver.events)


def test_on_a_full_disk_the_oldest_tracks_make_room_for_alarms(api, monkeypatch):
    old_gate(api, 5, 4, 3)
    small_disk(monkeypatch, api.runtime.folder, 0)
    monkeypatch.setattr(api.runtime.database, "spare_bytes", lambda: (3 - count(api, blocks)) * 2**25)
    api.runtime.janitor.make_room()
    assert [answers(api, day)[:2] for day in (5, 4, 3)] == [[(0, 1), (1, 0)]] * 2 + [[(1, 0), (1, 0)]]


def test_a_new_database_steps_over_the_thumbnails_that_it_finds(api):
    api.runtime.folder.save_thumbnail(1, 2, 7, b"earlier")
    Gate(api)
    assert api.runtime.recorder.take_over(1) == 3


def test_d3_a_new_database_deletes_none_of_the_snapshots_that_it_finds(tmp_path, monkeypatch):
    with inside(tmp_path / "data") as api:
        folder = api.runtime.folder
    files = [snapshot(folder, 1, ago(day)) for day in range(1, 101)]
    folder.database.unlink()
    small_disk(monkeypatch, folder, 0)
    for days_later in (0, 400):
        with inside(tmp_path / "data") as api:
            runtime = api.runtime
            monkeypatch.setattr(policy, "LEAP_SECONDS", 0)
            runtime.janitor = Janitor(runtime.database, folder, lambda later=days_later: time.time() + later * DAY)
            runtime.janitor.sweep()
            runtime.janitor.make_room()
            assert api.read("retention")["usage"]["foreign_bytes"] == 100_000
    assert all(file.exists() for file in files)
