"""Gives simulated cameras a past, so that search and charts have something to show."""

import threading
import time
from collections.abc import Sequence

from watchline.rules.schedule import time_zone
from watchline.server.routes.cameras import existing
from watchline.server.runtime import Runtime
from watchline.store import simulated
from watchline.workers.past import filling

_LONGEST_START_SECONDS = 60
_LOOK_SECONDS = 0.2


def fill(runtime: Runtime, camera_ids: int | Sequence[int], days: float, now: float | None = None) -> None:
    """It ends `now`, or when the first of the cameras was added. Add rules before, and areas afterwards."""
    numbers = [camera_ids] if isinstance(camera_ids, int) else camera_ids
    with runtime.database.read() as connection:
        chosen = [existing(connection, number) for number in numbers]
    end = min(camera.created for camera in chosen) if now is None else now
    zone = time_zone(runtime.settings.time_zone)
    filling.fill(runtime.database, runtime.folder, chosen, end - days * 86400, end, zone)


def meet_present(runtime: Runtime, camera_ids: Sequence[int]) -> None:
    """In the background. The seconds in which the cameras start would leave every count of today incomplete."""

    def wait(waiting: Sequence[int]) -> None:
        deadline = time.monotonic() + _LONGEST_START_SECONDS
        while waiting and time.monotonic() < deadline:
            time.sleep(_LOOK_SECONDS)
            if runtime.supervisor.running:
                with runtime.database.write(flush=False) as connection:
                    waiting = [one for one in waiting if not simulated.meet_present(connection, one, time.time())]

    threading.Thread(target=wait, args=(camera_ids,), name="simulated past", daemon=True).start()
