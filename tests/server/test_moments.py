"""Every route reads a time in the same way."""

import pytest

from tests.recordings import MIDNIGHT
from tests.server.test_past import EASTWARDS, MOUNTED, record
from tests.servers import DOOR, inside

RANGED = ["events", "cameras/1/coverage", "tracks", "audit", "counts?rule=1", "export/gaps", "heatmap?camera=1"]


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    """One crossing, just after 02:00 on 1 June by the site's clocks."""
    with inside(tmp_path_factory.mktemp("data"), time_zone="Europe/Berlin") as api:
        record(api, [(MIDNIGHT, [EASTWARDS])], rule_made=0)
        yield api


def ask(api, path, query):
    return api.get(f"{path}{'&' if '?' in path else '?'}{query}")


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("start=2026-06-01T02:00&end=2026-06-01T02:01", 1),
        ("start=2026-06-01T00:00&end=2026-06-01T00:01", 0),
        ("start=2026-06-01T00:00&end=2026-06-01T00:01&time_zone=UTC", 1),
        ("start=2026-06-01T05:30:00+05:30&end=2026-06-01T05:31:00%2B05:30", 1),
        ("start=2026-06-01 02:00&end=2026-06-01 02:01", 1),
        (f"start={MIDNIGHT}&end={int(MIDNIGHT + 60) * 1000}", 1),
    ],
)
def test_lists_and_counts_agree_on_a_range(api, query, found):
    assert len(ask(api, "tracks", query).json()["items"]) == found
    assert len(ask(api, "events?type=Line&class=Person", query).json()["items"]) == found
    assert ask(api, "counts?rule=1", query).json()["total"] == found


@pytest.mark.parametrize("path", RANGED)
@pytest.mark.parametrize(
    ("query", "field"),
    [
        ("start=2026-06-02&end=2026-06-01", "end"),
        ("start=2026-06-01T00:00Z&end=2026-06-01T01:00", "end"),
        ("time_zone=Mars/Base", "time_zone"),
        ("start=20260601", "start"),
        ("start=0001-01-01T00:00%2B05:00", "start"),
    ],
)
def test_a_wrong_range_names_its_field(api, path, query, field):
    assert [error["field"] for error in ask(api, path, query).json()["errors"]] == [field]


def test_buckets_before_1970_are_refused_before_the_first_byte(api):
    reply = api.get("export/counts?rule=1&start=1970-01-01&end=1970-01-02")
    assert reply.status_code == 422 and "before 1970" in reply.json()["detail"]
    assert api.post("search", json={"rule": DOOR, "start": "1970-01-01"}).json()["total"] == 1


def test_a_calibration_holds_from_the_sites_time(api):
    assert api.add("cameras/1/calibrations", **MOUNTED, since="2026-06-01T02:00")["since"] == "2026-06-01T00:00:00.000Z"
