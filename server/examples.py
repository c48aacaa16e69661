"""The demo's cameras and rules."""

import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from watchline.rules.schema import parse_rule
from watchline.server.runtime import Runtime
from watchline.store import cameras, rules
from watchline.store.cameras import Camera
from watchline.store.events import Event

SIMULATED = {"sim://street?seed=1": "Simulated street", "sim://street?seed=2": "Simulated square"}

_STREET_RULES = [
    {"name": "gate", "type": "line", "points": [[0.5, 0.42], [0.5, 1]], "sides": {"left": "in", "right": "out"}},
    {"name": "yard", "type": "zone", "points": [[0, 0.45], [1, 0.45], [1, 1], [0, 1]], "classes": ["person"]},
    {"name": "road", "type": "line", "points": [[0.5, 0.2], [0.5, 0.36]], "alarm": False},
]
_RULES_FOR_ANY_VIEW = [
    {"name": "middle", "type": "line", "points": [[0.5, 0], [0.5, 1]]},
    {"name": "centre", "type": "zone", "points": [[0.3, 0.35], [0.7, 0.35], [0.7, 0.85], [0.3, 0.85]]},
]


def install(runtime: Runtime, given: Sequence[Camera], say: Callable[[str], None]) -> None:
    """Give example rules to the cameras that have none, and `say` each alarm."""
    lines = []
    with runtime.database.write() as connection:
        for camera in given:
            if not rules.find(connection, camera.id):
                camera = replace(camera, name=SIMULATED.get(camera.url, camera.name))
                cameras.save(connection, camera)
                for fields in _STREET_RULES if camera.url in SIMULATED else _RULES_FOR_ANY_VIEW:
                    rules.add(connection, camera.id, parse_rule(fields), time.time())
            named = [
                f"{saved.definition.type} '{saved.definition.name}'" for saved in rules.find(connection, camera.id)
            ]
            lines.append(f"Camera {camera.id}, {camera.name}: {', '.join(named)}")
    say("\n".join([*lines, "Alarms appear below as they happen. Ctrl-C stops the demo."]))

    # In a thread, because a paused terminal must not pause the recorder.
    printer = ThreadPoolExecutor(1)

    def on_event(event: Event) -> None:
        if event.what.alarm and event.rule_name:
            printer.submit(say, describe(event))

    runtime.listeners.append(on_event)


def describe(event: Event) -> str:
    what = event.what
    parts = [f"{what.type} '{event.rule_name}'"]
    if what.track is not None:
        parts.append(f"{what.label} #{what.track}")
    if "direction" in what.details:
        parts.append(what.details.get("direction_name", what.details["direction"]))
    return f"{time.strftime('%T', time.localtime(what.time))}  ALARM  {event.camera_name}: {', '.join(parts)}"
