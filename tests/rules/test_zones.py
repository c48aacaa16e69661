import numpy as np
import pytest

from tests.walks import Walk, announced, events, through

SQUARE = [[0.4, 0.4], [0.6, 0.4], [0.6, 0.6], [0.4, 0.6]]
ZONE = {"type": "zone", "points": SQUARE, "when": "any"}
ACROSS = through((0, 0.2, 0.5), (6, 0.8, 0.5))


def told(rule, walks, **options):
    return [(event.details.get("direction"), round(event.time, 1)) for event in events(rule, walks, **options)]


def times(rule, walks, **options):
    return [time for _, time in told(rule, walks, **options)]


def visit(start, end, **more):
    """Inside the square from `start` to `end`."""
    return Walk(through((start - 1, 0.3, 0.5), (start + 1, 0.5, 0.5), (end - 1, 0.5, 0.5), (end + 1, 0.7, 0.5)), **more)


def test_enter_and_leave_with_the_time_spent():
    assert told(ZONE, [ACROSS]) == [("enter", 2), ("leave", 4)]
    [leave] = events(ZONE | {"when": "leave"}, [ACROSS])
    assert leave.details["seconds"] == 2


def test_a_zone_fires_once_on_entry_by_default_and_at_once():
    [(when, event)] = announced({"type": "zone", "points": SQUARE}, [ACROSS])
    assert when - event.time <= 0.31


def test_appearing_and_vanishing_inside():
    assert told(ZONE, [through((1, 0.5, 0.5), (3, 0.55, 0.5))]) == [("enter", 1), ("leave", 3)]
    assert told(ZONE, [[[1, 0.5, 0.5]]]) == [("enter", 1), ("leave", 1)]


def test_one_stray_frame_is_no_visit_and_ends_none():
    path = through((0, 0.35, 0.5), (2, 0.35, 0.5))
    path[10, 1] = 0.45
    assert told(ZONE, [path]) == []
    path[:, 1] = 0.8 - path[:, 1]
    assert told(ZONE, [path]) == [("enter", 0), ("leave", 2)]


def test_jitter_on_the_edge_is_one_visit():
    path = through((0, 0.2, 0.5), (2, 0.4, 0.5), (32, 0.4, 0.5), (36, 0.8, 0.5))
    path[:, 1] += np.random.default_rng(0).uniform(-3, 3, len(path)) / 640
    assert [kind for kind, _ in told(ZONE, [path])] == ["enter", "leave"]


def test_a_narrow_zone_catches_what_passes_between_two_frames():
    strip = ZONE | {"points": [[0.51, 0], [0.52, 0], [0.52, 1], [0.51, 1]]}
    assert [kind for kind, _ in told(strip, [through((0, 0, 0.5), (2, 1, 0.5))])] == ["enter", "leave"]


def test_the_notch_of_a_concave_zone_is_outside():
    notched = ZONE | {"points": [[0.2, 0.2], [0.5, 0.6], [0.8, 0.2], [0.8, 0.8], [0.2, 0.8]]}
    assert told(notched, [through((0, 0.5, 0.1), (3, 0.5, 0.5))]) == []


def test_an_object_that_turns_out_to_be_a_person_inside_enters_then():
    late = Walk(ACROSS, labels={0: "unknown", 3: "person"})
    assert told(ZONE | {"classes": ["person"]}, [late]) == [("enter", 3), ("leave", 4)]


def test_loitering_fires_once_when_the_time_is_up():
    rule = {"type": "loitering", "points": SQUARE, "seconds": 10}
    [(when, event)] = announced(rule, [visit(2, 40), visit(3, 12)])
    assert (event.track, event.time, when) == (1, pytest.approx(12, abs=0.01), pytest.approx(12, abs=0.11))


def test_r4_a_loitering_timer_runs_while_the_walker_is_hidden():
    path = through((0, 0.41, 0.5), (8, 0.59, 0.5))
    hidden = path[(path[:, 0] <= 4) | (path[:, 0] >= 5.5)]
    assert times({"type": "loitering", "points": SQUARE, "seconds": 5}, [hidden]) == [5]


def test_r5_a_car_parks_leaves_and_returns():
    cars = [visit(2, 30, missed_for=3), visit(90, 120, missed_for=3)]
    assert times({"type": "zone", "points": SQUARE}, cars) == [2, 90]
    emptied = announced({"type": "occupancy", "points": SQUARE, "below": 1}, cars)
    assert [round(event.time) for _, event in emptied] == [30, 120]
    assert all(when - event.time < 10 for when, event in emptied)


def test_occupancy_above_fires_once_a_breach_and_names_who_tipped_it():
    rule = {"type": "occupancy", "points": SQUARE, "above": 1}
    found = announced(rule, [visit(2, 30), visit(5, 10), visit(6, 9), visit(20, 25)])
    assert [(e.track, round(e.time), e.details["count"]) for _, e in found] == [(2, 5, 2), (4, 20, 2)]
    assert all(when - event.time < 0.5 for when, event in found)


def test_occupancy_must_last():
    rule = {"type": "occupancy", "points": SQUARE, "above": 1, "seconds": 6}
    assert times(rule, [visit(2, 40), visit(5, 10), visit(20, 30)]) == [26]


def test_a_lost_track_and_its_successor_are_not_two_occupants():
    lost = Walk(through((0, 0.5, 0.5), (5, 0.5, 0.5)), missed_for=3)
    successor = Walk(through((5.5, 0.5, 0.5), (12, 0.5, 0.5)), confirmed_after=3)
    assert events({"type": "occupancy", "points": SQUARE, "above": 1}, [lost, successor]) == []


def test_a_post_that_is_never_manned_is_reported():
    rule = {"type": "occupancy", "points": SQUARE, "below": 1, "seconds": 20}
    [event] = events(rule, [through((0, 0.1, 0.1), (1, 0.1, 0.1))], until=60)
    assert (event.time, event.track, event.label, event.details) == (20, None, None, {"count": 0})


def test_someone_who_lingers_at_the_edge_holds_no_alarm_back():
    lingering = through((0, 0.5, 0.5), (1, 0.395, 0.5), (60, 0.395, 0.5))
    [(when, event)] = announced({"type": "occupancy", "points": SQUARE, "above": 1}, [lingering, visit(10, 50)])
    assert when - event.time < 1.5
