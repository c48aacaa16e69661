import numpy as np
import pytest
from sqlalchemy import func, select

from tests.recordings import MIDNIGHT, Recording, crowd
from tests.walks import Walk, through
from watchline.kernels.track_points import GRID, boxes
from watchline.store.tracks import compaction, log, reading, tables
from watchline.store.tracks.cache import Cache
from watchline.store.tracks.reading import TrackId, get_track, list_tracks
from watchline.vision.errors import InputError


def every_page(connection, limit, **filters):
    found, cursor = list_tracks(connection, limit=limit, **filters)
    while cursor:
        page, cursor = list_tracks(connection, limit=limit, cursor=cursor, **filters)
        assert 0 < len(page) <= limit
        found += page
    return found


def test_a_track_reads_back_with_its_summary(connection):
    walk = Walk(through((1, 0.25, 0.5), (3, 0.75, 0.5)), size=(0.125, 0.25), labels={0: "unknown", 2: "person"})
    Recording(connection).play([walk], start=MIDNIGHT)
    track = get_track(connection, TrackId.parse("1-1-1"))
    assert (str(track.id), track.label, track.colours, track.open) == ("1-1-1", "person", ("red", "blue"), False)
    assert (track.start, track.end, track.width, track.height) == (MIDNIGHT + 1, MIDNIGHT + 3, 0.125, 0.25)
    assert track.points()[0] == {
        "time": MIDNIGHT + 1,
        "position": [0.25, 0.5],
        "box": [0.1875, 0.25, 0.125, 0.25],
        "score": 0.9,
        "class": "unknown",
    }
    assert get_track(connection, TrackId(1, 1, 2)) is get_track(connection, TrackId(1, 2, 1)) is None


@pytest.mark.parametrize("seed", range(4))
def test_every_point_survives_any_cutting_and_compaction(connection, small_blocks, seed):
    walks = crowd(seed)
    Recording(connection, cutting=seed).play(walks, start=MIDNIGHT - 30)
    for number, walk in enumerate(walks, 1):
        points, given = get_track(connection, TrackId(1, 1, number)).stored_points, walk.rows(number)
        assert points["time"].tolist() == np.round((given["time"] + MIDNIGHT - 30) * 1000).tolist()
        assert np.abs(boxes(points) - given["box"]).max() <= 1.5 / GRID


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("filters", [{}, {"start": 20, "end": 30}, {"classes": ["vehicle"]}, {"cameras": [2]}])
def test_pages_list_each_track_once_newest_first(connection, small_blocks, seed, filters):
    expected = []
    for camera in (1, 2):
        walks = crowd(seed + camera, tracks=15)
        Recording(connection, camera, cutting=seed).play(walks)
        for number, walk in enumerate(walks, 1):
            start, end = np.asarray(walk.path)[[0, -1], 0]
            label = [name for since, name in sorted(walk.labels.items()) if since <= end][-1]
            in_range = end >= filters.get("start", 0) and start < filters.get("end", np.inf)
            if in_range and label in filters.get("classes", [label]) and camera in filters.get("cameras", [camera]):
                expected.append((start, (camera, 1, number)))
    found = every_page(connection, 4, **filters)
    assert len(expected) > 1
    assert [(track.start, track.id) for track in found] == sorted(expected, reverse=True)


def test_a_long_track_is_listed_from_its_ends_and_shown_thinned(connection, small_blocks, monkeypatch):
    monkeypatch.setattr(reading, "MOST_POINTS", 100)
    parked = Walk(through((0, 0.5, 0.5), (600, 0.5, 0.5)), labels={0: "unknown", 590: "vehicle"})
    Recording(connection, cutting=0).play([parked])
    [track], _ = list_tracks(connection)
    assert (track.label, track.start, track.end, track.open) == ("vehicle", 0, 600, False)
    whole = get_track(connection, track.id)
    points = whole.points()
    assert (len(whole.stored_points), len(points), points[0]["time"], points[-1]["time"]) == (6001, 100, 0, 600)


def test_a_crash_leaves_no_track_open(connection):
    Recording(connection).play([through((0, 0.1, 0.5), (9, 0.9, 0.5))], until=5)
    assert get_track(connection, TrackId(1, 1, 1)).open
    log.close(connection, 1)
    [track], _ = list_tracks(connection)
    assert (track.open, track.end) == (False, 5)


def test_compacting_every_minute_leaves_few_blocks(connection):
    recording = Recording(connection)
    for minute in range(20):
        recording.play([through((0, 0.1, 0.5), (5, 0.9, 0.5))], start=minute * 60, first_track=minute + 1)
        assert compaction.due(connection) == [1]
        compaction.compact(connection, 1)
    assert compaction.due(connection) == []
    assert connection.scalar(select(func.count()).select_from(tables.blocks)) <= 4
    assert len(every_page(connection, 50)) == 20


def test_a_jump_of_the_clock_does_not_stop_compaction(connection):
    recording = Recording(connection)
    for year in range(2):
        recording.hear([through((0, 0.1, 0.5), (1, 0.9, 0.5))], start=year * 3e7, first_track=year + 1)
    recording.flush()
    compaction.compact(connection, 1)
    assert compaction.due(connection) == []
    assert [track.start for track in every_page(connection, 50)] == [3e7, 0]


def test_a_track_that_goes_on_after_its_end_does_not_stop_compaction(connection):
    recording = Recording(connection)
    for start in (0, 10):
        recording.play([through((0, 0.1, 0.5), (1, 0.9, 0.5))], start=start)
    compaction.compact(connection, 1)
    assert len(get_track(connection, TrackId(1, 1, 1)).points()) == 22


def test_a_bad_id_or_cursor_is_refused(connection):
    with pytest.raises(InputError, match="three numbers"):
        TrackId.parse("1-2")
    with pytest.raises(InputError, match="after"):
        list_tracks(connection, cursor="yesterday")


def test_the_cache_keeps_to_its_size():
    cache = Cache(10_000)
    for key in range(100):
        cache.put(key, bytes(1000))
    assert 5 <= sum(cache.get(key) is not None for key in range(100)) <= 10
