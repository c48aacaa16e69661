"""What one open live wall adds to the CPU time of a server with 16 cameras.

The cameras are H.264 files that loop in real time. The wall is opened and closed in turns, so that the machine's other
work weighs on both alike. The CPU time is that of the server and its workers, and not of the client.
"""

import os
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.figures import Figure, run
from tests.clips import write_clip
from tests.servers import EVERYWHERE, Api, Command, until
from watchline.workers.simulation import Scene, Walker, empty

CAMERAS = 16
CLIP_SECONDS = 10
TURNS = 3
WIDTH_PX = 480


def _cpu_seconds(pid: int) -> float:
    """With its children."""
    process = Path(f"/proc/{pid}")
    ticks = sum(map(int, (process / "stat").read_text().rpartition(")")[2].split()[11:13]))
    children = [int(child) for listed in process.glob("task/*/children") for child in listed.read_text().split()]
    return ticks / os.sysconf("SC_CLK_TCK") + sum(map(_cpu_seconds, children))


def _watch(api: Api) -> int:
    """For the length of a clip. Returns the number of pictures."""
    pictures, end = 0, time.monotonic() + CLIP_SECONDS
    with api.stream("GET", "live", params={"camera": list(range(1, CAMERAS + 1)), "width_px": WIDTH_PX}) as reply:
        for line in reply.raise_for_status().iter_lines():
            pictures += line.startswith("data:")
            if time.monotonic() > end:
                break
    return pictures


def wall(busy: int) -> Iterator[Figure]:
    """Someone is always in view of `busy` of the cameras."""
    pacing = Scene([Walker([(-0.02, 0.8), (0.9, 0.8), (0.1, 0.8)], start_seconds=0.5)])
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for name, scene in (("busy", pacing), ("quiet", empty())):
            write_clip(folder / f"{name}.mp4", (frame.to_bgr() for frame in scene.frames(CLIP_SECONDS)), fps=10)
        with Command(folder / "log", "serve", "--data-dir", str(folder / "data"), "--media-dir", scratch) as server:
            api, spent = server.api, partial(_cpu_seconds, server.process.pid)
            for number in range(CAMERAS):
                camera = api.add("cameras", name=str(number), url="busy.mp4" if number < busy else "quiet.mp4")["id"]
                api.patch(f"cameras/{camera}/learning", json={"frozen": True}).raise_for_status()
                api.add("rules", **EVERYWHERE, camera=camera, alarm=False)
            until(lambda: all(each["health"]["frames_analysed"] > 30 for each in api.items("cameras")))
            closed = opened = seconds = pictures = 0.0
            for _ in range(TURNS):
                before, began = spent(), time.monotonic()
                pictures += _watch(api)
                between, took = spent(), time.monotonic() - began
                time.sleep(took)
                opened, closed, seconds = opened + between - before, closed + spent() - between, seconds + took
            server.stop()
    case = f"{CAMERAS} cameras, {busy} busy"
    yield Figure(f"{case}: cores without a wall", closed / seconds)
    yield Figure(f"{case}: pictures a second", pictures / seconds)
    yield Figure(f"{case}: % of CPU that a wall adds", 100 * (opened / closed - 1), 25, 10, lower_is_better=True)


if __name__ == "__main__":
    run({"busy": partial(wall, CAMERAS), "mixed": partial(wall, 4), "one": partial(wall, 1), "quiet": partial(wall, 0)})
