import threading
import time

import pytest
from sqlalchemy import func, select, update

from tests.clips import moving_square, write_clip
from tests.recordings import MIDNIGHT
from tests.servers import DOOR, inside, until
from tests.sites import Gate
from watchline.store import imports, schema
from watchline.store.tracks.tables import blocks
from watchline.workers import importing, jobs
from watchline.workers.simulation import Scene, Walker

SECONDS = 12
CROSSING = DOOR | {"classes": ["person"]}


@pytest.fixture(scope="module")
def media(tmp_path_factory):
    """One walker, who crosses the middle towards the right."""
    folder = tmp_path_factory.mktemp("media")
    scene = Scene([Walker([(0.25, 0.8), (0.75, 0.8)], start_seconds=2)])
    write_clip(folder / "walk.mp4", (frame.to_bgr() for frame in scene.frames(SECONDS)), fps=10)
    (folder / "notes.mp4").write_text("no video")
    return folder


@pytest.fixture
def api(tmp_path, media, monkeypatch):
    monkeypatch.setattr(jobs, "NICENESS", 0)
    with inside(tmp_path / "data", media_dir=media, time_zone="Europe/Berlin") as api:
        api.runtime.jobs.start()
        yield api
        api.runtime.jobs.stop()


def submit(api, start, **fields):
    return api.post("cameras/1/imports", json={"file": "walk.mp4", "start": start} | fields)


def ended(api, reply):
    assert reply.status_code == 202, reply.text
    return until(lambda: (job := api.get(api.root + reply.headers["location"]).json())["ended"] and job)


def traces(api):
    with api.runtime.database.read() as connection:
        rows = [connection.scalar(select(func.count()).select_from(table)) for table in (blocks, schema.imports)]
    return [*rows, len(list(api.runtime.folder.path.rglob("*.jpg")))]


def test_a_file_becomes_the_past_without_an_alarm(api):
    gate = Gate(api, rule=CROSSING)
    later = api.add("rules", camera=1, **CROSSING)["id"]
    with api.runtime.database.write() as connection:
        connection.execute(update(schema.rule_versions).filter_by(rule=gate.rule).values(created=0))
    start = int(time.time()) - 3600
    api.add("webhooks", url="http://127.0.0.1:9/never-called")
    api.add("areas", name="hall", lines=[{"rule": gate.rule}], start=start)
    gate.report(analysed=(start + SECONDS - 1, time.time()))

    job = ended(api, submit(api, start))
    assert (job["state"], job["progress"], job["result"]["events"]) == ("done", 1, 1), job
    [event] = api.items("events")
    assert (event["alarm"], event["silenced"], event["direction"]) == (False, "imported", "left")
    assert (
        api.get(api.root + event["thumbnail"]).status_code == 200 and not api.read(f"tracks/{event['track']}")["open"]
    )
    found = api.post("search", json={"camera": 1, "start": start, "rule": CROSSING}).json()
    assert [(hit["time"], hit["track"]) for hit in found["items"]] == [(event["time"], event["track"])]
    assert [api.read("counts", rule=rule)["total"] for rule in (gate.rule, later)] == [1, 1]
    assert api.read("areas/1")["count"] == 1
    assert api.read("export/gaps", camera=1, start=start, end=start + 60)["gaps"] == []

    assert api.items("webhooks/1/deliveries") == []
    with api.stream("GET", "stream?after=0") as reply:
        gate.cross(time.time())
        assert '"id":2,' in next(line for line in reply.iter_lines() if line.startswith("data"))


def test_consecutive_files_join_and_an_overlap_is_refused(api):
    Gate(api)
    first, again, second = (submit(api, start) for start in ("2026-06-01 02:00", MIDNIGHT + 3, MIDNIGHT + SECONDS))
    assert [ended(api, reply)["state"] for reply in (first, second)] == ["done", "done"]
    assert "overlaps" in (again.json()["detail"] if again.is_error else ended(api, again)["error"])
    for start in (MIDNIGHT - 5, MIDNIGHT + 20):
        reply = submit(api, start)
        assert reply.status_code == 409 and "2026-06-01T00:00:" in reply.json()["detail"]
    assert ended(api, submit(api, MIDNIGHT - 5, since=MIDNIGHT - 4, until=MIDNIGHT))["state"] == "done"
    gaps = api.read("export/gaps", camera=1, start=MIDNIGHT - 5, end=MIDNIGHT + 25)["gaps"]
    assert [(gap["start"][17:], gap["end"][17:]) for gap in gaps] == [("55.000Z", "56.000Z"), ("24.000Z", "25.000Z")]


