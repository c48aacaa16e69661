import re
from pathlib import Path

import httpx
import pytest


def test_every_operation_under_the_api_needs_a_valid_token(api):
    paths = api.read("openapi.json")["paths"]
    operations = [(method, path) for path in paths if path.startswith("/api/") for method in paths[path]]
    assert len(operations) > 20
    assert {path for path in paths if not path.startswith("/api/")} == {"/healthz", "/readyz"}
    with httpx.Client(base_url=api.root) as stranger:
        for method, path in operations:
            for headers in ({}, {"Authorization": "Bearer wrong"}, {"Authorization": "Basic YTpi"}):
                reply = stranger.request(method, re.sub(r"\{\w+\}", "1", path), headers=headers, json={})
                assert reply.status_code == 401, (method, path)
                assert reply.headers["www-authenticate"].startswith("Bearer")
            assert list(paths[path][method]["responses"]["4XX"]["content"]) == ["application/problem+json"]


def test_the_manual_lists_every_operation_and_no_other(shared_api):
    def general(path):
        return re.sub(r"\{\w+\}", "{}", path.removeprefix("/api/v1/"))

    served = {
        (general(path), method.upper())
        for path, operations in shared_api.read("openapi.json")["paths"].items()
        for method in operations
    }
    manual = (Path(__file__).parents[2] / "docs" / "api.md").read_text()
    listed = {
        (general(path), method)
        for paths, methods in re.findall(r"^\| (`.+?`) \| ([A-Z, ]+) \|", manual, re.MULTILINE)
        for path in re.findall(r"`(.+?)`", paths)
        for method in methods.split(", ")
    }
    assert listed == served


JSON = {"Content-Type": "application/json"}


@pytest.mark.parametrize(
    ("method", "path", "sent", "status", "cause"),
    [
        ("GET", "nothing", {}, 404, "Not Found"),
        ("DELETE", "events", {}, 405, "Not Allowed"),
        ("GET", "cameras/7", {}, 404, "no camera 7"),
        ("GET", f"events/{2**70}", {}, 422, "event"),
        ("GET", "tracks/nonsense", {}, 404, "track"),
        ("GET", f"tracks/1-1-{2**70}", {}, 404, "track"),
        ("GET", "tracks/1-1-1/thumbnail", {}, 404, "track"),
        ("GET", "tracks?after=nonsense", {}, 422, "after"),
        ("GET", "events?limit=0", {}, 422, "limit"),
        ("GET", "events?camra=1", {}, 422, "camra"),
        ("GET", "events?start=yesterday", {}, 422, "start"),
        ("GET", "events?start=2026-02-01&end=2026-01-01", {}, 422, "end is before start"),
        ("GET", "stream", {"headers": {"Last-Event-ID": "x"}}, 422, "last-event-id"),
        ("POST", "cameras", {"content": '{"name": ', "headers": JSON}, 422, "not valid JSON"),
        ("POST", "cameras", {"content": '{"name": "\\ud800", "url": "x"}', "headers": JSON}, 422, "name"),
        ("POST", "cameras", {"content": " " * 2_000_000, "headers": JSON}, 413, "at most"),
        ("POST", "cameras", {"content": [b" " * 2_000_000], "headers": JSON}, 413, "Large"),
        ("POST", "cameras", {"data": {"name": "gate"}}, 415, "Content-Type"),
    ],
)
def test_a_mistake_gets_problem_details(shared_api, method, path, sent, status, cause):
    reply = shared_api.request(method, path, **sent)
    assert (reply.status_code, reply.headers["content-type"]) == (status, "application/problem+json")
    assert reply.json()["status"] == status and cause in reply.json()["detail"]


def test_the_pages_need_no_token_and_no_other_host(shared_api):
    assert "api/v1/docs" in httpx.get(shared_api.root).text
    links = re.findall(r'(?:src|href)="([^"]+)"', httpx.get(f"{shared_api.root}/api/v1/docs").text)
    assert len(links) >= 2
    for link in links:
        assert link.startswith("/") and httpx.get(shared_api.root + link).status_code == 200


def test_a_server_that_watches_nothing_is_alive_but_not_ready(shared_api):
    assert httpx.get(f"{shared_api.root}/healthz").status_code == 200
    assert httpx.get(f"{shared_api.root}/readyz").status_code == 503
