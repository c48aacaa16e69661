"""Search, counts and calibration through HTTP."""

import time
from datetime import datetime

import numpy as np
import pytest

from tests.servers import EVERYWHERE, inside, until
from tests.walks import Walk, through, updates
from watchline.rules.engine import Engine
from watchline.rules.schema import parse_rule
from watchline.store import cameras, rules
from watchline.store.occurrence import Occurrence
from watchline.vision.settings import AnalysisSettings
from watchline.workers.messages import Findings, Report

DOOR = {"name": "door", "type": "line", "points": [[0.5, 0.2], [0.5, 0.9]], "sides": {"left": "in"}}
WEST = [[0.1, 0.4], [0.3, 0.4], [0.3, 0.6], [0.1, 0.6]]
EAST = [[0.7, 0.4], [0.9, 0.4], [0.9, 0.6], [0.7, 0.6]]
EASTWARDS = through((0, 0.05, 0.5), (9, 0.95, 0.5))
WESTWARDS = through((0, 0.95, 0.5), (18, 0.05, 0.5))
MOUNTED = {"size": [1920, 1080], "mounting": {"height_m": 5, "tilt_degrees": 45, "field_of_view_degrees": 90}}
NOON = datetime.fromisoformat("2026-06-01T12:00Z").timestamp()
DAY = {"start": "2026-06-01T00:00Z", "end": "2026-06-02T00:00Z"}


def record(api, scenes, rule_made=None, fps=10):
    """Plays each pair of start and walks to a new camera. With `rule_made`, DOOR is its rule 1 from that time."""
    with api.runtime.database.write() as connection:
        camera = cameras.add(connection, "hall", "sim://empty", 0, analysis=AnalysisSettings()).id
        if rule_made is not None:
            rules.add(connection, camera, parse_rule(DOOR), rule_made)
    epoch, engine, tracks, reports = api.runtime.recorder.take_over(camera), Engine([]), 0, []
    for sequence, (start, walks) in enumerate(scenes, 1):
        if rule_made is not None and start >= rule_made:
            engine.set_rules([parse_rule(DOOR)])
        raised = []
        for update in updates(walks, start=start, fps=fps):
            update.points["track"] += tracks
            update.ended[:] = [track + tracks for track in update.ended]
            raised += engine.process(update)
        tracks += len(walks)
        events = [Occurrence(e.type, e.time, False, e.priority, 1, 1, e.track, e.label, e.details) for e in raised]
        reports.append(Report(camera, epoch, sequence, Findings(engine.drain(), events, analysed=(start, start + 60))))
    api.runtime.recorder.record(reports, time.time())
    return camera


def ask(api, path, **question):
    reply = api.post(path, json=question)
    assert reply.status_code == 200, reply.text
    return reply.json()


def test_search_gives_the_total_pages_and_gaps(api):
    camera = record(api, [(NOON, [EASTWARDS, WESTWARDS])])
    first = ask(api, "search", camera=camera, rule=DOOR, limit=1, order="oldest", **DAY)
    assert first["items"] == [
        {
            "type": "line",
            "time": "2026-06-01T12:00:04.500Z",
            "camera": camera,
            "track": "1-1-1",
            "class": "person",
            "thumbnail": "/api/v1/tracks/1-1-1/thumbnail",
            "playback": None,
            "direction": "left",
            "direction_name": "in",
            "position": [0.5, 0.5],
            "colours": ["red", "blue"],
        }
    ]
    assert [(gap["start"][11:16], gap["end"][11:16]) for gap in first["gaps"]] == [
        ("00:00", "12:00"),
        ("12:01", "00:00"),
    ]
    assert (first["total"], first["gap_seconds"]) == (2, 86_340)
    second = ask(api, "search", rule=DOOR, limit=1, order="oldest", after=first["next"])
    assert ([hit["track"] for hit in second["items"]], second["next"]) == (["1-1-2"], None)
    assert api.read(f"tracks/{second['items'][0]['track']}")["class"] == "person"


