from contextlib import closing

import numpy as np
import pytest

from tests.recordings import MIDNIGHT, Recording, crowd
from tests.walks import CLASSES, updates
from watchline.kernels.track_points import ENDS, boxes, joined
from watchline.migrations import open_database
from watchline.rules.engine import Engine
from watchline.store import cameras, track_stream
from watchline.store.track_stream import in_time, on_frames, stretches, whole_tracks
from watchline.store.tracks import compaction
from watchline.vision.settings import AnalysisSettings

START = MIDNIGHT - 30
FIELDS = ["track", "time", "x", "y", "width", "height", "label", "score"]


@pytest.fixture(params=range(4))
def stored(request, tmp_path, small_blocks, monkeypatch):
    """A database, and all the points in it."""
    monkeypatch.setattr(track_stream, "SLICE_ROWS", 100)
    monkeypatch.setattr(track_stream, "_FRAMES_AT_ONCE", 7)
    walks, engine = crowd(request.param), Engine([])
    for update in updates(walks, start=START):
        engine.process(update)
    rows = engine.drain().points
    with closing(open_database(tmp_path / "db")) as database:
        with database.write() as connection:
            cameras.add(connection, "gate", "sim://empty", 0, analysis=AnalysisSettings())
            Recording(connection, cutting=request.param).play(walks, start=START)
        yield database, rows[rows["flags"] & ENDS == 0]


def test_a_range_gives_each_point_once_even_while_blocks_merge(stored):
    database, points = stored
    start, end = (START + 10) * 1000, (START + 50) * 1000
    [stretch] = stretches(database, 1, start, end, ["person", "unknown"])
    slices = []
    for tracks in whole_tracks(stretch.heard()):
        slices.append(tracks)
        with database.write() as connection:
            compaction.compact(connection, 1)
    wanted = points[(points["time"] >= start) & (points["time"] < end) & (points["label"] != 1)]
    given = joined(slices)
    assert len(wanted) > 300 and sorted(given[FIELDS].tolist()) == sorted(wanted[FIELDS].tolist())
    assert np.count_nonzero(np.diff(given["track"])) + 1 == len(set(wanted["track"]))


def test_a_track_that_never_ends_is_given_in_parts(stored, monkeypatch):
    monkeypatch.setattr(track_stream, "LONGEST_PART", 5)
    _, points = stored
    longest = points[points["track"] == np.bincount(points["track"]).argmax()]
    parts = list(whole_tracks((rows, 0) for rows in np.split(longest[:40], 20)))
    assert [len(part) for part in parts] == [6] * 6


def test_in_order_of_time_no_moment_is_split(stored):
    database, points = stored
    slices = list(in_time(stretches(database, 1, 0, 2**60)[0].heard()))
    rows = joined(slices)
    assert (np.diff(rows["time"]) >= 0).all() and len(rows) == len(points) + 30
    assert sum(len(set(part["time"])) for part in slices) == len(set(rows["time"]))


@pytest.mark.parametrize("fps", [10, 30])
def test_frames_lie_on_straight_lines_between_the_points(stored, fps):
    database, points = stored
    table = np.concatenate(list(on_frames(stretches(database, 1, 0, 2**60)[0].heard(), START * 1000, fps)))
    assert table[:, :2].tolist() == sorted(table[:, :2].tolist())
    for track in set(points["track"]):
        own, given = points[points["track"] == track], table[table[:, 1] == track]
        frames = np.rint((own["time"] / 1000 - START) * fps)
        assert given[:, 0].tolist() == np.arange(frames[0], frames[-1] + 1).tolist()
        expected = np.column_stack([np.interp(given[:, 0], frames, side) for side in boxes(own).T])
        np.testing.assert_allclose(given[:, 2:6], expected, atol=1e-9)


def test_frames_stay_in_order_when_tracks_change_class(stored):
    database, _ = stored
    for name in CLASSES:
        table = np.concatenate(list(on_frames(stretches(database, 1, 0, 2**60, [name])[0].heard(), START * 1000, 10)))
        assert (np.diff(table[:, 0]) >= 0).all()


def test_a_low_rate_gives_each_frame_once(stored):
    database, _ = stored
    table = np.concatenate(list(on_frames(stretches(database, 1, 0, 2**60)[0].heard(), START * 1000, 0.7)))
    for track in range(1, 31):
        assert (np.diff(table[table[:, 1] == track, 0]) == 1).all()
    assert (np.diff(table[:, 0]) >= 0).all() and len(set(table[:, 1])) == 30
