import json
import re
from pathlib import Path

import httpx
import pytest


def test_every_operation_describes_its_errors(shared_api):
    for path, operations in shared_api.read("openapi.json")["paths"].items():
        for operation in operations.values() if path.startswith("/api/") else ():
            assert list(operation["responses"]["4XX"]["content"]) == ["application/problem+json"]


@pytest.mark.parametrize("path", ["/", "/healthz", "/api/v1/docs", "/api/v1/cameras", "/api/v1/nothing"])
def test_every_reply_has_the_security_headers(shared_api, path):
    headers = shared_api.get(shared_api.root + path).headers
    assert "frame-ancestors 'none'" in headers["content-security-policy"]
    assert headers["x-content-type-options"] == "nosniff" and headers["cross-origin-resource-policy"] == "same-origin"
    assert headers["cache-control"] == ("no-cache" if path == "/" else "no-store")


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
        ("GET", "events?camera=1&camera=2", {}, 422, "camera: this request takes only one"),
        ("GET", "export/gaps?camera=1&camera=2", {}, 422, "no camera 1"),
        ("DELETE", "rules/1?dry_run=true", {}, 422, "dry_run: this request takes nothing"),
        ("POST", "cameras?chek=false", {"json": {"name": "gate", "url": "sim://empty"}}, 422, "takes check"),
        ("GET", "cameras/7/still?t=1700000000", {}, 404, "no camera 7"),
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


def test_a_client_in_python_can_compile_every_pattern(shared_api):
    patterns = set(re.findall(r'"pattern":(".*?(?<!\\)")', shared_api.get("openapi.json").text))
    assert len([re.compile(json.loads(pattern)) for pattern in patterns]) > 1


def test_a_fault_that_the_store_finds_names_its_field_too(shared_api):
    assert [error["field"] for error in shared_api.get("tracks?after=nonsense").json()["errors"]] == ["after"]


def test_the_pages_need_no_token_and_no_other_host(shared_api):
    assert httpx.get(shared_api.root).status_code == 200
    links = re.findall(r'(?:src|href)="([^"]+)"', httpx.get(f"{shared_api.root}/api/v1/docs").text)
    assert len(links) >= 2
    for link in links:
        assert link.startswith("/") and httpx.get(shared_api.root + link).status_code == 200


def test_a_server_that_watches_nothing_is_alive_but_not_ready(shared_api):
    assert httpx.get(f"{shared_api.root}/healthz").status_code == 200
    assert httpx.get(f"{shared_api.root}/readyz").status_code == 503
