import numpy as np
import pytest

from tests.walks import Walk, events, through
from watchline.vision.calibration import Calibration
from watchline.vision.errors import InputError

WEST = [[0.1, 0.4], [0.3, 0.4], [0.3, 0.6], [0.1, 0.6]]
EAST = [[0.7, 0.4], [0.9, 0.4], [0.9, 0.6], [0.7, 0.6]]


def seen_from_above(metres):
    corners = [(0, 0), (1, 0), (1, 1), (0, 1)]
    return Calibration(size=(1, 1), points=[{"image": c, "ground": np.multiply(c, metres).tolist()} for c in corners])


def tracks(rule, walks, **options):
    return [event.track for event in events(rule, walks, **options)]


def test_wrong_way():
    walks = [
        through((0, 0.1, 0.5), (8, 0.9, 0.5)),
        through((0, 0.9, 0.5), (8, 0.1, 0.5)),
        through((0, 0.5, 0.1), (8, 0.35, 0.9)),  # across the traffic
        through((0, 0.1, 0.5), (4, 0.5, 0.5), (5, 0.47, 0.5), (8, 0.9, 0.5)),  # a step back
        through((0, 0.1, 0.5), (6, 0.7, 0.5), (9, 0.4, 0.5)),  # turns round
    ]
    assert tracks({"type": "wrong_way", "arrow": [[0.1, 0.5], [0.2, 0.5]]}, walks) == [2, 5]


def test_speed_is_over_the_ground():
    walks = [through((0, 0, 0.5), (10, 1, 0.5)), through((0, 0, 0.5), (5, 1, 0.5))]
    calibrations = [(0, seen_from_above(50))]
    [fast] = events({"type": "speed", "min_speed_kmh": 30}, walks, calibrations=calibrations)
    assert (fast.track, fast.details["speed_kmh"]) == (2, pytest.approx(36, abs=0.3))
    assert tracks({"type": "speed", "max_speed_kmh": 30}, walks, calibrations=calibrations) == [1]


def test_each_calibration_holds_from_its_own_time():
    walks = [through((0, 0, 0.5), (10, 1, 0.5)), through((20, 0, 0.5), (30, 1, 0.5))]
    calibrations = [(15, seen_from_above(100)), (5, seen_from_above(50))]
    assert tracks({"type": "speed", "min_speed_kmh": 30}, walks, calibrations=calibrations) == [2]


def test_metres_without_a_calibration_are_refused():
    with pytest.raises(InputError, match=r"min_speed_kmh: .*needs a calibration"):
        events({"type": "speed", "min_speed_kmh": 30}, [])


def test_stopped_fires_once_a_stop_despite_jitter():
    path = through((0, 0.1, 0.5), (2, 0.3, 0.5), (30, 0.3, 0.5), (34, 0.7, 0.5), (50, 0.7, 0.5))
    path[:, 1:] += np.random.default_rng(0).uniform(-3, 3, (len(path), 2)) / 640
    path[70, 1] += 0.1
    creeping = through((0, 0.1, 0.8), (50, 0.9, 0.8))
    found = events({"type": "stopped", "seconds": 10}, [path, creeping])
    assert [(event.track, round(event.time)) for event in found] == [(1, 12), (1, 44)]


def test_route_needs_the_order_and_the_time():
    walks = [
        through((0, 0.2, 0.5), (20, 0.2, 0.5), (26, 0.8, 0.5)),  # time in the first zone does not count
        through((0, 0.8, 0.5), (6, 0.2, 0.5)),
        through((0, 0.2, 0.5), (30, 0.8, 0.5)),
        through((0, 0.5, 0.5), (3, 0.8, 0.5)),
    ]
    [event] = events({"type": "route", "points": WEST, "to_points": EAST, "seconds": 10}, walks)
    assert (event.track, event.time, event.details["seconds"]) == (1, pytest.approx(25, abs=0.01), 4)


def test_a_sketched_path_finds_tracks_of_its_shape_and_direction():
    walks = [
        through((0, 0.0, 0.23), (5, 0.52, 0.17), (10, 0.53, 0.9)),
        through((0, 0.5, 0.8), (5, 0.5, 0.2), (10, 0.1, 0.2)),  # backwards
        through((0, 0.1, 0.2), (10, 0.5, 0.8)),  # the short cut
        through((0, 0.1, 0.2), (4, 0.5, 0.2), (6, 0.9, 0.2), (8, 0.5, 0.2), (12, 0.5, 0.8)),  # a detour
        [[0, 0.1, 0.2], [1, 0.5, 0.2], [2, 0.5, 0.8]],  # in two steps
    ]
    assert sorted(tracks({"type": "path", "points": [[0.1, 0.2], [0.5, 0.2], [0.5, 0.8]]}, walks)) == [1, 5]


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({"classes": "Vehicle"}, [2]),
        ({"colours": ["blue"]}, [1, 2]),
        ({"upper_colours": ["blue"]}, [2]),
        ({"lower_colours": ["Gray", "green"]}, [2]),
        ({"min_height": 0.2}, [2]),
        ({"max_height": 0.2}, [1, 3]),
        ({"min_height_m": 2.5}, [2]),
        ({"min_speed_kmh": 10}, [3]),
    ],
)
def test_filters(filters, expected):
    path = through((0, 0.2, 0.7), (20, 0.8, 0.7))
    walks = [
        Walk(path),
        Walk(path, size=(0.2, 0.3), labels={0: "vehicle"}, colours=("blue", "grey")),
        Walk(through((12, 0.2, 0.7), (14, 0.8, 0.7)), colours=("none", "none")),
    ]
    mounted = Calibration(size=(4, 3), mounting={"height_m": 6, "tilt_degrees": 15, "field_of_view_degrees": 60})
    rule = {"type": "line", "points": [[0.5, 0], [0.5, 1]]} | filters
    assert sorted(tracks(rule, walks, calibrations=[(0, mounted)])) == expected
