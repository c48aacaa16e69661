import numpy as np

from tests.servers import DOOR, EVERYWHERE
from watchline.rules.schema import parse_rule
from watchline.vision.settings import AnalysisSettings
from watchline.workers.messages import Setup
from watchline.workers.simulation import Scene, Walker
from watchline.workers.sources.picture import Picture
from watchline.workers.watcher import Watcher

MIDDLE = ((0.35, 0), (0.65, 0), (0.65, 1), (0.35, 1))
RIGHT = EVERYWHERE | {"points": [[0.5, 0], [1, 0], [1, 1], [0.5, 1]]}
INSIDE = EVERYWHERE | {"points": [[0.45, 0], [0.55, 0], [0.55, 1], [0.45, 1]]}


def watch(path, rules, areas=(MIDDLE,), seconds=12):
    reports, scene = [], Scene([Walker(path, start_seconds=1, speed_mps=2)])
    rule_set = {key: (1, parse_rule(rule)) for key, rule in enumerate(rules)}
    watcher = Watcher(Setup("", AnalysisSettings(), "UTC", ignore_areas=areas), rule_set, reports.append)
    for number, frame in enumerate(scene.frames(seconds)):
        watcher.see(Picture(frame.time, number, lambda frame=frame: frame))
        assert np.array_equal(watcher.frame.y, frame.y)
    watcher.finish()
    tracks = {track for report in reports for track in report.tracks.points["track"].tolist()}
    thumbnails = {thumbnail.track for report in reports for thumbnail in report.thumbnails}
    assert thumbnails == tracks
    return tracks, [event for report in reports for event in report.events]


def test_what_stays_in_an_area_gets_no_track_and_no_alarm():
    pacing = [(0.4, 0.8), (0.6, 0.8), (0.4, 0.8)]
    assert all(watch(pacing, [EVERYWHERE, DOOR], (), 6))
    assert watch(pacing, [EVERYWHERE, DOOR], seconds=6) == (set(), [])


def test_a_track_begins_where_it_leaves_the_area():
    tracks, (event,) = watch([(0.4, 0.8), (0.9, 0.8)], [EVERYWHERE], seconds=7)
    assert len(tracks) == 1 and event.alarm and 0.65 < event.details["position"][0] < 0.72


def test_a_walker_keeps_their_track_and_alarms_only_outside_the_area():
    tracks, events = watch([(0.05, 0.8), (0.95, 0.8)], [DOOR, INSIDE, RIGHT])
    door, inside, right = sorted(events, key=lambda event: event.rule)
    assert len(tracks) == 1
    assert (door.alarm, inside.alarm, right.alarm) == (False, False, True)
    assert 0.65 < right.details["position"][0] < 0.72
