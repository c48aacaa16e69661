import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from watchline.kernels.looks import LOOK_VALUES
from watchline.vision.tracker import Tracker

SIZE = (1000, 500)
PERSON, VEHICLE = 0, 1


def person(x, score=0.9, y=200):
    return [x, y, 40, 100, score, PERSON]


def run(script, seconds, fps=10, looks=None):
    """`script(time)` lists that frame's detections. Returns the points of each track."""
    tracker, updates = Tracker(("person", "vehicle"), SIZE), []
    for time in np.arange(seconds * fps) / fps:
        detections = np.float32(script(time)).reshape(-1, 6)
        updates.append(tracker.step(time, detections, looks and looks(time)))
    points = np.concatenate([update.points for update in [*updates, tracker.finish()]])
    return [points[points["track"] == track] for track in np.unique(points["track"])]


@pytest.mark.parametrize("fps", [2, 7, 30, 60])
def test_a_walker_is_one_track_from_its_first_frame_at_any_rate(fps):
    (track,) = run(lambda time: [person(100 + 80 * time)], 6, fps)
    assert len(track) == 6 * fps
    np.testing.assert_allclose(track["box"][:, 0] * SIZE[0], 100 + 80 * track["time"], atol=3)


def test_a_flicker_or_a_weak_detection_starts_no_track():
    assert run(lambda time: [person(500, 0.35)] + [person(100)] * int(1 <= time < 1.15), 5) == []


def test_weak_detections_carry_a_track_between_strong_ones():
    (track,) = run(lambda time: [person(100 + 60 * time, 0.25 if 2 < time < 4 else 0.9)], 6)
    assert len(track) == 60


@pytest.mark.parametrize("hidden_seconds", [0.5, 1.5, 2.5])
def test_a_hidden_walker_keeps_its_track(hidden_seconds):
    (track,) = run(lambda time: [] if 2 < time < 2 + hidden_seconds else [person(100 + 80 * time)], 7)
    assert track["time"][-1] > 6.8


def test_someone_else_elsewhere_does_not_inherit_a_lost_track():
    assert len(run(lambda time: [person(100 + 80 * time if time < 2 else 1000 - 80 * time)], 5)) == 2


def test_walkers_who_pass_each_other_keep_their_tracks():
    def script(time):
        both = [person(200 + 80 * time), person(680 - 80 * time)]
        return both[:1] if abs(time - 3) < 0.25 else both

    rightwards, leftwards = run(script, 6)
    assert (np.diff(rightwards["box"][:, 0]) > 0).all()
    assert (np.diff(leftwards["box"][:, 0]) < 0).all()


def test_looks_tell_apart_two_who_meet_and_turn_back():
    def script(time):
        gap = 40 * abs(time - 3)
        return [person(480 - gap), person(480 + gap)]

    dark_and_bright = np.zeros((2, LOOK_VALUES), np.float32)
    dark_and_bright[1, :24] = 60
    dark, bright = run(script, 6, looks=lambda time: dark_and_bright)
    assert dark["box"][-1, 0] < 0.4 < 0.55 < bright["box"][-1, 0]


def test_one_wrong_class_does_not_change_a_track():
    (track,) = run(lambda time: [[*person(100 + 80 * time)[:5], VEHICLE if time == 2 else PERSON]], 4)
    assert (track["label"] == PERSON).all()


def test_a_still_object_gets_a_point_a_second():
    (track,) = run(lambda time: [person(300)], 60)
    assert 36 <= ((track["time"] >= 10) & (track["time"] < 50)).sum() <= 41
    assert track["time"][-1] == pytest.approx(59.9)


def test_tracks_go_on_in_a_picture_of_another_size():
    tracker, points = Tracker(("person",), SIZE), []
    for frame in range(60):
        if frame == 30:
            tracker.resize((500, 250))
        scale = [1, 1, 1, 1, 1, 1] if frame < 30 else [0.5, 0.5, 0.5, 0.5, 1, 1]
        points.append(tracker.step(frame / 10, np.float32([person(100 + 8 * frame)]) * np.float32(scale)).points)
    points = np.concatenate(points)
    assert set(points["track"]) == {1}
    np.testing.assert_allclose(points["box"][:, 0], 0.1 + 0.08 * points["time"], atol=0.005)


@given(st.integers(0, 9999))
def test_updates_keep_their_promises_on_random_detections(seed):
    random = np.random.default_rng(seed)
    places, speeds = random.uniform((0, 100), (900, 300), (8, 2)), random.normal(0, (50, 10), (8, 2))
    tracker, shown, updates, time = Tracker(("person",), SIZE), np.ones(8, bool), [], 0.0
    for step in random.choice([0.04, 0.1, 0.5], 150, p=[0.4, 0.55, 0.05]):
        time, places, shown = time + step, places + speeds * step, shown ^ (random.random(8) < 0.05)
        rows = [person(x + random.normal(0, 3), random.uniform(0.1, 1), y) for x, y in places[shown]]
        updates.append(tracker.step(time, np.float32(rows).reshape(-1, 6)))
    last, ended, settled = {}, set(), -np.inf
    for update in [*updates, tracker.finish()]:
        for track, when in update.points[["track", "time"]].tolist():
            assert track not in ended
            assert settled <= last.get(track, when) <= when <= update.time
            assert when != last.get(track)
            last[track] = when
        ended |= set(update.ended)
        assert update.settled >= max(settled, update.time - 10)
        settled = update.settled
    assert ended == set(last)


@pytest.mark.parametrize("row", [person(np.nan), [0, 0, 0, 9, 1, 0], person(0, score=2), [0, 0, 9, 9, 1, 99]])
def test_a_senseless_detection_is_refused(row):
    with pytest.raises(ValueError, match="detection"):
        Tracker(("person",), SIZE).step(0, np.float32([row]))
