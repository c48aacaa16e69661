"""A list of cameras, the site file, and copying settings."""

import json
import socket
from pathlib import Path

import pytest
import yaml

from tests.clips import write_clip
from tests.rtsp import RtspServer
from tests.servers import DOOR, EVERYWHERE, inside
from watchline.server.site import plan
from watchline.store import cameras
from watchline.workers.sources.login import without_login

MASK = [[[0.0, 0.0], [0.5, 0.0], [0.5, 0.5]]]
CALIBRATION = {"size": [640, 360], "mounting": {"height_m": 5, "tilt_degrees": 30, "field_of_view_degrees": 60}}


@pytest.fixture
def host():
    """A camera that is down."""
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{unused.getsockname()[1]}"


def send(api, path, content, **query):
    reply = api.post(path, content=content if isinstance(content, str | bytes) else json.dumps(content), params=query)
    assert reply.status_code == 200, reply.text
    return reply.json()


def changed(outcome):
    assert outcome["ok"], outcome
    return [tuple(one.values()) for one in outcome["changes"] if one["action"] != "keep"]


def problems(outcome):
    assert not outcome["ok"] and not outcome["applied"]
    return {one["where"]: one["detail"] for one in outcome["problems"]}


def urls(api):
    with api.runtime.database.read() as connection:
        return [camera.url for camera in cameras.find(connection)]


def build_site(api, host):
    """With names that repeat, and some that YAML would take for something else."""
    for number, name in enumerate(["no", "no", "null", "=1+1: é"]):
        url = f"rtsp://admin:p@ss#{number}@{host}/{number}"
        api.add("cameras", name=name, url=url, main_url=f"http://{host}/main?token=hidden", privacy_masks=MASK)
    api.add("cameras/2/calibrations", **CALIBRATION)
    for camera, fields in [(1, DOOR), (2, DOOR), (2, DOOR | {"direction": "left"}), (3, DOOR)]:
        api.add("rules", **fields, camera=camera)
    api.add("rules", **EVERYWHERE, camera=2, schedule=[{"start": "22:00", "end": "06:00"}], min_speed_kmh=2)
    api.add("groups", name="12:30", cameras=[2, 4])
    lines = [{"rule": 3, "inward": "left"}, {"rule": 1, "inward": "right"}]
    api.add("areas", name="hall", lines=lines, resets=["04:00"], capacity=10)


@pytest.mark.parametrize(
    "text",
    [
        'name,url,username,password,group\ngate,{url}/1,admin,"p@ss,;",out\nyard,{url}/2,,,Out\n',
        "\ufeffsep=;\r\nOur cameras;;\r\n\r\nGroup;Camera Name; Stream URL;Notes;User name;Password\r\n"
        'out;gate; {url}/1 ;"a\nb";admin;"p@ss,;"\r\n;;;;;\r\nout;yard;{url}/2\r\n',
        "NAME\tURL\tUser\tPassword\tGroup\rgate\t{url}/1\tadmin\tp@ss,;\tout\ryard\t{url}/2\t\t\tout",
    ],
)
def test_a_list_is_read_however_it_was_saved_and_a_repeat_changes_nothing(api, host, text):
    text = text.format(url=f"rtsp://{host}")
    dry = send(api, "cameras/import", text, dry_run=True)
    assert changed(dry) == [
        ("add", "camera", "gate", None),
        ("add", "camera", "yard", None),
        ("add", "group", "out", None),
    ]
    assert not dry["applied"] and urls(api) == []
    assert send(api, "cameras/import", text) == dry | {"applied": True}
    assert urls(api) == [f"rtsp://admin:p%40ss%2C%3B@{host}/1", f"rtsp://{host}/2"]
    assert [group["cameras"] for group in api.items("groups")] == [[1, 2]]
    assert changed(send(api, "cameras/import", text)) == []
    assert changed(send(api, "cameras/import", f"name,url\nporch,rtsp://{host}/1")) == [
        ("change", "camera", "porch", "name (was gate)")
    ]
    assert "p%40ss" in urls(api)[0] and "p@ss" not in str(api.items("audit"))


def test_every_bad_row_is_told_and_nothing_is_added(api, tmp_path):
    clip = write_clip(tmp_path / "clip.mp4")
    with RtspServer(tmp_path, clip, "right") as camera:
        rows = ["a,sim://empty", "A,sim://street", "b,", "c,sim://night,u,p,q", f"d,{clip}", "e,sim://empty"]
        rows.append(f"f,{without_login(camera.url)},viewer,hunter2")
        found = problems(send(api, "cameras/import", "\n".join(["name,url,username,password", *rows])))
    causes = ["same name", "url is missing", "more cells", "outside the media folder", "same url", "password"]
    assert len(found) == 6 and all(cause in found[f"row {row}"] for row, cause in enumerate(causes, 3)), found
    assert urls(api) == [] and "hunter2" not in str(found)


