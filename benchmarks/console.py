"""How soon each page of the console is usable, with 16 cameras at work and a month of their past.

A page is loaded anew each time, and is usable once it shows its data and nothing is loading. Beside the clock's time
stands the CPU time of the browser and the server's main process, which says more on a busy machine.
"""

import os
import tempfile
import time
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from playwright.sync_api import Page

from benchmarks.figures import Figure, run
from tests.browser import chromium, console
from tests.servers import Command, inside, until
from watchline.server import simulated_past

CAMERAS = 16
DAYS = 30
LOADS = 3
GATE = {"name": "gate", "type": "line", "points": [[0.5, 0.42], [0.5, 1]], "sides": {"left": "in", "right": "out"}}
LAWN = {"name": "lawn", "type": "zone", "points": [[0, 0.61], [0.26, 0.55], [0.29, 0.69], [0, 0.77]]}

# Each page's address, and what it shows once it has its data.
PAGES = {
    "live wall": ("/live", f".tile:nth-child({CAMERAS}) img"),
    "alarms": ("/alarms", ".alarm"),
    "yesterday's alarms of one camera": ("/alarms?when=yesterday&camera=7", ".alarm"),
    "one alarm": ("/alarms/1", ".detail .trail"),
    "search of a day": ("/search", "main:has(.chart) .hit"),
    "search of a month": ("/search?when=month", "main:has(.chart) .hit"),
    "search of a month on all cameras": ("/search?when=month&camera=all", "main:has(.chart) .hit"),
    "crowd dashboard": ("/crowd", "main:has(.heat-scale) .trace"),
    "draw": ("/draw/1", ".stage img"),
    "cameras": ("/cameras", "td"),
    "settings": ("/settings/retention", ".facts"),
}
_USABLE = "(shown) => document.querySelector(shown) && !document.querySelector('.spinner') && performance.now()"


def _fill(folder: Path) -> None:
    with inside(folder) as api:
        numbers = [
            api.add("cameras", name=f"Camera {seed}", url=f"sim://street?seed={seed}")["id"]
            for seed in range(1, CAMERAS + 1)
        ]
        gates = [api.add("rules", **GATE, alarm=False, camera=number)["id"] for number in numbers]
        for number in numbers:
            api.add("rules", **LAWN, camera=number)
        simulated_past.fill(api.runtime, numbers, DAYS)
        start = datetime.fromtimestamp(time.time() - (DAYS - 1) * 86400, UTC).isoformat()
        for first in range(0, CAMERAS, 4):
            lines = [{"rule": gate} for gate in gates[first : first + 4]]
            api.add("areas", name=f"Hall {first}", lines=lines, capacity=300, resets=["04:00"], start=start)


def _cpu_seconds(pid: int, server: int) -> float:
    """Of a process and all below it, but for the server's workers."""
    process = Path(f"/proc/{pid}")
    try:
        ticks = sum(map(int, (process / "stat").read_text().rpartition(")")[2].split()[11:13]))
        children = [int(one) for listed in process.glob("task/*/children") for one in listed.read_text().split()]
    except OSError:
        return 0
    return ticks / os.sysconf("SC_CLK_TCK") + sum(_cpu_seconds(child, server) for child in children if pid != server)


def _load(page: Page, address: str, shown: str, server: int) -> tuple[float, float]:
    """Seconds of the clock and of CPU time."""
    page.goto("about:blank")
    before = _cpu_seconds(os.getpid(), server)
    page.goto(address, wait_until="commit")
    usable_ms = page.wait_for_function(_USABLE, arg=shown, polling=20).json_value()
    return usable_ms / 1000, _cpu_seconds(os.getpid(), server) - before


def pages() -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        _fill(folder / "data")
        with Command(folder / "log", "serve", "--data-dir", str(folder / "data")) as server:
            api = server.api
            until(lambda: all(camera["health"]["state"] == "online" for camera in api.items("cameras")))
            with chromium() as browser, console(browser, api.root) as page:
                for name, (path, shown) in PAGES.items():
                    loads = [_load(page, f"{api.root}/#{path}", shown, server.process.pid) for _ in range(LOADS)]
                    seconds, cpu = (sorted(values)[LOADS // 2] for values in zip(*loads, strict=True))
                    note = f"{cpu:.2f} s of CPU; the first load took {loads[0][0]:.2f} s"
                    yield Figure(f"{name}: seconds until usable", seconds, must=1, peer=note, lower_is_better=True)


if __name__ == "__main__":
    run({"pages": pages})
