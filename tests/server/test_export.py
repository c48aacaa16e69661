import csv
import io
import json
import re
import time
import xml.etree.ElementTree as xml

import numpy as np
import pytest

from tests.recordings import MIDNIGHT
from tests.servers import inside
from tests.sites import Gate
from tests.walks import Walk, through
from watchline.server.export import sources, spreadsheet
from watchline.store.occurrence import Occurrence

NAME = '=1+1;@x<img src="x">&ü'
RANGE = {"start": MIDNIGHT, "end": MIDNIGHT + 60}
GAP = {"type": "gap", "camera": 1, "start": "2026-06-01T00:00:20.000Z", "end": "2026-06-01T00:00:30.000Z"}
MOUNTING = {"height_m": 10, "tilt_degrees": 40, "field_of_view_degrees": 60, "heading_degrees": 0, "map": [52.5, 13.4]}
TT, WSNT = "{http://www.onvif.org/ver10/schema}", "{http://docs.oasis-open.org/wsn/b-2}"
MPEG7 = {"": "urn:mpeg:mpeg7:schema:2004"}


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    """Two runs of one camera in a minute, with a gap between them; and a camera that never saw anything."""
    with inside(tmp_path_factory.mktemp("data"), time_zone="Europe/Berlin") as api:
        gate = Gate(api, NAME, {"name": NAME})
        Gate(api, "idle")
        api.add("cameras/1/calibrations", size=[1000, 500], mounting=MOUNTING)
        car = Walk(through((1, 0.7, 0.9), (2, 0.6, 0.9)), size=(0.25, 0.125), labels={-np.inf: "vehicle"})
        gate.see([through((0, 0.4, 0.5), (2, 0.6, 0.5)), car], MIDNIGHT, until=20)
        gate.see([through((1, 0.6, 0.5), (3, 0.4, 0.5)), [(2, 0.1, 0.6)]], MIDNIGHT + 30, until=30)
        gate.cross(MIDNIGHT + 32, MIDNIGHT + 1, MIDNIGHT + 1, MIDNIGHT + 60, alarm=True, map=[52.5001, 13.4])
        gate.report(events=[Occurrence("offline", MIDNIGHT + 20, alarm=True, details={"reason": "bad \x01 byte"})])
        api.post("events/1/close", json={"status": "real", "note": "-2\n+3"})
        yield api


def export(api, what, form, **query):
    reply = api.get(f"export/{what}", params={"format": form, "camera": 1} | RANGE | query)
    assert reply.status_code == 200, reply.text
    assert reply.headers["content-disposition"].startswith("attachment")
    return reply


def table(reply):
    rows = list(csv.DictReader(io.StringIO(reply.content.decode("utf-8-sig"), newline="")))
    assert all(None not in row and None not in row.values() for row in rows)
    return rows


def lines(reply):
    return [json.loads(line) for line in reply.content.splitlines()]


def test_events_come_in_order_of_time_as_the_api_shows_them(api, monkeypatch):
    monkeypatch.setattr(sources, "EVENTS_AT_ONCE", 1)
    reply = export(api, "events", "jsonl")
    assert lines(reply) == [GAP, *(api.read(f"events/{number}") for number in (2, 3, 5, 1))]
    assert reply.headers["watchline-gap-seconds"] == "10.000"
    assert [line.get("id") for line in lines(export(api, "events", "JSONL", status="real"))] == [None, 1]
    assert len(lines(export(api, "events", "jsonl", alarm=True, type="line", rule_id=1))) == 4


def test_events_in_a_spreadsheet(api):
    gap, first, *_, last = table(export(api, "events", "csv"))
    assert (gap["type"], gap["time"], gap["end"], gap["camera"]) == ("gap", GAP["start"], GAP["end"], "1")
    assert (first["local_time"], first["direction"], first["track"]) == ("2026-06-01 02:00:01", "left", "4")
    assert first["rule"] == first["camera_name"] == "'=1+1;'@x<img src=\"x\">&ü"
    assert (last["status"], last["note"], json.loads(last["details"])) == ("real", "'-2\n'+3", {"map": [52.5001, 13.4]})


@pytest.mark.parametrize("text", ["=A1", "+A1", "-A1", "@A1", " =A1", "\t=A1", "\r=A1", 'a;"=A1', "a;=A1", "\uff1dA1"])
@pytest.mark.parametrize("separator", ",;\t")
def test_no_cell_begins_a_formula_whatever_the_separator(text, separator):
    rows = csv.reader(io.StringIO(f"1,{spreadsheet.text(text)},2", newline=""), delimiter=separator)
    assert not any(re.match(r"\s*[-=+@\uff1d]", cell) for row in rows for cell in row)