@pytest.mark.parametrize(
    ("path", "content", "cause"),
    [
        ("cameras/import", "", "header"),
        ("cameras/import", "name,url\n", "from 1 to"),
        ("cameras/import", "name,url\n" + "a,b\n" * 1001, "from 1 to"),
        ("cameras/import", "name,url\nTür,sim://".encode("cp1252"), "UTF-8"),
        ("cameras/import", 'name,url\na,"sim://empty\nb,sim://street', "quotation"),
        ("site", "", "expected fields"),
        ("site", "cameras: [", "YAML"),
        ("site", "version: 2", "version"),
        ("site", "cameras: [{name: a, ulr: b}]", "ulr: there is no such field"),
        ("site", "cameras: [{name: a}]", "needs one"),
        ("site", "cameras: [{name: a, url: 'sim://', rules: [{type: lien}]}]", "no rule type"),
        ("site", "cameras: [{name: a, url: 'sim://', analysis: {classes: [dragon]}}]", "dragon"),
        ("site", "groups: [{name: g, cameras: [a]}]", "no camera named 'a'"),
    ],
)
def test_a_bad_file_gets_its_cause(shared_api, path, content, cause):
    assert cause in str(problems(send(shared_api, path, content)).values()) and urls(shared_api) == []


def test_a_misspelt_dry_run_is_refused(shared_api):
    assert shared_api.post("cameras/import?dryrun=true", content="name,url\na,sim://").status_code == 422


def test_an_exported_site_changes_nothing_and_keeps_its_passwords(api, host):
    build_site(api, host)
    api.delete("rules/1")
    api.delete("cameras/4")
    text, before = (
        api.get("site").text,
        (urls(api), api.items("rules"), api.items("groups"), api.read("areas/1")["lines"]),
    )
    assert not any(secret in text for secret in ("p@ss", "p%40ss", "hidden"))
    for content in (text, yaml.safe_load(text)):
        assert changed(send(api, "site", content, prune=True)) == []
    assert (urls(api), api.items("rules"), api.items("groups"), api.read("areas/1")["lines"]) == before


def test_a_site_moves_to_another_server_once_its_passwords_are_filled_in(api, host, tmp_path):
    build_site(api, host)
    text = api.get("site").text
    with inside(tmp_path / "other") as other:
        found = problems(send(other, "site", text))
        assert all("in place of ***" in detail for detail in found.values()), found
        assert send(other, "site", text.replace("***", "secret"))["applied"]
        assert other.get("site").text == text


def test_a_stored_password_follows_a_new_path_but_no_new_address(api, host):
    api.add("cameras", name="gate", url=f"rtsp://admin:secret@{host}/1")
    text = api.get("site").text
    assert "in place of ***" in problems(send(api, "site", text.replace("127.0.0.1", "localhost")))["camera gate"]
    assert changed(send(api, "site", text.replace(f"{host}/1", f"{host}/2"))) == [("change", "camera", "gate", "url")]
    assert urls(api) == [f"rtsp://admin:secret@{host}/2"]


def test_an_edited_site_changes_what_differs_and_removes_cameras_only_when_told(api, host):
    build_site(api, host)
    site = yaml.safe_load(api.get("site").text)
    site["cameras"][0]["rules"][0]["alarm"] = False
    del site["cameras"][1]["rules"][2], site["cameras"][2]
    site["areas"][0]["capacity"] = 20
    assert changed(send(api, "site", site)) == [
        ("change", "rule", "no: door", "alarm"),
        ("remove", "rule", "no: everywhere", None),
        ("change", "area", "hall", "capacity"),
    ]
    assert api.read("rules/1")["version"] == 2 and api.read("areas/1")["capacity"] == 20
    assert changed(send(api, "site", {"groups": []}, prune=True)) == [("remove", "group", "12:30", "not in the file")]
    assert ("remove", "camera", "null", "not in the file") in changed(send(api, "site", site, prune=True))
    assert len(urls(api)) == 3


def test_a_copy_is_all_or_nothing_and_enforces_new_masks(api, host, monkeypatch):
    enforced = []
    monkeypatch.setattr(plan, "enforce_masks", lambda runtime, camera: enforced.append(camera))
    build_site(api, host)
    api.patch("cameras/3", json={"privacy_masks": []})
    api.patch("cameras/2", json={"analysis": {"rate_fps": 3}})
    api.add("rules", **DOOR | {"name": "own"}, camera=3)
    before = api.get("site").text

    def copy(**more):
        what = ["analysis", "evidence", "rules", "privacy_masks", "ignore_areas"]
        return api.post("cameras/2/copy", json={"to": [2, 3], "what": what} | more).json()

    assert "needs a calibration" in problems(copy())["camera null, rule everywhere"]
    assert list(problems(copy(to=[3, 9], what=["analysis"]))) == ["camera 9"]
    assert changed(copy(what=["privacy_masks"], dry_run=True)) == [("change", "camera", "null", "privacy_masks")]
    assert api.get("site").text == before and enforced == []
    api.add("cameras/3/calibrations", **CALIBRATION)
    assert copy()["applied"] and enforced == [3] and changed(copy()) == []
    target = api.read("cameras/3")
    assert (target["privacy_masks"], target["analysis"]["rate_fps"]) == (MASK, 3)
    assert [rule["name"] for rule in api.items("rules", camera=3)] == ["door", "own", "door", "everywhere"]


def test_streams_that_differ_only_in_a_key_are_different_cameras(api, host):
    api.add("cameras", name="gate", url=f"http://{host}/live?key=1")
    added = send(api, "cameras/import", f"name,url\nyard,http://{host}/live?key=2")
    assert changed(added) == [("add", "camera", "yard", None)]


def test_the_manuals_site_file_applies(api):
    manual = (Path(__file__).parents[2] / "docs/cameras.md").read_text()
    outcome = send(api, "site", manual.split("```yaml")[1].split("```")[0])
    assert [kind for _, kind, *_ in changed(outcome)] == ["camera", "rule", "group", "area"]
    assert changed(send(api, "site", manual.split("```yaml")[1].split("```")[0])) == []
