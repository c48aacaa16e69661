"""The demo's cameras, with their rules, areas and past."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any

import numpy as np
from sqlalchemy import Connection

from watchline.rules.schedule import time_zone
from watchline.rules.schema import parse_rule
from watchline.server import simulated_past
from watchline.server.runtime import Runtime
from watchline.store import arming, cameras, rules, simulated
from watchline.store.areas import capacity, past, records
from watchline.store.areas.definition import AreaLine, Definition
from watchline.store.cameras import Camera
from watchline.store.events import Event
from watchline.store.past import Scope
from watchline.store.tracks.blocks import DAY_MS

PAST_DAYS = 8

_COUNTING = {"type": "line", "alarm": False}
_GATE = _COUNTING | {
    "name": "gate",
    "points": [[0.5, 0.42], [0.5, 1]],
    "sides": {"left": "in", "right": "out"},
    "classes": ["person"],
}
_ROAD = _COUNTING | {"name": "road", "points": [[0.5, 0.22], [0.5, 0.41]], "classes": ["vehicle"]}
_LAWN = {
    "name": "lawn",
    "type": "zone",
    "points": [[0, 0.61], [0.26, 0.55], [0.29, 0.69], [0, 0.77]],
    "classes": ["person"],
    "cooldown_seconds": 60,
}
_WAITING = {
    "name": "waiting",
    "type": "loitering",
    "points": [[0.3, 0.47], [0.75, 0.45], [0.75, 0.9], [0.3, 0.9]],
    "classes": ["person"],
    "seconds": 14,
    "priority": "high",
}

# Only two rules raise alarms, which makes one or two a minute.
SIMULATED: dict[str, tuple[str, list[dict[str, Any]]]] = {
    "sim://street?seed=1": ("Simulated street", [_GATE, _LAWN, _ROAD]),
    "sim://street?seed=2": ("Simulated square", [_GATE, _WAITING]),
    "sim://street?seed=3": ("Simulated north gate", [_GATE]),
    "sim://street?seed=4": ("Simulated south gate", [_GATE, _ROAD]),
}
_RULES_FOR_ANY_VIEW: list[dict[str, Any]] = [
    {"name": "middle", "type": "line", "points": [[0.5, 0], [0.5, 1]]},
    {"name": "centre", "type": "zone", "points": [[0.3, 0.35], [0.7, 0.35], [0.7, 0.85], [0.3, 0.85]]},
]


def install(runtime: Runtime, given: Sequence[Camera], say: Callable[[str], None]) -> None:
    """Give example rules to the cameras that have none, and `say` each alarm."""
    lines = []
    with runtime.database.write() as connection:
        # A made-up past must never lie among real results.
        with_past = [camera.url for camera in given] == list(SIMULATED) and simulated.is_blank(connection, len(given))
        for camera in given:
            if not rules.find(connection, camera.id):
                name, examples = SIMULATED.get(camera.url, (camera.name, _RULES_FOR_ANY_VIEW))
                camera = replace(camera, name=name)
                cameras.save(connection, camera)
                for fields in examples:
                    rules.add(connection, camera.id, parse_rule(fields), time.time())
            else:
                with_past = False
            named = [
                f"{saved.definition.type} '{saved.definition.name}'" for saved in rules.find(connection, camera.id)
            ]
            lines.append(f"Camera {camera.id}, {camera.name}: {', '.join(named)}")
    if with_past:
        _add_past(runtime, [camera.id for camera in given])
        lines.append(f"Their last {PAST_DAYS} days are simulated too, for search and charts.")
    say("\n".join([*lines, "Alarms appear below as they happen. Ctrl-C stops the demo."]))

    # In a thread, because a paused terminal must not pause the recorder.
    printer = ThreadPoolExecutor(1)

    def on_event(event: Event) -> None:
        if event.what.alarm and event.rule_name:
            printer.submit(say, describe(event))

    runtime.listeners.append(on_event)


def _add_past(runtime: Runtime, numbers: list[int]) -> None:
    simulated_past.fill(runtime, numbers, PAST_DAYS)
    street, _, north, south = numbers
    with runtime.database.write() as connection:
        arming.add(connection, "Simulated site", numbers, time.time())
        _add_area(runtime, connection, "Simulated shop", [street], 60, 120)
        _add_area(runtime, connection, "Simulated hall", [north, south], 120, 300)
    simulated_past.meet_present(runtime, numbers)


def _add_area(runtime: Runtime, connection: Connection, name: str, gates: list[int], most: int, size_m2: int) -> None:
    lines = tuple(AreaLine(rule=rules.find(connection, camera)[0].id, inward="left") for camera in gates)
    definition = Definition(name=name, lines=lines, resets=("04:00",), capacity=most, size_m2=size_m2)
    zone, now = time_zone(runtime.settings.time_zone), round(time.time() * 1000)
    start = definition.reset_times(now - PAST_DAYS * DAY_MS, now, zone)[0]
    steps = list(past.searched_steps(Scope(connection, [], start, time_zone=zone), definition))
    capacity.add_past(connection, records.add(connection, definition, start, 0), np.concatenate(steps), now, zone)


def describe(event: Event) -> str:
    what = event.what
    parts = [f"{what.type} '{event.rule_name}'"]
    if what.track is not None:
        parts.append(f"{what.label} #{what.track}")
    if "direction" in what.details:
        parts.append(what.details.get("direction_name", what.details["direction"]))
    return f"{time.strftime('%T', time.localtime(what.time))}  ALARM  {event.camera_name}: {', '.join(parts)}"
