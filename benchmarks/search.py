"""Search, counts and storage over a month of one busy camera, beside PostGIS; the rules' live cost; calibration.

The month is made once and kept under build/. WATCHLINE_BENCHMARK_TRACKS sets a smaller one.
"""

import ctypes
import hashlib
import os
import re
import shutil
import tempfile
import time
import xml.etree.ElementTree as xml
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from benchmarks import month
from benchmarks.data import DATA, ROOT
from benchmarks.figures import Figure, cpu_seconds, run
from tests.recordings import crowd
from tests.servers import Api, Command
from tests.walks import updates
from watchline.kernels.track_points import GRID
from watchline.kernels.watch import Watcher
from watchline.migrations import open_database
from watchline.rules.engine import Chunk, Engine
from watchline.rules.events import DIRECTIONS
from watchline.rules.schema import parse_rule
from watchline.store import cameras, counts, coverage, rules
from watchline.store.folder import DataFolder
from watchline.store.occurrence import Occurrence
from watchline.store.past import Scope, events_in
from watchline.store.tracks import compaction, log
from watchline.vision.calibration import Calibration, History
from watchline.vision.settings import AnalysisSettings

TRACKS = int(os.environ.get("WATCHLINE_BENCHMARK_TRACKS", 1_000_000))
QUESTIONS = 5
RANGE = {"start": month.START, "end": month.END}
DOOR = {"name": "door", "type": "line", "points": [[0.25, 0.5], [0.25, 0.72]]}
SQUARE = [[0.4, 0.4], [0.6, 0.4], [0.6, 0.6], [0.4, 0.6]]


def _kept(name: str, *sources: str) -> Path:
    """A folder for data made by these source files. One made by their earlier versions is removed."""
    digest = hashlib.sha256(b"".join(path.read_bytes() for source in sources for path in sorted(ROOT.glob(source))))
    folder = ROOT / "build" / "month" / f"{name}-{TRACKS}-{digest.hexdigest()[:8]}"
    for stale in set(folder.parent.glob(f"{name}-{TRACKS}-*")) - {folder}:
        shutil.rmtree(stale)
    return folder


def recorded_month() -> Path:
    """A data folder, filled through the log and compaction. Its rule 1 has been there all month."""
    sources = "benchmarks/month.py", "migrations/versions/*.py", "kernels/_track_blocks.pyx", "store/tracks/blocks.py"
    folder = _kept("watchline", *sources)
    if folder.exists():
        return folder
    draft = DataFolder(folder.with_name(f"{folder.name}-draft"))
    with closing(open_database(draft.database)) as database:
        with database.write() as connection:
            camera = cameras.add(connection, "hall", "sim://empty", 0, analysis=AnalysisSettings(), enabled=False).id
            door, epoch = rules.add(connection, camera, parse_rule(DOOR), 0), cameras.next_epoch(connection, camera)
            coverage.add(connection, camera, month.START, month.END)
        for rows in month.as_heard(TRACKS):
            known = int(rows["known"][-1])
            with database.write(flush=False) as connection:
                chunk = Chunk(month.CLASSES, rows.tobytes(), month.START * 1000, known, known - 2000)
                log.append(connection, camera, epoch, chunk)
                compaction.compact(connection, camera)
        with database.write() as connection:
            for _, found in events_in(Scope(connection, [camera]), door.definition):
                happened = [
                    Occurrence(
                        "line",
                        ms / 1000,
                        False,
                        rule=door.id,
                        label=month.CLASSES[label],
                        details={"direction": DIRECTIONS[what]},
                    )
                    for ms, label, what in found[["time", "label", "what"]].tolist()
                ]
                counts.tally(connection, happened)
    return draft.path.rename(folder)


def _random_rules(kind: str, seed: int) -> Iterator[dict]:
    """Those that 5 to 20% of a sample of the tracks hit."""
    random, sample = np.random.default_rng(seed), list(month.hours(2000))
    while True:
        middle, turn = random.uniform(0.2, 0.8, 2), random.uniform(0, 2 * np.pi)
        angles = turn + np.linspace(0, 2 * np.pi, 2 if kind == "line" else 5, endpoint=False)
        corners = middle + random.uniform(0.02, 0.2) * np.column_stack([np.cos(angles), np.sin(angles)])
        rule = {"type": kind, "points": (np.round(corners * GRID) / GRID).tolist()}
        watcher = Watcher(parse_rule(rule).plan(), History().grounds)
        for rows in sample:
            watcher.feed(rows)
        if 0.055 <= len(np.unique(watcher.take()["track"])) / 2000 <= 0.195:
            yield rule


def _timed(process: int, work: Callable[[], object]) -> tuple[float, float, object]:
    """CPU seconds of that process and this one together, seconds on the clock, and the result."""
    clock = ctypes.c_int()
    ctypes.CDLL(None).clock_getcpuclockid(process, ctypes.byref(clock))
    cpu, wall = time.clock_gettime(clock.value) + time.process_time(), time.perf_counter()
    result = work()
    return time.clock_gettime(clock.value) + time.process_time() - cpu, time.perf_counter() - wall, result


