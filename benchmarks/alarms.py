"""The console's questions about alarms, and purging, over a million events of 16 cameras. One in ten is an alarm."""

import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np
from sqlalchemy import func, insert, select

from benchmarks.figures import Figure, cpu_seconds, run
from tests.destinations import delivering
from tests.people import with_token
from tests.servers import Receiver, until
from tests.sites import Gate
from watchline.store.schema import events
from watchline.store.times import iso

EVENTS, CAMERAS, MONTH_SECONDS = 1_000_000, 16, 30 * 86_400


@contextmanager
def _site(start: float) -> Iterator[list[Gate]]:
    with tempfile.TemporaryDirectory() as scratch, delivering(Path(scratch, "data")) as api:
        gates = [Gate(api) for _ in range(CAMERAS)]
        shared = {"type": "line", "priority": "normal", "epoch": 1, "rule_version": 1, "label": "person"}
        shared["details"] = {"direction": "left", "position": [0.25, 0.6], "colours": ["red", "blue"]}
        for first in range(0, EVENTS, 50_000):
            rows = [
                {"camera": number // 10 % CAMERAS + 1, "rule": number // 10 % CAMERAS + 1, "track": number}
                | {"time": start + number * MONTH_SECONDS / EVENTS}
                | ({"alarm": False, "status": None} if number % 10 else {"alarm": True, "status": "open"})
                for number in range(first, first + 50_000)
            ]
            with api.runtime.database.write(flush=False) as connection:
                connection.execute(insert(events).values(shared), rows)
        yield gates


def asking() -> Iterator[Figure]:
    start = time.time() - MONTH_SECONDS
    questions = {
        "the newest": {},
        "one camera's first day": {"camera": 3, "start": iso(start), "end": iso(start + 86_400)},
        "none matches": {"camera": 3, "rule_id": 3, "status": "real", "acknowledged": True, "start": iso(start)},
    }
    with _site(start) as gates, with_token(api := gates[0].api, cameras=[]) as limited:
        for name, query in questions.items():
            work = partial(api.read, "events", alarm=True, order="newest", **query)
            yield Figure(f"A page of alarms, {name}, CPU ms", 1000 * cpu_seconds(work))
        for name, caller in (("all untaken", api), ("none of them the caller's", limited)):
            yield Figure(f"The summary, {name}, CPU ms", 1000 * cpu_seconds(partial(caller.read, "alarms/summary")))
        everything = partial(api.post, "alarms/acknowledge", json={"up_to": EVENTS})
        yield Figure("Acknowledging 100,000, CPU s", cpu_seconds(everything, repeats=1))


def purging() -> Iterator[Figure]:
    """The delays are wall time, from an alarm's arrival at the recorder to its webhook."""
    arrived = threading.Event()
    with _site(time.time() - 500 * 86_400) as gates, Receiver(lambda _: arrived.set() or (204, {})) as receiver:
        api = gates[0].api
        api.add("webhooks", url=receiver.url)

        def delay() -> float:
            time.sleep(0.05)
            arrived.clear()
            began = time.perf_counter()
            gates[0].cross(time.time(), alarm=True)
            arrived.wait()
            return 1000 * (time.perf_counter() - began)

        quiet, busy = [delay() for _ in range(100)], []
        sweeper, began = threading.Thread(target=api.runtime.janitor.sweep), time.perf_counter()
        sweeper.start()
        while sweeper.is_alive():
            busy.append(delay())
        yield Figure("Purging a million events, with its pauses, s", time.perf_counter() - began)
        for share in (50, 99):
            peer = f"{np.percentile(quiet, share):.1f} with no purge"
            yield Figure(f"An alarm meanwhile, percentile {share}, ms", np.percentile(busy, share), peer=peer)
        with api.runtime.database.read() as connection:
            assert connection.scalar(select(func.count()).select_from(events)) == len(quiet) + len(busy)
        until(lambda: api.read("destinations/1")["pending"] == 0)


if __name__ == "__main__":
    run({"ask": asking, "purge": purging})
