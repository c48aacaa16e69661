import numpy as np

from watchline.vision.tracks import POINT, TrackUpdate
from watchline.workers.trails import TRAIL_POINTS, Trails


def update(time, tracks, ended=()):
    points = np.zeros(len(tracks), POINT)
    points["track"], points["time"], points["box"] = tracks, time, (time / 100, 0.5, 0.1, 0.2)
    return TrackUpdate(time, ("person",), points, time, list(ended))


def test_a_picture_has_its_own_boxes_of_what_walks_or_rests_and_not_of_what_is_hidden_or_gone():
    walking, resting, hidden, gone = 1, 2, 3, 4
    trails = Trails()
    for step in range(100):
        tracks = [walking] + [resting] * (step % 10 == 0) + [hidden] * (step < 90) + [gone] * (step < 97)
        trails.add(update(step / 10, tracks, [gone] * (step == 97)))
    outlines = trails.at(9.8)
    assert [(each.track, each.boxes[-1][0]) for each in outlines] == [(walking, 0.098), (resting, 0.09)]
    assert 10 < len(outlines[0].boxes) <= TRAIL_POINTS and 0.045 < outlines[0].boxes[0][0] < 0.055
    trails.add(update(20, []))
    assert trails.at(20) == []