def test_nothing_is_found_behind_a_mask(api):
    Gate(api, privacy_masks=[[[0.45, 0], [1, 0], [1, 1], [0.45, 1]]])
    assert ended(api, submit(api, MIDNIGHT))["result"]["tracks"] >= 1
    for track in api.items("tracks"):
        assert all(point["box"][0] < 0.46 for point in api.read(f"tracks/{track['id']}")["points"])
    assert api.read("counts", rule=1, start=MIDNIGHT, end=MIDNIGHT + 60)["total"] == 0


def test_rules_that_need_the_pictures_run_too(api, media):
    def pictures():
        for index in range(150):
            picture = moving_square(0, (320, 240))
            if index >= 50:
                picture[170:200, 200:230] = 10
            yield picture

    write_clip(media / "bag.mp4", pictures(), fps=5)
    api.add("rules", camera=Gate(api).camera, type="object_left", seconds=5)
    with api.runtime.database.write() as connection:
        connection.execute(update(schema.rule_versions).values(created=0))
    assert ended(api, submit(api, MIDNIGHT, file="bag.mp4"))["state"] == "done"
    assert [event["type"] for event in api.items("events")] == ["object_left"]


@pytest.mark.parametrize("mishap", ["overlap", "cancel", "kill"])
def test_an_import_that_fails_at_the_last_moment_leaves_nothing(api, monkeypatch, mishap):
    gate, stored, go_on = Gate(api), threading.Event(), threading.Event()
    answer = importing.Import._answer

    def pausing(self, block):
        reply = answer(self, block)
        if block is not None:
            stored.set()
            go_on.wait(60)
        return reply

    monkeypatch.setattr(importing.Import, "_answer", pausing)
    reply = submit(api, MIDNIGHT)
    assert stored.wait(60) and all(traces(api)) and api.items("tracks") == []
    assert api.read("jobs/1")["step"] == "storing"
    if mishap == "overlap":
        gate.report(analysed=(MIDNIGHT + 5, MIDNIGHT + 6))
    elif mishap == "cancel":
        api.delete("jobs/1")
    else:
        api.runtime.jobs._running[1].kill()
    go_on.set()
    assert ended(api, reply)["state"] == ("cancelled" if mishap == "cancel" else "failed")
    until(lambda: traces(api) == [0, 0, 0])
    assert api.items("tracks") == [] and api.read("export/gaps", start=MIDNIGHT, end=MIDNIGHT + 5)["gaps"]


def test_what_a_killed_server_left_goes_at_the_next_start(tmp_path):
    with inside(tmp_path) as api:
        Gate(api)
        with api.runtime.database.write() as connection:
            api.runtime.folder.save_thumbnail(1, imports.begin(connection, 1, "walk.mp4"), 7, b"picture")
        api.runtime.folder.save_thumbnail(1, 1, 7, b"live")
    with inside(tmp_path, running=True, workers=1) as api:
        assert traces(api) == [0, 0, 1]


def test_a_new_database_leaves_the_pictures_of_an_earlier_ones_import(api):
    Gate(api)
    api.runtime.folder.save_thumbnail(1, imports.FIRST_EPOCH + 1, 1, b"earlier")
    assert ended(api, submit(api, MIDNIGHT))["result"]["tracks"] == 1
    assert api.runtime.folder.thumbnail(1, imports.FIRST_EPOCH + 1, 1).read_bytes() == b"earlier"
    assert api.get(api.root + api.items("tracks")[0]["thumbnail"]).content.startswith(b"\xff\xd8")


def test_a_mistake_is_refused_at_once(api):
    Gate(api)
    for fields, status, cause in [
        ({"file": "../elsewhere.mp4"}, 422, "outside the media folder"),
        ({"file": "sim://street"}, 422, "only a file"),
        ({"file": "missing.mp4"}, 422, "no such file"),
        ({"file": "a" * 300}, 422, "that long"),
        ({"file": "notes.mp4"}, 422, "not a video"),
        ({"start": "2026-10-25T02:30"}, 422, "offset"),
        ({"start": "20260601"}, 422, "write a date as"),
        ({"start": "1970-01-01T00:00"}, 422, "before 1970"),
        ({"since": MIDNIGHT + 3600}, 422, "the file ends before"),
        ({"until": MIDNIGHT - 1}, 422, "until"),
        ({"start": time.time() + 3600}, 409, "future"),
    ]:
        reply = submit(api, **{"start": MIDNIGHT} | fields)
        assert reply.status_code == status and cause in reply.json()["detail"], reply.text
    assert api.post("cameras/9/imports", json={"file": "walk.mp4", "start": MIDNIGHT}).status_code == 404
    assert api.items("jobs") == []