def _evict(folder: Path) -> None:
    for path in filter(Path.is_file, folder.rglob("*")):
        with path.open("rb") as file:
            os.fsync(file.fileno())
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


@contextmanager
def _serving(folder: Path, settings: str = "port: 0") -> Iterator[Command]:
    with tempfile.TemporaryDirectory() as scratch:
        config = Path(scratch, "config.yml")
        config.write_text(settings)
        with Command(Path(scratch, "log"), "serve", "--data-dir", str(folder), "--config", str(config)) as server:
            server.api.read("cameras")
            yield server
            server.stop()


def _post(api: Api, path: str, **question: object) -> dict:
    return api.post(path, json={"camera": 1} | RANGE | question).raise_for_status().json()


def searching() -> Iterator[Figure]:
    from benchmarks import postgis

    ours, theirs = recorded_month(), _kept("postgis", "benchmarks/month.py")
    with postgis.running(theirs) as peer:
        postgis.load(peer, TRACKS)
        peer_bytes, points = peer.execute(
            "SELECT pg_total_relation_size('tracks'), sum(ST_NPoints(path)) FROM tracks"
        ).fetchone()
    size = DataFolder(ours).database.stat().st_size / points
    yield Figure("Bytes a point, the whole database file", size, 10, 5, f"PostGIS {peer_bytes / points:.1f}", True)

    lines, zones = _random_rules("line", 1), _random_rules("zone", 2)
    _evict(ours)
    _evict(theirs)
    with postgis.running(theirs) as peer, _serving(ours) as server:
        api, pid, backend = server.api, server.process.pid, peer.info.backend_pid
        rule = next(lines)
        _, cold, _ = _timed(pid, lambda: _post(api, "search", rule=rule))
        _, peer_cold, _ = _timed(backend, lambda: postgis.ask(peer, rule, postgis.LINE_TESTS[0]))
        yield Figure("First search, from the disk: seconds on the clock", cold, peer=f"PostGIS {peer_cold:.2f}")
        peer.execute("SELECT sum(ST_NPoints(path)) FROM tracks")

        peer_seconds = []
        for name, questions, tests in (("line", lines, postgis.LINE_TESTS), ("zone", zones, postgis.ZONE_TESTS)):
            spent = []
            for rule in islice(questions, QUESTIONS):
                cpu, wall, found = _timed(pid, partial(_post, api, "search", rule=rule))
                # Of each way to ask PostGIS, the fastest; of two tries, the better.
                peer_cpu, _, total = min(_timed(backend, partial(postgis.ask, peer, rule, test)) for test in tests * 2)
                # A crossing needs its dead band and stay here, and a track can cross twice.
                assert abs(found["total"] / total - 1) < 0.15 and len(found["items"]) == 100, (found["total"], total)
                spent.append((cpu, wall, peer_cpu))
            cpu, wall, peer_cpu = np.mean(spent, axis=0)
            peer_seconds.append(peer_cpu)
            note = f"{cpu * 1000:.0f} ms ({wall * 1000:.0f} on the clock); PostGIS {peer_cpu * 1000:.0f} ms"
            yield Figure(f"New {name}, total and first page: times faster", peer_cpu / cpu, 3, 10, note)
        yield from _counting(api, pid, min(peer_seconds), next(lines))
    with _serving(ours, "search_cache_mb: 0") as server:
        asked = [
            partial(_post, server.api, "search", rule=rule) for rule in islice(_random_rules("line", 1), 1 + QUESTIONS)
        ]
        cpu = np.mean([_timed(server.process.pid, ask)[0] for ask in asked][1:])
        yield Figure("New line without the cache: times faster", peer_seconds[0] / cpu, peer=f"{cpu * 1000:.0f} ms")


