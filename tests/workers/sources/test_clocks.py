from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from watchline.workers.sources.clocks import FileClock, LiveClock

ANY_STAMPS = st.lists(st.none() | st.floats(-1e6, 1e6) | st.sampled_from([0.0, 0.1, 0.2]), min_size=2, max_size=40)


def file_times(stamps, gaps_are_real=True):
    clock, following = FileClock(10, gaps_are_real), iter([*stamps[1:], None])
    return [clock.tick(stamp, partial(lambda value: value, next(following))) for stamp in stamps]


def live_times(stamps, arrivals, offsets=None):
    clock = LiveClock()
    return np.array([clock.tick(*tick) for tick in zip(stamps, arrivals, offsets or [0] * len(stamps), strict=True)])


@pytest.mark.parametrize(
    ("stamps", "times"),
    [
        ([7.0, 7.1, 7.15, 7.6], [0, 0.1, 0.15, 0.6]),
        ([None, None, None], [0, 0.1, 0.2]),
        ([None, 5.0, 5.1], [0, 0.1, 0.2]),
        ([0, 0, 0, 0.3, 0.3], [0, 0.1, 0.2, 0.3, 0.4]),
        ([0, 0.1, 0.1, 0.2, 0.3], [0, 0.1, 0.2, 0.225, 0.3]),
        ([0, 36000, 0.2, -10800, 0.4], [0, 0.1, 0.2, 0.3, 0.4]),
        ([50, 50.1, 0, 0.1], [0, 0.1, 0.2, 0.3]),
        ([0, 0.1, 600, 600.1], [0, 0.1, 600, 600.1]),
        ([0, 3, 6, 6.1], [0, 3, 6, 6.1]),
        ([0, 2, 20, 20.1], [0, 2, 20, 20.1]),
    ],
)
def test_file_times(stamps, times):
    assert file_times(stamps) == pytest.approx(times)


def test_a_transport_stream_restarts_its_stamps():
    assert file_times([0, 0.1, 600, 600.1], gaps_are_real=False) == pytest.approx([0, 0.1, 0.2, 0.3])


@given(ANY_STAMPS)
def test_times_always_rise(stamps):
    assert (np.diff(file_times(stamps)) > 0).all()
    assert (np.diff(live_times(stamps, np.arange(len(stamps)) // 3)) > 0).all()


def test_s6_wild_stamps_do_not_move_a_cameras_time():
    arrivals = np.arange(50) / 10
    stamps = arrivals + 1234
    stamps[20] += 10 * 3600
    stamps[30] -= 3 * 3600
    assert live_times(stamps, arrivals) == pytest.approx(arrivals)


def test_pictures_that_arrive_in_bursts_keep_their_spacing():
    stamps = np.arange(100) / 10
    times = live_times(stamps, np.ceil(stamps * 2) / 2)
    assert np.diff(times)[10:] == pytest.approx(0.1, abs=0.05)


@pytest.mark.parametrize("speed", [0.5, 0.999, 1.001, 2])
def test_a_camera_whose_clock_runs_wrong_stays_near_true_time(speed):
    arrivals = np.arange(5000) / 10
    assert live_times(arrivals * speed, arrivals) == pytest.approx(arrivals, abs=1.1)


def test_time_goes_on_while_it_catches_up_with_a_system_clock_set_back():
    arrivals = np.arange(1000) / 10
    times = live_times(arrivals, arrivals, [5] * 10 + [0] * 990)
    assert np.diff(times).min() > 0.08 and times[-1] == pytest.approx(arrivals[-1])
