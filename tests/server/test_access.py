"""Walks every operation of the OpenAPI document, so that a new route is tested from the day it is added."""

import re
import time

import httpx
import pytest
from fastapi import APIRouter

from tests.people import signed_in, with_token
from tests.recordings import MIDNIGHT
from tests.servers import DOOR, EVERYWHERE, inside
from tests.sites import Gate
from tests.walks import through
from watchline.server import app
from watchline.server.access import Admin, Viewer
from watchline.store import jobs
from watchline.store.occurrence import Occurrence

pytestmark = pytest.mark.usefixtures("quick_passwords")

# Written apart from the routes, so that a wrong declaration shows. Whatever is not named here is an admin's.
ROLES = {
    "anyone": r"(GET|POST|DELETE) session",
    "display": r"GET display",
    "admin": r"GET cameras/{camera}/profiles/{profile}/file",
    "viewer": r"GET (cameras|rules|events|alarms|stream|live|tracks|areas|groups|counts|heatmap|models|jobs)(/.*)?"
    r"|POST (search|counts|dwell|flows|session/password)",
    "operator": r"\w+ (rules|areas|export|alarms)(/.*)?"
    r"|POST .*/(acknowledge|close|reopen|arm|disarm|snooze|confirm-view)",
}
RANKS = ["viewer", "operator", "admin"]


def operations(api):
    """By method and path, the role that each should need."""
    found = {}
    for path, described in api.read("openapi.json")["paths"].items():
        for method, operation in described.items() if path.startswith("/api/") else ():
            name = f"{method.upper()} {path.removeprefix('/api/v1/')}"
            found[name] = next((role for role, pattern in ROLES.items() if re.fullmatch(pattern, name)), "admin")
            assert operation["x-role"] == found[name], name
    assert len(found) > 80
    return found


def status(client, name, headers=None):
    """With ids that do not exist and an empty body, so that nothing changes."""
    method, path = re.sub(r"\{\w+\}", "999", name).split()
    with client.stream(method, path, json={}, headers=headers) as reply:
        return reply.status_code


def test_nothing_else_is_served_beside_the_api(shared_api):
    paths = shared_api.read("openapi.json")["paths"]
    assert {path for path in paths if not path.startswith("/api/v1/")} == {"/healthz", "/readyz"}


def test_every_operation_refuses_a_stranger(api):
    area = api.add("areas", name="hall", lines=[{"rule": Gate(api).rule}])["id"]
    key = api.add("displays", name="lobby", areas=[area])["key"]
    cookie = f"watchline_{api.base_url.port}"
    proofs = [{}, {"Cookie": f"{cookie}=wrong"}, {"Cookie": f"{cookie}={key}"}]
    proofs += [{"Authorization": value} for value in ("Bearer wrong", "Bearer", "Basic YTpi")]
    with httpx.Client(base_url=api.base_url) as stranger:
        for name, role in operations(api).items():
            if role != "anyone":
                assert [status(stranger, name, proof) for proof in proofs] == [401] * len(proofs), name
                with_key = status(stranger, name, {"Authorization": f"Bearer {key}"})
                assert with_key == (200 if role == "display" else 401), name
        assert stranger.head("cameras").status_code == 401
        assert stranger.get("cameras").headers["www-authenticate"] == "Bearer"


@pytest.mark.parametrize("role", ["viewer", "operator"])
@pytest.mark.parametrize("cameras", [None, [1]])
def test_every_operation_refuses_too_low_a_role_and_no_other(api, role, cameras):
    Gate(api)
    with with_token(api, role, cameras) as program, signed_in(api, "anna", role, cameras) as browser:
        for name, needed in operations(api).items():
            for caller in (program, browser) if needed in RANKS else ():
                answer = status(caller, name)
                assert (answer == 403) == (RANKS.index(role) < RANKS.index(needed)), (name, answer)
                assert answer != 401 and answer < 500, (name, answer)


def test_every_change_by_cookie_needs_the_header_that_no_other_site_can_send(api):
    with signed_in(api, role="admin") as browser:
        del browser.headers["X-Watchline"]
        for name in operations(api):
            if not name.startswith("GET"):
                assert status(browser, name) == 403, name
        assert browser.get("users").status_code == 200
        for site in ("same-site", "cross-site"):
            assert browser.get("users", headers={"Sec-Fetch-Site": site}).status_code == 401
        asking = {"Origin": "http://other.example", "Access-Control-Request-Method": "POST"}
        assert "access-control-allow-origin" not in browser.options("users", headers=asking).headers


