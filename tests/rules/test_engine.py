import pickle
import re
from dataclasses import replace
from datetime import datetime

import numpy as np
import pytest

from tests.walks import Walk, events, through, updates
from watchline.kernels.track_points import ENDS, GRID, boxes
from watchline.rules.engine import Engine
from watchline.rules.schema import Zone, parse_rule

ZONE = {"name": "yard", "type": "zone", "points": [[0.4, 0.4], [0.6, 0.4], [0.6, 0.6], [0.4, 0.6]]}
PARKED = through((0, 0.5, 0.5), (3, 0.5, 0.5))


def test_rules_change_while_it_runs_and_only_changed_ones_restart():
    engine = Engine({7: parse_rule(ZONE), 8: parse_rule(ZONE), 9: parse_rule(ZONE | {"when": "leave"})})
    found = []
    for update in updates([PARKED]):
        if update.time == 1:
            changed = parse_rule(ZONE | {"classes": ["person"]})
            engine.set_rules({7: parse_rule(ZONE | {"name": "renamed", "priority": "high"}), 8: changed})
        found += engine.process(update)
    assert [(event.key, event.time) for event in found] == [(7, 0), (8, 0), (8, 1)]


def test_rules_that_need_pixels_are_left_to_others():
    assert events({"type": "object_left"}, [PARKED]) == []


@pytest.mark.parametrize("overhead", [False, True])
def test_the_chunk_holds_the_boxes_and_the_ends(overhead):
    walk = Walk(through((0, -0.05, 0.3), (2, 1.05, 1.2)), confirmed_after=2)
    engine = Engine([], overhead=overhead)
    for update in updates([walk], start=1.8e9):
        engine.process(update)
    chunk = pickle.loads(pickle.dumps(engine.drain()))
    points, end = chunk.points[:-1], chunk.points[-1]
    assert np.abs(boxes(points) - walk.rows(1)["box"]).max() <= 1.5 / GRID
    assert (points["time"] - chunk.started).tolist() == list(range(0, 2001, 100))
    assert (points["known"] - points["time"])[:4].tolist() == [200, 100, 0, 0]
    assert (end["flags"], end["known"]) == (ENDS, chunk.known)
    assert len(engine.drain().points) == 0


def test_labels_keep_their_meaning_when_the_models_change():
    engine = Engine([parse_rule(ZONE | {"classes": ["ship"]})])
    found = []
    for update in updates([PARKED]):
        found += engine.process(update if update.time < 1 else replace(update, classes=("ship", "person")))
    chunk = engine.drain()
    assert [(event.label, event.time) for event in found] == [("ship", 1)]
    assert [chunk.classes[label] for label in chunk.points["label"][[0, -2]]] == ["person", "ship"]


@pytest.mark.parametrize(
    ("moment", "fires"),
    [
        ("2026-07-03T21:59:00+02:00", False),
        ("2026-07-03T22:00:00+02:00", True),  # a Friday
        ("2026-07-04T05:59:00+02:00", True),
        ("2026-07-04T06:00:00+02:00", False),
        ("2026-07-04T23:00:00+02:00", False),
        ("2026-01-02T21:30:00+01:00", False),  # winter time
        ("2026-01-02T22:30:00+01:00", True),
        ("2026-07-05T23:59:00+02:00", True),
        ("2026-07-06T03:00:00+02:00", True),  # Sunday night runs into the next week
    ],
)
def test_schedules_follow_the_sites_clock(moment, fires):
    rule = ZONE | {"schedule": [{"days": ["Friday", "sun"], "start": "22:00", "end": "6:00"}]}
    start = datetime.fromisoformat(moment).timestamp()
    assert len(events(rule, [PARKED], start=start, time_zone="Europe/Berlin")) == fires


def test_a_file_has_no_clock_so_schedules_do_not_apply():
    assert len(events(ZONE | {"schedule": [{"days": ["mon"]}]}, [PARKED])) == 1


def test_clients_can_check_a_name_by_the_schemas_pattern():
    pattern = Zone.model_json_schema()["properties"]["name"]["pattern"]
    assert re.match(pattern, "Tür 1") and not re.match(pattern, "a\x1bb")