@pytest.mark.parametrize(
    ("path", "question", "field"),
    [
        ("search", {"rule": DOOR | {"points": [[0.5, 0.5], [0.5, 0.5]]}}, "rule.points"),
        ("search", {"rule": {"type": "zone", "points": [[0, 0], [1, 1], [1, 0], [0, 1]]}}, "rule.points"),
        ("search", {"rule": DOOR | {"cooldown_seconds": "NaN"}}, "rule.cooldown_seconds"),
        ("search", {"rule": {"type": "object_left"}}, "rule.type"),
        ("search", {"rule": DOOR, "start": DAY["end"], "end": DAY["start"]}, "end"),
        ("search", {"rule": DOOR, "start": "2026-06-02", "end": DAY["start"]}, "end"),
        ("search", {"rule": DOOR, "start": "0001-01-01"}, "start"),
        ("search", {"rule": DOOR, "cameras": [99]}, "cameras"),
        ("search", {"rule": DOOR, "after": "1"}, "after"),
        ("counts", {"rule": DOOR, "time_zone": "Mars/Olympus"}, "time_zone"),
        ("counts", {"rule": DOOR, "start": "2020-01-01", "end": "2021-01-01", "interval": "minute"}, "interval"),
        ("dwell", {"rule": DOOR}, "rule.type"),
        ("flows", {"zones": [{"name": "a", "points": WEST}]}, "zones"),
    ],
)
def test_a_bad_question_names_its_field(shared_api, path, question, field):
    reply = shared_api.post(path, json=question)
    assert (reply.status_code, f"{field}: " in reply.json()["detail"]) == (422, True), reply.text


def test_a_class_that_was_not_tracked_is_refused(api):
    record(api, [(NOON, [EASTWARDS])])
    reply = api.post("search", json={"rule": DOOR | {"classes": ["ship"]}})
    assert (reply.status_code, "'ship' is not among" in reply.text) == (422, True)


@pytest.mark.parametrize(("day", "next_day", "hours"), [("03-29", "03-30", 23), ("10-25", "10-26", 25)])
def test_r6_a_day_on_which_the_clocks_change(api, day, next_day, hours):
    first = datetime.fromisoformat(f"2026-{day}T00:30Z").timestamp() - 5 * 3600
    crossing = [through((0, 0.3, 0.5), (2, 0.7, 0.5), fps=2)]
    record(api, [(first + hour * 3600, crossing) for hour in range(34)], rule_made=first + 12.4 * 3600, fps=2)
    question = {"start": f"2026-{day}", "end": f"2026-{next_day}", "time_zone": "Europe/Berlin"}
    for interval, expected in (("hour", [1] * hours), ("day", [hours])):
        saved = api.read("counts", rule=1, interval=interval, **question)
        new = ask(api, "counts", rule=DOOR, interval=interval, **question)
        assert saved["counts"] == new["counts"] == expected
        assert saved["total"] == new["total"] == ask(api, "search", rule=DOOR, **question)["total"] == hours


@pytest.mark.parametrize("rule_made", [0, NOON + 2000, NOON + 1e6])
def test_saved_and_new_counts_agree_for_any_range_and_interval(api, rule_made):
    car = Walk(WESTWARDS, labels={0: "vehicle"})
    record(api, [(NOON + 413 * step, [EASTWARDS, car]) for step in range(12)], rule_made)
    random = np.random.default_rng(0)
    for interval in ("minute", "hour", "day") * 3:
        start, end = NOON + random.uniform(-900, 2500), NOON + random.uniform(2500, 6000)
        question = {"start": start, "end": end, "interval": interval, "time_zone": "asia/kathmandu"}
        saved, new = api.read("counts", camera=1, **question), ask(api, "counts", rule=DOOR, **question)
        assert [series | {"rule_id": None} for series in saved["series"]] == new["series"]
    assert [(s["direction"], s["direction_name"], s["class"]) for s in saved["series"]] == [
        ("left", "in", "person"),
        ("right", None, "vehicle"),
    ]
    assert saved["starts"][0] == "2026-05-31T18:15:00.000Z"


