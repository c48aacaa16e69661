import numpy as np
import pytest

from tests.walks import Walk, announced, events, through

DOOR = {"name": "door", "type": "line", "points": [[0.5, 0.2], [0.5, 0.9]]}


def sides(letters):
    return [[frame / 10, {"A": 0.45, "B": 0.55}[letter], 0.5] for frame, letter in enumerate(letters)]


def directions(rule, walks, **options):
    return [event.details["direction"] for event in events(rule, walks, **options)]


def test_a_crossing_has_its_time_place_track_and_class():
    [event] = events(DOOR, [through((0, 0.3, 0.5), (4, 0.62, 0.5))])
    assert event.as_json() == {
        "rule": "door",
        "type": "line",
        "time": pytest.approx(2.5, abs=0.005),
        "track": 1,
        "class": "person",
        "direction": "left",
        "position": [0.5, 0.5],
        "colours": ["red", "blue"],
        "alarm": True,
        "priority": "normal",
    }


def test_the_alarm_waits_only_for_the_dead_band_and_the_stay():
    bystander = Walk(through((0, 0.1, 0.1), (1, 0.1, 0.1)), missed_for=8)
    [(when, event)] = announced(DOOR | {"cooldown_seconds": 60}, [through((0, 0.3, 0.5), (4, 0.7, 0.5)), bystander])
    assert when - event.time <= 0.41


@pytest.mark.parametrize(("letters", "expected"), [("AAABAAA", []), ("AAABBBB", ["left"]), ("AAAB", ["left"])])
def test_r1_flicker_is_no_crossing(letters, expected):
    assert directions(DOOR, [sides(letters)]) == expected


@pytest.mark.parametrize("seed", range(5))
def test_r2_a_car_that_waits_on_the_line_crosses_once(seed):
    path = through((0, 0.2, 0.5), (3, 0.5, 0.5), (33, 0.5, 0.5), (36, 0.8, 0.5))
    path[:, 1:] += np.random.default_rng(seed).uniform(-3, 3, (len(path), 2)) / (640, 480)
    assert directions(DOOR, [Walk(path, size=(50 / 640, 30 / 480))]) == ["left"]


@pytest.mark.parametrize(
    ("stops", "expected"),
    [
        ([(0, 0.7, 0.5), (4, 0.3, 0.5)], ["right"]),
        ([(0, 0.3, 0.5), (3, 0.6, 0.5), (6, 0.3, 0.5)], ["left", "right"]),
        ([(0, 0.3, 0.1), (4, 0.7, 0.1)], []),  # beyond its end
        ([(0, 0.3, 0.5), (2, 0.5, 0.1), (4, 0.7, 0.5)], []),  # around its end
        ([(0, 0.3, 0.5), (2, 0.505, 0.5), (4, 0.3, 0.5)], []),  # a toe over it
        ([(0, 0.3, 0.5), (2, 0.5, 0.5), (3, 0.5, 0.7), (5, 0.7, 0.7)], ["left"]),  # along it
    ],
)
def test_ways_past_a_line(stops, expected):
    assert directions(DOOR, [through(*stops)]) == expected


def test_a_crossing_while_hidden_counts():
    path = through((0, 0.3, 0.5), (4, 0.7, 0.5))
    [event] = events(DOOR, [path[abs(path[:, 0] - 2) > 0.7]])
    assert event.time == pytest.approx(2, abs=0.01)


def test_going_through_a_bend_counts_once():
    bent = DOOR | {"points": [[0.4, 0.2], [0.5, 0.5], [0.4, 0.9]]}
    assert directions(bent, [through((0, 0.3, 0.5), (4, 0.7, 0.5))]) == ["left"]


def test_feet_below_the_picture_still_cross_a_line_that_reaches_its_edge():
    assert directions(DOOR | {"points": [[0.5, 0], [0.5, 1]]}, [through((0, 0.3, 1.1), (4, 0.7, 1.1))]) == ["left"]


def test_an_overhead_camera_uses_the_centre_of_the_box():
    walk = [through((0, 0.3, 0.93), (4, 0.7, 0.93))]
    assert directions(DOOR, walk) == []
    assert directions(DOOR, walk, overhead=True) == ["left"]


def test_direction_and_its_name():
    there_and_back = [through((0, 0.3, 0.5), (3, 0.6, 0.5), (6, 0.3, 0.5))]
    [event] = events(DOOR | {"direction": "right", "sides": {"left": "in", "right": "out"}}, there_and_back)
    assert (event.details["direction"], event.details["direction_name"]) == ("right", "out")


def crossing_at(time, backwards=False, **more):
    start, end = (0.7, 0.3) if backwards else (0.3, 0.7)
    return Walk(through((time - 2, start, 0.5), (time + 2, end, 0.5)), **more)


def test_tailgating_is_a_close_follower_in_the_same_direction():
    walks = [crossing_at(2), crossing_at(3), crossing_at(3.5, backwards=True), crossing_at(7)]
    [(when, event)] = announced(DOOR | {"type": "tailgating", "seconds": 2}, walks)
    assert (event.track, event.details["gap_seconds"]) == (2, 1)
    assert when < 3.5


def test_tailgating_finds_a_leader_who_is_confirmed_after_the_follower():
    [event] = events(DOOR | {"type": "tailgating"}, [crossing_at(2, confirmed_after=38), crossing_at(2.5)])
    assert event.track == 2


def test_cooldown_runs_from_the_last_event_given():
    found = events(DOOR | {"cooldown_seconds": 5}, [crossing_at(time) for time in (2, 4, 6, 8, 10, 14)])
    assert [event.track for event in found] == [1, 4, 6]
