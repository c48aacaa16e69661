"""Exports, areas, alarms and imports through HTTP, over the month of benchmarks/search.py.

WATCHLINE_BENCHMARK_TRACKS sets a smaller month. There is an event for every fifth track.
"""

import re
import shutil
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cache, partial
from pathlib import Path

import numpy as np

from benchmarks import month
from benchmarks.figures import Figure, run
from benchmarks.search import DOOR, RANGE, TRACKS, _timed, recorded_month
from tests.clips import write_clip
from tests.servers import Api, Command, until
from watchline.migrations import open_database
from watchline.rules.schema import parse_rule
from watchline.store import cameras, counts, coverage, events, rules
from watchline.store.folder import DataFolder
from watchline.store.occurrence import Occurrence
from watchline.vision.settings import AnalysisSettings
from watchline.workers.simulation import street

EVENTS = TRACKS // 5
NOW = int(time.time())
RECENT = {"start": NOW - month.DAYS * 86_400, "end": NOW}
MOUNTING = {"height_m": 8, "tilt_degrees": 40, "field_of_view_degrees": 70, "heading_degrees": 0, "map": [52.5, 13.4]}
FORMATS = ("csv", "jsonl", "geojson", "onvif", "mpeg7")


@cache
def _site() -> tempfile.TemporaryDirectory:
    """Camera 1 has the month's tracks. Camera 2 has rule 2, whose alarms fill the month up to now."""
    scratch = tempfile.TemporaryDirectory()
    folder = DataFolder(shutil.copytree(recorded_month(), Path(scratch.name, "data")))
    random = np.random.default_rng(0)
    with closing(open_database(folder.database)) as database, database.write() as connection:
        camera = cameras.add(connection, "door", "sim://empty", 0, analysis=AnalysisSettings(), enabled=False).id
        rule = rules.add(connection, camera, parse_rule(DOOR), 0).id
        coverage.add(connection, camera, *RECENT.values())
        for number, at in enumerate(np.sort(random.uniform(*RECENT.values(), EVENTS)).round(3).tolist()):
            details = {"direction": str(random.choice(["left", "right"])), "position": [0.25, 0.6]}
            what = Occurrence("line", at, True, "normal", rule, 1, number, "person", details)
            events.add(connection, camera, 1, what)
            counts.tally(connection, [what])
    return scratch


@contextmanager
def _serving() -> Iterator[Command]:
    folder = Path(_site().name)
    with Command(folder / "log", "serve", "--data-dir", str(folder / "data")) as server:
        server.api.read("cameras")
        yield server
        server.stop()


def _download(api: Api, path: str, stop: threading.Event | None = None, **query: object) -> int:
    size = 0
    with api.stream("GET", f"export/{path}", params=query) as reply:
        for piece in reply.raise_for_status().iter_raw():
            size += len(piece)
            if stop and stop.is_set():
                break
    return size


def _peak_megabytes(server: Command) -> float:
    return int(re.findall(r"VmHWM:\s+(\d+)", Path(f"/proc/{server.process.pid}/status").read_text())[0]) / 1000


def exporting() -> Iterator[Figure]:
    """CPU seconds are those of the server and the client together."""
    day = {"camera": 1, "start": month.START + 86_400, "end": month.START + 2 * 86_400}
    with _serving() as server:
        api, before = server.api, _peak_megabytes(server)

        def figure(name: str, path: str, **query: object) -> Figure:
            seconds, _, size = _timed(server.process.pid, partial(_download, api, path, **query))
            return Figure(f"{name}, CPU s", seconds, peer=f"{size / 1e6:,.1f} MB")

        yield figure("A month of tracks as csv", "tracks", camera=1, **RANGE)
        yield figure("A minute of tracks as csv", "tracks", **day | {"end": day["start"] + 60})
        for form in (*FORMATS, "mot"):
            if form == "geojson":
                api.add("cameras/1/calibrations", size=[960, 540], mounting=MOUNTING)
            yield figure(f"A day of tracks as {form}", "tracks", format=form, size="960x540", fps=10, **day)
        for form in FORMATS:
            yield figure(f"{EVENTS:,} events as {form}", "events", format=form)
        for interval in ("hour", "minute"):
            yield figure(f"A month of counts by the {interval}", "counts", rule=2, interval=interval, **RECENT)
        yield Figure("Memory added by all of these, MB", _peak_megabytes(server) - before)