def test_a_route_without_exactly_one_role_stops_the_start(api, monkeypatch):
    def forgetful(): ...
    def undecided(one: Viewer, other: Admin): ...

    for add in (APIRouter.add_api_route, APIRouter.add_api_websocket_route):
        for endpoint in (forgetful, undecided):
            inner, outer = APIRouter(), APIRouter()
            add(inner, "/new", endpoint)
            outer.include_router(inner)
            monkeypatch.setattr(app, "api", outer)
            with pytest.raises(TypeError, match=f"{endpoint.__name__} at /new must declare one role"):
                app.create_app(api.runtime)


RANGE = {"start": MIDNIGHT, "end": MIDNIGHT + 60}
ZONES = [
    {"name": "west", "points": [[0, 0], [0.5, 0], [0.5, 1], [0, 1]]},
    {"name": "east", "points": [[0.5, 0], [1, 0], [1, 1], [0.5, 1]]},
]
THEIRS = {"camera": 2, "rule": 2, "event": 2, "job": 2, "group": 2, "area": 2, "track": "2-2-1"}
"""The ids that the second camera's things will get."""


def of_all_and_of_theirs(sent, *choices):
    return [RANGE | sent | choice for choice in ({}, *choices)]


def posted(sent):
    return of_all_and_of_theirs(sent, {"camera": 2}, {"cameras": [1, 2]})


# For each operation whose path names nothing: requests whose answer rests on the second camera.
ASKED = {
    "GET cameras": [{}],
    "GET rules": [{}, {"camera": 2}, {"limit": 1}],
    "GET groups": [{}, {"limit": 1}],
    "GET areas": [{}, {"limit": 1}],
    "GET jobs": [{}, {"camera": 2}],
    "GET events": of_all_and_of_theirs({}, {"camera": 2}, {"rule_id": 2}, {"alarm": True}, {"status": "open"}),
    "GET alarms/summary": [{}],
    "GET tracks": of_all_and_of_theirs({}, {"camera": 2}),
    "GET counts": [RANGE | {"camera": 2}, RANGE | {"rule": [1, 2]}],
    "GET heatmap": [RANGE | {"camera": 2}],
    "POST search": posted({"rule": DOOR}),
    "POST counts": posted({"rule": DOOR}),
    "POST dwell": posted({"rule": EVERYWHERE}),
    "POST flows": posted({"zones": ZONES}),
    "GET export/events": of_all_and_of_theirs({}, {"camera": 2}, {"rule_id": 2}, {"format": "jsonl"}),
    "GET export/counts": [RANGE | {"camera": 2}, RANGE | {"rule": [1, 2]}],
    "GET export/tracks": of_all_and_of_theirs({}, {"camera": [1, 2]}),
    "GET export/gaps": of_all_and_of_theirs({}, {"camera": 2}),
    "POST export/search": posted({"rule": DOOR}),
    "POST alarms/acknowledge": [{"events": [2]}, {"up_to": 3}],
    "POST alarms/close": [{"events": [2], "status": "test"}],
    "POST rules": [DOOR | {"camera": 2}],
    "POST areas": [{"name": "both", "lines": [{"rule": 1}, {"rule": 2}]}],
}
NO_CAMERA = {"GET models", "GET models/{name}", "GET models/{name}/file", "POST session/password"}
STREAMS = {"GET stream", "GET live"}
"""They have no end, so test_oversight.py takes them."""
VALID = {"close": {"status": "test"}, "snooze": {"seconds": 60}, "corrections": {"count": 3}}


def furnish(api, name):
    gate = Gate(api, name)
    gate.see([through((0, 0.4, 0.5), (2, 0.6, 0.5))], MIDNIGHT, until=20)
    at_ms = round(MIDNIGHT * 1000)
    alarm = Occurrence("line", MIDNIGHT + 1, True, "normal", gate.rule, 1, 1, "person", {}, snapshot=at_ms, clip=at_ms)
    gate.report(events=[alarm])
    folder = api.runtime.folder
    folder.save_thumbnail(gate.camera, gate.epoch, 1, b"picture")
    for kind in ("jpg", "mp4"):
        path = folder.evidence.path(gate.camera, at_ms, kind)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(b"evidence")
    api.add("groups", name=name, cameras=sorted({1, gate.camera}))
    api.add("areas", name=name, lines=[{"rule": rule} for rule in sorted({1, gate.rule})])
    with api.runtime.database.write() as connection:
        jobs.add(connection, "import", gate.camera, time.time())
    return gate


def requests_for(name):
    method, path = name.split()
    if name in ASKED:
        return [(method, path, sent) for sent in ASKED[name]]
    assert set(re.findall(r"\{(\w+)\}", path)) & set(THEIRS), f"say in ASKED how {name} could show another camera"
    filled = re.sub(r"\{(\w+)\}", lambda match: str(THEIRS.get(match[1], 1)), path)
    sent = {"x": 0.5, "y": 0.9} if path.endswith("ground") else VALID.get(path.rsplit("/")[-1], {})
    return [(method, filled, sent)]