def test_tracks_as_lines_and_as_a_table_hold_the_points_of_the_api(api):
    gap, *tracks = lines(export(api, "tracks", "jsonl"))
    assert gap == GAP and len(tracks) == 4
    for track in tracks:
        shown = api.read(f"tracks/{track['id']}")
        assert track == {"type": "track"} | {name: shown[name] for name in track if name != "type"}
    gap, *rows = table(export(api, "tracks", "csv"))
    points = [(track["id"], point) for track in tracks for point in track["points"]]
    assert gap["end"] == GAP["end"] and len(rows) == len(points) == 54
    for row, (track, point) in zip(rows, points, strict=True):
        assert ("{camera}-{epoch}-{track}".format(**row), row["time"]) == (track, point["time"])
        assert [float(row[name]) for name in ("left", "top", "width", "height")] == point["box"]
    assert float(rows[10]["ground_y_m"]) == pytest.approx(10 / np.tan(np.radians(40)), abs=0.01)
    assert {row["class"] for row in table(export(api, "tracks", "csv", **{"class": "vehicle"}))} == {"", "vehicle"}


def test_geojson_has_longitude_first(api):
    tracks = export(api, "tracks", "geojson").json()
    assert tracks["gaps"] == [GAP]
    assert [feature["geometry"]["type"] for feature in tracks["features"]] == ["LineString"] * 3 + ["Point"]
    assert tracks["features"][0]["geometry"]["coordinates"][10] == pytest.approx([13.4, 52.500107], abs=1e-6)
    assert tracks["features"][1]["properties"]["class"] == "vehicle"
    events = export(api, "events", "geojson").json()["features"]
    assert events[0]["geometry"] == {"type": "Point", "coordinates": [13.4, 52.5001]} and events[2]["geometry"] is None


def test_mot_has_every_frame_and_no_id_twice(api):
    rows = np.loadtxt(io.BytesIO(export(api, "tracks", "mot", size="1000x500", fps=20).content), delimiter=",")
    assert rows[:, :2].tolist() == sorted(rows[:, :2].tolist())
    spans = {int(track): rows[rows[:, 1] == track, 0].tolist() for track in set(rows[:, 1])}
    assert spans == {1: [*range(1, 42)], 2: [*range(21, 42)], 3: [*range(621, 662)], 4: [641]}
    np.testing.assert_allclose(rows[1], [2, 1, 385, 190, 40, 60, 0.9], atol=0.5)
    assert api.read("export/gaps", camera=1, **RANGE)["gaps"] == [{k: GAP[k] for k in ("camera", "start", "end")}]


def test_onvif_tracks_have_y_up_and_end_with_a_delete(api):
    root = xml.fromstring(export(api, "tracks", "onvif").content)
    frames = root.findall(f"{TT}VideoAnalytics/{TT}Frame")
    times = [frame.get("UtcTime") for frame in frames]
    assert times == sorted(set(times))
    person, car = frames[10]
    box = {name: float(value) for name, value in car.find(f"{TT}Appearance/{TT}Shape/{TT}BoundingBox").items()}
    assert box == pytest.approx({"left": 0.15, "right": 0.65, "top": -0.55, "bottom": -0.8}, abs=0.001)
    assert [thing.findtext(f"{TT}Appearance/{TT}Class/{TT}Type") for thing in (person, car)] == ["Human", "Vehicle"]
    assert [gone.get("ObjectId") for gone in root.iterfind(f".//{TT}ObjectTree/{TT}Delete")] == ["1", "2", "2", "1"]
    assert root.findtext(f".//{WSNT}Topic") == "wl:Gap"


def test_onvif_events_have_their_topics(api):
    messages = list(xml.fromstring(export(api, "events", "onvif").content).iter(f"{WSNT}NotificationMessage"))
    line, lost = "tns1:RuleEngine/LineDetector/Crossed", "tns1:VideoSource/SignalLoss"
    assert [message.findtext(f"{WSNT}Topic") for message in messages] == ["wl:Gap", line, line, lost, line]
    items = {item.get("Name"): item.get("Value") for item in messages[-1].iter(f"{TT}SimpleItem")}
    assert (items["Rule"], items["ObjectId"], items["note"]) == (NAME, "4", "-2\n+3")


