import os
from pathlib import Path

import pytest

from tests import job_work
from tests.servers import inside, until
from watchline.store import jobs
from watchline.workers import jobs as runner


@pytest.fixture(autouse=True)
def importable(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(job_work.__file__).parents[1]), prepend=os.pathsep)
    monkeypatch.setattr(runner, "NICENESS", 1)


def test_jobs_take_turns_at_low_priority_and_say_how_they_ended(tmp_path):
    with inside(tmp_path, running=True) as api:
        submit, tidied = api.runtime.jobs.submit, []
        for work in (job_work.wait, job_work.wait, job_work.refuse, job_work.crash, job_work.break_down):
            submit("trial", None, work, finish=lambda *_: pytest.fail(), after=lambda: tidied.append(1))
        submit("sum", None, job_work.add_up, answer=lambda number: 10 * number)
        until(lambda: api.read("jobs/1")["step"] == "Waiting")
        assert api.read("jobs/1")["progress"] == 0.5 and len(api.items("jobs", state="queued")) == 5
        assert [api.delete(f"jobs/{job}").status_code for job in (2, 1, 1, 99)] == [204, 204, 409, 404]

        (done,) = until(lambda: api.items("jobs", kind="sum", state="done"))
        assert (done["result"]["sum"], done["result"]["niceness"]) == (30, min(os.nice(0) + 1, 19))
        assert [(job["state"], job["error"]) for job in api.items("jobs", kind="trial")] == [
            ("cancelled", None),
            ("cancelled", None),
            ("failed", "the file is empty"),
            ("failed", "its process ended with status 3"),
            ("failed", "it failed with ValueError: see the server's log"),
        ]
        assert len(tidied) == 5 and api.read("jobs/2")["started"] is None


def test_a_stop_does_not_wait_for_a_job_and_the_next_start_says_so(tmp_path):
    with inside(tmp_path, running=True) as api:
        api.runtime.jobs.submit("trial", None, job_work.wait)
        until(lambda: api.read("jobs/1")["step"])
    with inside(tmp_path, running=True) as api:
        assert api.read("jobs/1")["error"] == "the server stopped before it was done"


def test_only_ended_jobs_of_the_same_kind_are_forgotten(api, monkeypatch):
    monkeypatch.setattr(jobs, "MOST_KEPT", 3)
    with api.runtime.database.write() as connection:
        jobs.end(connection, jobs.add(connection, "import", None, 0).id, "done", 0)
        jobs.add(connection, "learn", None, 0)
        for _ in range(6):
            jobs.end(connection, jobs.add(connection, "learn", None, 0).id, "done", 0)
    assert [job["id"] for job in api.items("jobs")] == [1, 2, 6, 7, 8]


def test_new_masks_end_the_job_that_works_with_the_old(tmp_path):
    with inside(tmp_path, running=True) as api:
        api.add("cameras", name="yard", url="sim://empty", enabled=False)
        api.runtime.jobs.submit("import", 1, job_work.wait)
        until(lambda: api.read("jobs/1")["step"])
        api.patch("cameras/1", json={"privacy_masks": [[[0, 0], [1, 0], [1, 1]]]})
        assert "privacy masks" in api.read("jobs/1")["error"]