def answer(client, method, path, sent):
    reply = client.request(method, path, **{"params" if method == "GET" else "json": sent})
    # An area that no camera watches has a gap that ends now.
    text = re.sub(r'"gaps":.*?"gap_seconds":[\d.e-]+', "", reply.text) if path == "areas" else reply.text
    return reply.status_code, text, reply.headers.get("watchline-gap-seconds")


def test_no_operation_shows_or_changes_anything_of_another_camera(tmp_path):
    """Whether that camera exists makes no difference to any answer. To an admin, it makes one to each."""
    with inside(tmp_path) as api:
        furnish(api, "mine")
        api.post("events/1/close", json={"status": "real"})
        names = {name for name, role in operations(api).items() if role in ("viewer", "operator")} - NO_CAMERA - STREAMS
        requests = [request for name in sorted(names) for request in requests_for(name)]
        # An admin's changes do take effect, so they come after the questions, and removals last.
        requests.sort(key=lambda request: ["GET", "POST", "PATCH", "PUT", "DELETE"].index(request[0]))
        with with_token(api, "operator", [1]) as program, signed_in(api, "anna", "operator", [1]) as browser:
            without = [answer(program, *request) for request in requests]
            admin_without = [answer(api, *request) for request in requests]
            furnish(api, "theirs").cross(MIDNIGHT + 5, alarm=True)
            kept = ("rules/2", "events/2", "events/3", "groups/2")
            before = [api.read(path) for path in kept]
            for caller in (program, browser):
                for request, expected in zip(requests, without, strict=True):
                    assert answer(caller, *request) == expected, request
            assert [api.read(path) for path in kept] == before
        for request, unchanged in zip(requests, admin_without, strict=True):
            assert answer(api, *request) != unchanged, request


def test_a_limited_caller_has_their_own_camera(api):
    furnish(api, "mine")
    furnish(api, "theirs")
    with with_token(api, "operator", [1]) as operator:
        for listed in ("cameras", "rules", "events", "groups", "areas", "jobs"):
            assert [item["id"] for item in operator.items(listed)] == [1], listed
            assert operator.read(f"{listed}/1")["id"] == 1
        assert [track["id"] for track in operator.items("tracks")] == ["1-2-1"]
        for path in ("tracks/1-2-1/thumbnail", "events/1/snapshot", "events/1/clip"):
            assert operator.get(path).content in (b"picture", b"evidence")
        assert operator.post("search", json={"rule": DOOR}).json()["total"] == 1
        assert operator.post("groups/1/disarm").json()["state"] == "disarmed"
        assert operator.patch("rules/1", json={"name": "renamed"}).status_code == 200
        assert operator.patch("rules/1", json={"camera": 2}).json()["detail"] == "camera: there is no camera 2"
        assert "no rule 2" in operator.patch("areas/1", json={"lines": [{"rule": 2}]}).text
        for spelling in ("2.0", "+2", "%202", "02", "0_2"):
            assert api.get(f"cameras/{spelling}").status_code in (200, 422)
            assert operator.get(f"cameras/{spelling}").status_code == 404

        # Its history still holds what the other camera counted.
        api.patch("areas/2", json={"lines": [{"rule": 1}]})
        assert operator.get("areas/2/history").status_code == 404


def test_an_empty_list_of_cameras_is_none_and_not_all(api):
    furnish(api, "theirs")
    with with_token(api, "operator", []) as nobody:
        for listed in ("cameras", "rules", "events", "groups", "areas", "jobs", "tracks"):
            assert nobody.items(listed) == [], listed
        assert nobody.post("search", json={"rule": DOOR}).json()["total"] == 0
        assert nobody.get("export/events", params={"format": "jsonl"}).text == ""
        assert nobody.get("export/tracks").status_code == 422
        assert nobody.read("alarms/summary")["open"] == 0


def test_a_route_that_does_not_filter_is_closed_to_limited_callers(tmp_path, monkeypatch):
    def everything(caller: Viewer):
        return "of all cameras"

    router = APIRouter(prefix=app.api.prefix, dependencies=app.api.dependencies)
    router.add_api_route("/everything", everything)
    router.include_router(app.users.router)
    monkeypatch.setattr(app, "api", router)
    with inside(tmp_path) as api, with_token(api) as unlimited, with_token(api, cameras=[]) as limited:
        assert (unlimited.get("everything").status_code, limited.get("everything").status_code) == (200, 403)