def test_mpeg7_has_moving_regions_and_segments(api):
    root = xml.fromstring(export(api, "tracks", "mpeg7", size="1000x500").content)
    video = root.find("Description/MultimediaContent/Video", MPEG7)
    assert video.findtext("TextAnnotation[@type='camera_name']/FreeTextAnnotation", None, MPEG7) == NAME
    gap = [part.text for part in video.find("TemporalDecomposition/VideoSegment/MediaTime", MPEG7)]
    assert gap == ["2026-06-01T00:00:20:000F1000", "PT10S0N1000F"]
    regions = video.findall("SpatioTemporalDecomposition/MovingRegion/SpatioTemporalLocator", MPEG7)
    assert [len(region) for region in regions] == [21, 11, 21, 1]
    assert regions[0].findtext("ParameterTrajectory/InitialRegion/Box", None, MPEG7) == "380 190 420 250"
    segments = xml.fromstring(export(api, "events", "mpeg7").content).findall(".//VideoSegment", MPEG7)
    assert len(segments) == 5 and segments[1].findtext("TextAnnotation[@type='rule']/*", None, MPEG7) == NAME


def test_counts_agree_with_the_api_and_are_empty_where_nobody_looked(api):
    query = {"interval": "minute", "end": MIDNIGHT + 120}
    rows = table(export(api, "counts", "csv", **query))
    cells = [(row["local_start"][11:], row["direction_name"], row["count"], row["gap_seconds"]) for row in rows]
    assert cells == [
        ("02:00:00", "In", "1", "10.000"),
        ("02:00:00", "out", "1", "10.000"),
        ("02:01:00", "In", "", "60.000"),
        ("02:01:00", "out", "", "60.000"),
    ]
    objects = lines(export(api, "counts", "jsonl", **query))
    assert [one["count"] for one in objects] == [1, 1, None, None] and objects[0]["rule"] == NAME
    assert api.read("counts", camera=1, **RANGE | query)["total"] == 2


@pytest.mark.parametrize(("what", "query"), [("events", {}), ("tracks", {"size": "9x9"})])
def test_an_export_of_nothing_is_a_sound_file(api, what, query):
    def nothing(form):
        return export(api, what, form, start=MIDNIGHT + 10, end=MIDNIGHT + 11, **query)

    assert table(nothing("csv")) == lines(nothing("jsonl")) == nothing("geojson").json()["features"] == []
    assert [len(part) for part in xml.fromstring(nothing("onvif").content)] == [0]
    assert not any("Decomposition" in part.tag for part in xml.fromstring(nothing("mpeg7").content).iter())


def test_counts_end_now(api):
    later = time.time() + 86_400
    assert lines(export(api, "counts", "jsonl", start=later, end=later + 7200)) == []


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("tracks?format=pdf", "format"),
        ("tracks?format=geojson", "camera 2 has none"),
        ("tracks?format=mot&start=2026-06-01", "one camera"),
        ("tracks?format=mot&camera=1", "start"),
        ("tracks?format=mpeg7&camera=1", "size"),
        ("tracks?class=boat", "boat"),
        ("tracks?camera=9", "no camera 9"),
        ("events?rule_id=9", "no rule 9"),
        ("events?start=2026-06-02&end=2026-06-01", "reversed"),
        ("counts?format=mot&camera=1", "format"),
        ("counts", "rule or camera"),
    ],
)
def test_a_mistake_is_refused_before_the_download(api, path, cause):
    reply = api.get(f"export/{path}")
    assert reply.status_code == 422 and cause in reply.json()["detail"]


def test_a_search_exports_all_its_hits_in_order_of_time(api, monkeypatch):
    monkeypatch.setattr("watchline.store.search._HITS_AT_ONCE", 1)
    question = {"rule": {"type": "line", "name": "any", "points": [[0.5, 0], [0.5, 1]]}, "camera": 1} | RANGE
    hits = api.post("search", json=question | {"order": "oldest"}).json()["items"]
    reply = api.post("export/search", json=question)
    gap, *rows = csv.DictReader(io.StringIO(reply.content.decode("utf-8-sig"), newline=""))
    assert (gap["type"], gap["time"]) == ("gap", GAP["start"]) and len(rows) == 2
    for row, hit in zip(rows, hits, strict=True):
        assert "{camera}-{epoch}-{track}".format(**row) == hit["track"] and row["colours"] == "red blue"
        assert (row["time"], row["direction"], row["class"]) == (hit["time"], hit["direction"], hit["class"])
        assert row["camera_name"].startswith("'=")

    monkeypatch.setattr("watchline.server.routes.export.MOST_HITS", 1)
    assert "more than 1 hits" in api.post("export/search", json=question).json()["detail"]
