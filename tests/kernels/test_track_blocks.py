import contextlib

import numpy as np
import pytest

from watchline.kernels.ground import GROUND
from watchline.kernels.track_blocks import by_track, pack, unpack
from watchline.kernels.track_heat import CELLS, heat
from watchline.kernels.track_points import ENDS, GRID, OVERHEAD, SIZE_GRID, STORED, quantise
from watchline.kernels.watch import ENTER, LEAVE, Kind, Plan, Watcher
from watchline.vision.tracks import POINT


def random_rows(seed):
    """From smooth tracks to the wildest that `quantise` can give, interleaved."""
    random = np.random.default_rng(seed)
    tracks = []
    for track in random.choice(2**32, random.integers(1, 12), replace=False):
        count, wild = random.choice([0, 1, 2, 31, 32, 33, 64, 65, 200]), random.choice([0, 3, 20_000])
        rows = np.zeros(count + random.integers(2), STORED)
        points = rows[:count]
        rows["track"] = track
        rows["time"] = rows["known"] = 1_800_000_000_000 + np.cumsum(random.integers(0, 101 + wild * 20, len(rows)))
        points["time"] -= random.choice([0, 86_400_000])
        points["known"] += random.integers(0, 500, count) * (random.random(count) < 0.1)
        for name, low, high in (("x", -4096, 6144), ("y", -4096, 6144), ("width", 0, 4096), ("height", 0, 4096)):
            points[name] = (700 + np.cumsum(random.integers(-wild, wild + 1, count))).clip(low, high)
        for name, most in (("label", 255), ("upper", 11), ("lower", 11), ("score", 20)):
            points[name] = random.integers(0, most + 1, count if wild else 1)
        points["flags"], rows["flags"][count:] = random.choice([0, OVERHEAD]), ENDS
        tracks.append(rows)
    rows = np.concatenate(tracks).astype(STORED)
    order = np.concatenate([np.sort(random.random(len(track))) for track in tracks])
    return rows.take(np.argsort(order))


def test_quantising_matches_numpy():
    random = np.random.default_rng(0)
    seen = np.zeros(500, POINT)
    seen["time"], seen["score"] = random.uniform(0, 10, 500), random.random(500)
    seen["box"] = random.uniform((-0.5, -0.5, 0, 0), 1, (500, 4))
    left, top, width, height = seen["box"].T
    points = quantise(seen, [], 10_000, overhead=False)
    assert (points["time"] == np.round(seen["time"] * 1000)).all()
    expected = {"x": (left + width / 2) * GRID, "y": (top + height) * GRID, "height": height * SIZE_GRID}
    for name, values in (expected | {"score": seen["score"] * 20}).items():
        assert np.abs(points[name] - values).max() <= 0.51


def test_boxes_that_are_no_numbers_stay_in_range():
    seen = np.zeros(3, POINT)
    seen["box"] = np.array([[np.nan], [np.inf], [-1e30]])
    points = quantise(seen, [], 0, overhead=False)
    assert (points["x"].tolist(), points["width"].tolist()) == ([-4096, 6144, -4096], [0, 4096, 0])


@pytest.mark.parametrize("seed", range(40))
def test_packing_loses_nothing(seed):
    rows = random_rows(seed)
    packed, expected = pack(rows), by_track(rows)[0]
    assert unpack(packed).tolist() == expected.tolist()
    some = np.unique(rows["track"])[::2]
    assert unpack(packed, some).tolist() == expected[np.isin(expected["track"], some)].tolist()


def test_what_a_block_cannot_hold_is_refused():
    rows = np.zeros(2, STORED)
    rows["known"][1] = 7 * 86_400_000
    with pytest.raises(ValueError, match="too long a time"):
        pack(rows)
    rows["flags"][0] = ENDS
    with pytest.raises(ValueError, match="after its end"):
        pack(rows)


@pytest.mark.parametrize("seed", range(10))
def test_heat_matches_numpy(seed):
    rows = random_rows(seed)
    start, end = np.quantile(rows["time"], [0.2, 0.9]).astype(int).tolist()
    expected = np.zeros((256, CELLS, CELLS), np.int64)
    for track in np.unique(rows["track"]):
        points = rows[(rows["track"] == track) & (rows["flags"] != ENDS)]
        if len(points) > 1:
            steps = np.diff(points["time"])
            spent = np.concatenate([steps[:1], steps]) * (points["time"] >= start) * (points["time"] < end)
            row, column = (points[axis].clip(0, GRID - 1) // (GRID // CELLS) for axis in "yx")
            np.add.at(expected, (points["label"], row, column), spent)
    assert np.array_equal(heat(pack(rows), range(0, 256, 2), start, end), expected[::2])


def test_a_damaged_block_is_an_error_or_wrong_but_never_a_crash():
    random = np.random.default_rng(0)
    plan = Plan(Kind.ZONE, ENTER | LEAVE, [(0.1, 0.1), (0.9, 0.1), (0.5, 0.9)])
    refused = 0
    for seed in range(300):
        packed = np.frombuffer(pack(random_rows(seed % 10)), np.uint8).copy()
        packed[random.integers(0, min(len(packed), 1000), 4)] = random.integers(0, 256, 4)
        damaged = packed[: random.choice([len(packed), random.integers(len(packed))])].tobytes()
        with contextlib.suppress(ValueError):
            Watcher(plan, np.zeros(0, GROUND)).scan(damaged, whole=bool(seed % 2))
        with contextlib.suppress(ValueError):
            heat(damaged, [0])
        try:
            unpack(damaged)
        except ValueError:
            refused += 1
    assert 100 < refused < 300