def _counting(api: Api, pid: int, peer_seconds: float, late_rule: dict) -> Iterator[Figure]:
    def beside_peer(name: str, work: Callable[[], object], must: float | None = 10, tries: int = 5) -> Figure:
        spent = [_timed(pid, work)[0] for _ in range(tries)]
        note = f"{np.median(spent) * 1000:.1f} ms; the first time {spent[0] * 1000:.0f} ms"
        return Figure(f"{name}: times faster", peer_seconds / np.median(spent), must, must and 50, note)

    hourly = partial(api.read, "counts", time_zone="Europe/Berlin", **RANGE)
    assert hourly(rule=1)["total"] == _post(api, "search", rule=DOOR)["total"]
    yield beside_peer("Hourly counts of a saved rule", partial(hourly, rule=1))
    late = api.add("rules", camera=1, **late_rule)["id"]
    yield beside_peer("Hourly counts of a rule saved after the month", partial(hourly, rule=late))
    api.delete(f"rules/{late}")
    yield beside_peer("Heat map", partial(api.read, "heatmap", camera=1, **RANGE))

    doors = [
        {"name": str(number), "points": (door + 0.6 * (np.array(SQUARE) - 0.5)).clip(0, 1).tolist()}
        for number, door in enumerate(month.DOORS)
    ]
    others = {
        "Loitering": ("search", {"rule": {"type": "loitering", "points": SQUARE, "seconds": 4}}),
        "Occupancy": ("search", {"rule": {"type": "occupancy", "points": SQUARE, "above": 3}}),
        "Tailgating": ("search", {"rule": DOOR | {"type": "tailgating"}}),
        "A line with a cool-down": ("search", {"rule": DOOR | {"direction": "left", "cooldown_seconds": 60}}),
        "A sketched path": ("search", {"rule": {"type": "path", "points": [[0.25, 0.25], [0.5, 0.5], [0.75, 0.9]]}}),
        "Wrong way, the whole picture": ("search", {"rule": {"type": "wrong_way", "arrow": [[0, 0], [1, 0]]}}),
        "Dwell times": ("dwell", {"rule": {"type": "zone", "points": SQUARE}}),
        "Flows between six doors": ("flows", {"zones": doors}),
    }
    for name, (path, question) in others.items():
        yield Figure(f"{name}: CPU seconds", _timed(pid, partial(_post, api, path, **question))[0])
    yield Figure(
        "A page of 100 tracks: CPU seconds", _timed(pid, partial(api.read, "tracks", end=month.END - 10**6))[0]
    )
    peak = int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1])
    yield Figure("The server's peak memory, MB", peak / 1000)


def live() -> Iterator[Figure]:
    heard = list(updates(crowd(0, tracks=500, seconds=400)))
    zone = {"points": SQUARE}
    five = [DOOR, zone | {"type": "zone"}, zone | {"type": "loitering", "seconds": 3}]
    five += [zone | {"type": "occupancy", "above": 2}, DOOR | {"type": "tailgating"}]
    for name, given in (("no rule", []), ("a line", five[:1]), ("five rules", five)):

        def work(given: list[dict] = given) -> None:
            engine = Engine([parse_rule(rule) for rule in given])
            for update in heard:
                engine.process(update)

        yield Figure(f"Live, ten tracks and {name}: microseconds an update", cpu_seconds(work) / len(heard) * 1e6)


def _tsai_ground(pixels: np.ndarray) -> np.ndarray:
    """Metres, by the PETS 2009 calibration: Tsai's model, in mm."""
    file = xml.parse(DATA / "tracking" / "PETS09-S2L1" / "tsai_calibration.xml").getroot()
    given = {name: float(value) for part in file for name, value in part.attrib.items()}
    sensor = (pixels - (given["cx"], given["cy"])) * (given["dpx"] / given["sx"], given["dpy"])
    sensor *= 1 + given["kappa1"] * (sensor**2).sum(axis=1, keepdims=True)
    rotation = Rotation.from_euler("xyz", [given["rx"], given["ry"], given["rz"]]).as_matrix()
    rays = np.column_stack([sensor, np.full(len(sensor), given["focal"])]) @ rotation
    camera = -np.array([given["tx"], given["ty"], given["tz"]]) @ rotation
    return (camera - rays * camera[2] / rays[:, 2:])[:, :2] / 1000


def calibration() -> Iterator[Figure]:
    size = np.array([768, 576])
    boxes = np.loadtxt(DATA / "tracking" / "PETS09-S2L1" / "gt.txt", delimiter=",")[:, 2:6]
    feet = boxes[:, :2] + boxes[:, 2:] * (0.5, 1)
    corners = np.array([[0.15, 0.35], [0.85, 0.35], [0.85, 0.85], [0.15, 0.85]])
    between = (corners + np.roll(corners, 1, axis=0)) / 2
    random = np.random.default_rng(0)
    for places, must, aim in ((corners, 0.3, 0.1), (np.concatenate([corners, between]), None, None)):
        errors, heights = [], []
        # Marks on the ground lie where they happen to, and a click misses by a pixel or so.
        for _ in range(100):
            marks = (places + random.uniform(-0.08, 0.08, places.shape)) * size
            clicks = (marks + random.normal(0, 0.7, marks.shape)) / size
            pairs = zip(clicks.tolist(), _tsai_ground(marks).tolist(), strict=True)
            fitted = Calibration(size=(768, 576), points=[{"image": i, "ground": g} for i, g in pairs])
            errors.append(np.median(np.linalg.norm(fitted.to_ground(feet / size) - _tsai_ground(feet), axis=1)))
            heights.append(np.median(fitted.heights_m(boxes / np.tile(size, 2))))
        note = (
            f"worst tenth of the tries {np.quantile(errors, 0.9):.2f}; labelled boxes {np.median(heights):.2f} m tall"
        )
        yield Figure(
            f"PETS09-S2L1 from {len(places)} clicks: median error, m", np.median(errors), must, aim, note, True
        )


if __name__ == "__main__":
    run({"search": searching, "live": live, "calibration": calibration})