def _milliseconds(server: Command, method: str, path: str, repeats: int = 5, **request: object) -> float:
    def ask() -> None:
        server.api.request(method, path, **request).raise_for_status()

    return 1000 * min(_timed(server.process.pid, ask)[0] for _ in range(repeats))


def operating() -> Iterator[Figure]:
    with _serving() as server:
        area = {"name": "hall", "lines": [{"rule": 2, "inward": "left"}], "resets": ["04:00"], "capacity": 50}
        group = server.api.add("groups", name="site", cameras=[1, 2])["id"]
        number = server.api.add("areas", **area, start=RECENT["start"])["id"]
        history = f"areas/{number}/history"
        for name, method, path, request in [
            ("Add an area", "POST", "areas", {"json": area}),
            ("Add an area with a month behind it", "POST", "areas", {"json": area | {"start": RECENT["start"]}}),
            ("An area's count", "GET", f"areas/{number}", {}),
            ("Correct it", "POST", f"areas/{number}/corrections", {"json": {"count": 7}}),
            ("Its last day by the hour", "GET", history, {}),
            ("Its month by the hour", "GET", history, {"params": RECENT}),
            ("Its month by the minute", "GET", history, {"params": RECENT | {"interval": "minute"}}),
            ("Snooze a group", "POST", f"groups/{group}/snooze", {"json": {"seconds": 1}}),
            ("Close an alarm", "POST", "events/1/close", {"json": {"status": "real"}}),
            ("Find it among all", "GET", "events", {"params": {"status": "real", "camera": 2, "order": "newest"}}),
            ("The newest 100 open alarms", "GET", "events", {"params": {"status": "open", "order": "newest"}}),
        ]:
            yield Figure(f"{name}, CPU ms", _milliseconds(server, method, path, **request))


def _alarm_delays(api: Api, area: int) -> list[float]:
    """From a correction that changes an area's alarm until its event is stored, on the clock."""
    delays = []
    for turn in range(60):
        start = time.perf_counter()
        api.post(f"areas/{area}/corrections", json={"count": turn % 2}).raise_for_status()
        delays.append(time.perf_counter() - start)
    return delays


def interfering() -> Iterator[Figure]:
    with _serving() as server, Api(server.api.root) as downloader:
        area = server.api.add("areas", name="hall", lines=[{"rule": 2, "inward": "left"}], capacity=0)["id"]
        yield Figure(
            "An alarm with nothing else going on, median ms", 1000 * np.median(_alarm_delays(server.api, area))
        )
        for path in ("tracks", "events"):
            stop = threading.Event()

            def keep_downloading(path: str = path, stop: threading.Event = stop) -> None:
                while not stop.is_set():
                    _download(downloader, path, stop)

            thread = threading.Thread(target=keep_downloading)
            thread.start()
            delays = _alarm_delays(server.api, area)
            stop.set()
            thread.join()
            longest = f"longest {1000 * max(delays):.0f} ms"
            yield Figure(f"An alarm during an export of {path}, median ms", 1000 * np.median(delays), peer=longest)


def importing() -> Iterator[Figure]:
    """The job's CPU time, which the server is told when the job's process ends."""
    with _serving() as server:
        media = Path(_site().name, "data", "media")
        media.mkdir(exist_ok=True)

        def children_seconds() -> float:
            return sum(map(int, Path(f"/proc/{server.process.pid}/stat").read_text().split()[15:17])) / 100

        for seconds in (30, 300):
            write_clip(media / "street.mp4", (frame.to_bgr() for frame in street(1).frames(seconds)), fps=10)
            before, asked = children_seconds(), {"file": "street.mp4", "start": month.START - 100 * seconds}
            path = "jobs/{id}".format(**server.api.post("cameras/1/imports", json=asked).raise_for_status().json())
            result = until(lambda path=path: server.api.read(path)["result"], 600)
            yield Figure(
                f"Import {seconds} s of 640x360, CPU s", children_seconds() - before, peer=f"{result['tracks']} tracks"
            )


if __name__ == "__main__":
    run({"export": exporting, "operate": operating, "interfere": interfering, "import": importing})
