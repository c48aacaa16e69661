import numpy as np
import pytest

from watchline.kernels.text import When, moment, number, rows, word


@pytest.mark.parametrize("decimals", [0, 1, 2, 4, 7])
def test_numbers_read_as_python_writes_them(decimals):
    random = np.random.default_rng(decimals)
    units = np.concatenate(
        [[0, 1, -1, 9, 10, 99, 100], random.integers(-(10**12), 10**12, 500) >> random.integers(0, 40, 500)]
    )
    values = units / 10**decimals
    assert rows(len(values), number(values, decimals), " ").decode().split() == [f"{v:.{decimals}f}" for v in values]


def test_whole_numbers_keep_every_digit():
    extremes = [2**63 - 1, -(2**63), 10**18, 10**18 - 1]
    assert rows(4, number(extremes), " ").decode().split() == list(map(str, extremes))


def test_times_read_as_numpy_writes_them():
    leap_days = np.array(["1972-02-29", "2000-02-29", "2100-03-01", "9999-12-31"], "datetime64[ms]").astype(np.int64)
    times = np.concatenate([[0], leap_days, leap_days - 1, np.random.default_rng(0).integers(0, 8e12, 5000)])
    expected = np.datetime_as_string(times.astype("datetime64[ms]"), timezone="UTC")
    assert rows(len(times), moment(times), " ").decode().split() == expected.tolist()


def test_words_and_conditions():
    odd, late = np.arange(4) % 2 == 1, np.arange(4) > 1
    written = rows(
        4, "<", "<", word([0, 1, 2, 1], ["", "ß", "long"]), When(odd, ["o", When(late, [number(range(4))]), "."]), "> "
    )
    assert written.decode() == "<<> <<ßo.> <<long> <<ßo3.> "
    assert rows(0, "nothing", number([])) == b""


@pytest.mark.parametrize(
    "faulty",
    [
        lambda: number([np.nan], 2),
        lambda: number([1e30]),
        lambda: word([2], ["a", "b"]),
        lambda: moment([-1]),
        lambda: rows(3, number([1, 2])),
    ],
)
def test_what_cannot_be_written_is_refused(faulty):
    with pytest.raises(ValueError):
        faulty()
