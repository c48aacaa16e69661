import numpy as np
import pytest

from watchline.kernels.ground import GROUND
from watchline.kernels.track_blocks import pack
from watchline.kernels.track_points import ENDS, GRID, STORED
from watchline.kernels.watch import ENTER, LEAVE, LEFT, MATCH, RIGHT, Kind, Plan, Watcher

NO_GROUND = np.zeros(0, GROUND)


def track(places, number=1, step_ms=100, size=100):
    rows = np.zeros(len(places) + 1, STORED)
    rows["track"], rows["width"], rows["height"] = number, size, size
    rows["time"] = rows["known"] = np.arange(len(rows)) * step_ms
    rows["x"][:-1], rows["y"][:-1] = np.asarray(places).T
    rows["flags"][-1] = ENDS
    return rows


def marks_of(plan, rows):
    watcher = Watcher(plan, NO_GROUND)
    watcher.feed(rows)
    return watcher.take()


def is_inside(corners, places):
    """By the winding angle, for places nudged off any edge as the kernel nudges them."""
    offsets = corners[None] @ (1, 1j) - ((places + np.array([1e-3, 1e-8])) @ (1, 1j))[:, None]
    return np.abs(np.angle(np.roll(offsets, 1, axis=1) / offsets).sum(axis=1)) > np.pi


@pytest.mark.parametrize("seed", range(20))
def test_inside_matches_numpy_even_on_edges_and_through_corners(seed):
    random = np.random.default_rng(seed)
    corners = np.array([[2, 2], [4, 4], [6, 2], [6, 6], [4, 6], [2, 6], [3, 4]]) * 256
    corners = np.roll(corners[:: random.choice([1, -1]), :: random.choice([1, -1])], seed, axis=0)
    plan = Plan(Kind.ZONE, LEAVE, (corners / GRID).tolist())
    for _ in range(30):
        places = random.integers(1, 8, (random.integers(1, 6), 2)) * 256
        # It then stands still, so it leaves at its last point exactly if it ended inside.
        rows = track([*places, *[places[-1]] * 3], step_ms=2000)
        ended_inside = rows["time"][-2] in marks_of(plan, rows)["time"]
        assert ended_inside == is_inside(corners, places[-1:])[0]


@pytest.mark.parametrize("seed", range(10))
def test_crossings_of_a_straight_line_match_numpy(seed):
    """Without places in the dead band, a crossing is a change of side that lasts for two frames or to the end."""
    random = np.random.default_rng(seed)
    sides = np.where(np.cumsum(random.random(300) < 0.3) % 2, 1, -1)
    places = np.column_stack([1024 + sides * random.integers(30, 900, 300), random.integers(1, GRID, 300)])
    changes = np.flatnonzero(np.diff(sides)) + 1
    lasting = sides[np.concatenate([[0], changes[np.diff(changes, append=999) >= 2]])]
    expected = np.where(lasting[1:] > 0, LEFT, RIGHT)[np.diff(lasting) != 0]
    found = marks_of(Plan(Kind.LINE, LEFT | RIGHT, [(0.5, 0), (0.5, 1)]), track(places))
    assert found["what"].tolist() == expected.tolist()


@pytest.mark.parametrize("kind", [kind for kind in Kind if kind != Kind.SPEED])
@pytest.mark.parametrize("seed", range(3))
def test_the_index_skips_nothing_that_matters(kind, seed):
    random = np.random.default_rng(seed)
    tracks = []
    for number in range(300):
        count = random.integers(1, 400)
        pace = np.repeat(random.normal(0, random.choice([1, 8, 60]), (count // 20 + 1, 2)), 20, axis=0)[:count]
        places = random.uniform(0, GRID, 2) + np.cumsum(pace, axis=0) + random.normal(0, 3, (count, 2))
        tracks.append(track(places.clip(-4000, 6000), number, size=random.integers(0, 500)))
    shape = [(0.3, 0.3), (0.6, 0.35), (0.5, 0.5), (0.55, 0.8)][: 2 if kind == Kind.PATH else 4]
    wanted = LEFT | RIGHT | ENTER | MATCH | (LEAVE if seed else 0)
    plan = Plan(kind, wanted, shape, [(0.6, 0.4), (1, 0.4), (1, 0.9)], arrow=(1, 0), reach=0.1, seconds=3)
    rows = np.concatenate(tracks).astype(STORED)
    watcher = Watcher(plan, NO_GROUND)
    watcher.scan(pack(rows), whole=True)
    fields = ["time", "known", "track", "x", "y", "what"]
    expected = marks_of(plan, rows)[fields].tolist()
    assert expected
    assert watcher.take()[fields].tolist() == expected