def test_dwell_heat_map_and_flows(api):
    half_way = through((0, 0.05, 0.5), (4, 0.45, 0.5))
    camera = record(api, [(NOON, [EASTWARDS, EASTWARDS, Walk(WESTWARDS, labels={0: "vehicle"}), half_way])])

    dwell = ask(api, "dwell", rule={"type": "zone", "points": WEST}, **DAY)
    assert (dwell["total"], dwell["counts"][12], dwell["means_seconds"][11:13]) == (
        4,
        4,
        [None, pytest.approx(2.5, 0.01)],
    )
    assert (dwell["median_seconds"], dwell["longest_seconds"]) == (2, pytest.approx(4, 0.01))

    heat = np.array(api.read("heatmap", camera=camera, **DAY, **{"class": "vehicle"})["seconds"])
    assert heat.sum() == heat[32].sum() == pytest.approx(18.1)

    zones = [{"name": "west", "points": WEST}, {"name": "east", "points": EAST}]
    assert ask(api, "flows", zones=zones, **DAY)["flows"] == [
        {"origin": "west", "destination": "east", "count": 2},
        {"origin": "east", "destination": "west", "count": 1},
    ]
    assert len(ask(api, "flows", zones=zones, filters={"classes": ["vehicle"]}, **DAY)["flows"]) == 1


def test_a_calibration_opens_the_past_to_rules_in_metres(api):
    camera = record(api, [(NOON, [EASTWARDS, WESTWARDS])])
    fast = {"type": "speed", "min_speed_kmh": 4}
    assert api.post("search", json={"rule": fast}).status_code == 422
    assert api.post("rules", json=fast | {"camera": camera}).status_code == 422

    saved = api.add(f"cameras/{camera}/calibrations", **MOUNTED)
    assert api.items(f"cameras/{camera}/calibrations") == [saved]
    assert api.read(f"cameras/{camera}/ground", x=0.5, y=0.5) == {"ground_m": [0, 5], "map": None}
    [hit] = ask(api, "search", rule=fast)["items"]
    assert (hit["track"], hit["speed_kmh"], hit["ground_m"][1]) == ("1-1-1", pytest.approx(5.09, abs=0.05), 5)

    rule = api.add("rules", camera=camera, **fast)
    assert api.delete(f"cameras/{camera}/calibrations/{saved['id']}").status_code == 409
    api.delete(f"rules/{rule['id']}")
    assert api.delete(f"cameras/{camera}/calibrations/{saved['id']}").status_code == 204
    assert api.get(f"cameras/{camera}/ground?x=0.5&y=0.5").status_code == 404


def test_a_running_camera_and_a_search_of_its_past_agree(tmp_path):
    rule = EVERYWHERE | {"when": "any", "min_height_m": 0.01}
    with inside(tmp_path, running=True) as api:
        camera = api.add("cameras", name="street", url="sim://street", enabled=False)["id"]
        api.add(f"cameras/{camera}/calibrations", **MOUNTED)
        saved = api.add("rules", camera=camera, **rule)["id"]
        api.patch(f"cameras/{camera}", json={"enabled": True})
        until(lambda: len(api.items("events", type="zone")) >= 2)
    with inside(tmp_path) as api:
        live, hits = api.items("events", type="zone"), ask(api, "search", rule=rule)["items"]
        fields = ("time", "track", "direction", "class", "position", "ground_m")
        assert sorted([event[name] for name in fields] for event in live) == sorted(
            [hit[name] for name in fields] for hit in hits
        )
        assert api.read("counts", rule=saved, end=time.time() + 3600)["total"] == len(live) >= 2


def test_flows_need_zones_that_can_be_told_apart(api):
    reply = api.post("flows", json={"zones": [{"name": "door", "points": WEST}] * 2})
    assert [error["field"] for error in reply.json()["errors"]] == ["zones"]


def test_a_removed_camera_is_not_counted_as_zero(api):
    camera = record(api, [(NOON, [EASTWARDS])], rule_made=0)
    api.delete(f"cameras/{camera}")
    reply = api.get("counts", params={"camera": camera} | DAY)
    assert reply.status_code == 422 and "was removed" in reply.json()["detail"]
    assert ask(api, "counts", camera=camera, rule=DOOR, **DAY)["total"] == 1
