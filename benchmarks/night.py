"""False alarms and missed intruders in simulated nights, and what an empty scene costs."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial

import cv2
import numpy as np

from benchmarks.background import PETS, frames_of, milliseconds_each, noisy_copies
from benchmarks.figures import Figure, run
from watchline.rules.engine import Engine
from watchline.rules.events import Event
from watchline.rules.schema import parse_rule
from watchline.vision.analyzer import Analyzer
from watchline.vision.frame import Frame
from watchline.vision.settings import AnalysisSettings
from watchline.workers.simulation import Scene, night
from watchline.workers.simulation.scene import Role

SEEDS = range(3001, 3007)
"""Four nights in infrared and two in colour. Nothing was tuned on seeds above 3000."""
HOUR_SECONDS = 3600
PROMPT_SECONDS = 2
IN_VIEW = 0.5
"""An intruder has come into view when this share of them shows."""
REACH = 0.5
"""An alarm is an intruder's if its position is this near to their box, as a share of the box's longer side."""
WHOLE_SCENE = {"type": "zone", "points": [[0, 0], [1, 0], [1, 1], [0, 1]]}


@dataclass(frozen=True)
class Alarm:
    event: Event
    given: float
    """The time of the frame that raised it, which is later than the event's own."""


@dataclass
class Outcome:
    false_alarms: list[Alarm] = field(default_factory=list)
    """With any second alarm for one intruder."""
    delays: dict[int, float] = field(default_factory=dict)
    """Seconds from coming into view to the alarm, by intruder. Infinite without one."""


def alarms_in(frames: Iterable[Frame]) -> list[Alarm]:
    """From a zone over the whole scene, with default settings."""
    analyzer, engine = Analyzer(AnalysisSettings()), Engine([parse_rule(WHOLE_SCENE)], keep_points=False)
    updates = (analyzer.process(frame) for frame in frames if analyzer.wants(frame.time))
    return [Alarm(event, update.time) for update in updates for event in engine.process(update)]


def judge(scene: Scene, seconds: float, alarms: Iterable[Alarm]) -> Outcome:
    people = (role for role in scene.roles(seconds) if role.actor.label == "person")
    arrivals = {role.id: time for role in people if (time := _arrival(scene, role)) <= seconds - PROMPT_SECONDS}
    outcome = Outcome(delays=dict.fromkeys(arrivals, math.inf))
    for alarm in alarms:
        intruder = _intruder_at(scene, alarm.event)
        if intruder is None or outcome.delays.get(intruder, math.inf) < math.inf:
            outcome.false_alarms.append(alarm)
        elif intruder in arrivals:
            outcome.delays[intruder] = alarm.given - arrivals[intruder]
    return outcome


def _arrival(scene: Scene, role: Role) -> float:
    index = math.ceil(role.journey.start_seconds * scene.fps)
    while index <= role.journey.end_seconds * scene.fps:
        if any(seen.id == role.id and seen.visibility >= IN_VIEW for seen in scene.truth(index).objects):
            return index / scene.fps
        index += 1
    return math.inf


def _intruder_at(scene: Scene, event: Event) -> int | None:
    position = np.multiply(event.details["position"], scene.view.size)
    # A track may begin on the shadow that runs ahead of someone who is still out of view.
    for later_seconds in (0, 0.2, 0.5):
        for seen in scene.truth(round((event.time + later_seconds) * scene.fps)).objects:
            corner, size = np.array(seen.box[:2]), np.array(seen.box[2:])
            if seen.label == "person" and (abs(position - corner - size / 2) <= size / 2 + REACH * size.max()).all():
                return seen.id
    return None


def nights() -> Iterator[Figure]:
    scenes = [night(seed) for seed in SEEDS]
    outcomes = [judge(scene, HOUR_SECONDS, alarms_in(scene.frames(HOUR_SECONDS))) for scene in scenes]
    false_alarms = float(np.mean([len(outcome.false_alarms) for outcome in outcomes]))
    each = ", ".join(str(len(outcome.false_alarms)) for outcome in outcomes)
    delays = np.array([delay for outcome in outcomes for delay in outcome.delays.values()])
    yield Figure("False alarms in a simulated night hour", false_alarms, 1, 0, f"by hour: {each}", lower_is_better=True)
    yield Figure(f"Share of {len(delays)} intruders alarmed within 2 s", np.mean(delays <= PROMPT_SECONDS), 0.95, 0.99)
    yield Figure("Median seconds from coming into view to the alarm", float(np.median(delays)), lower_is_better=True)


def idle() -> Iterator[Figure]:
    def cost(frames: Iterable[Frame]) -> float:
        analyzer = Analyzer(AnalysisSettings())
        return milliseconds_each(partial(analyzer.process, frame) for frame in frames)

    busy, empty = cost(frames_of(PETS)), cost(noisy_copies(next(frames_of(PETS)), 700))
    name = "Cost beyond decoding of an empty, noisy scene over PETS09-S2L1's"
    yield Figure(name, empty / busy, 0.4, 0.15, f"{empty:.3f} and {busy:.3f} ms a frame", lower_is_better=True)


def figures() -> Iterator[Figure]:
    cv2.setNumThreads(1)
    yield from idle()
    yield from nights()


if __name__ == "__main__":
    cv2.setNumThreads(1)
    run({"idle": idle, "nights": nights})
