"""Long pieces of work, which run one at a time at low priority."""

from dataclasses import asdict, replace
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Query
from pydantic import BaseModel, ConfigDict, Field

from watchline.server.access import Admin, FilteringViewer, Running, Viewer
from watchline.server.fields import Id, Name, Page, Paging, PathId, Time
from watchline.server.problems import found
from watchline.server.runtime import Runtime
from watchline.store import jobs
from watchline.store.jobs import Job, State

router = APIRouter(prefix="/jobs", tags=["jobs"])


class JobView(BaseModel):
    model_config = ConfigDict(title="Job")

    id: int
    kind: str = Field(description="`learn` or `import`.")
    camera: int | None
    state: State
    step: str | None = Field(description="What it is doing now.")
    progress: float | None = Field(description="From 0 to 1, where that is known.")
    created: Time
    started: Time | None
    ended: Time | None
    result: dict[str, Any] | None
    error: str | None = Field(description="Why it failed.")


class JobQuery(Paging):
    kind: Name | None = None
    camera: Id | None = None
    state: State | None = None


def view(runtime: Runtime, job: Job) -> JobView:
    step, share = runtime.jobs.progress.get(job.id, (None, None)) if job.state == "running" else (None, None)
    return JobView(**asdict(job), step=step, progress=1 if job.state == "done" else share)


@router.get("")
def list_jobs(runtime: Running, caller: FilteringViewer, query: Annotated[JobQuery, Query()]) -> Page[JobView]:
    with runtime.database.read() as connection:
        listed = jobs.find(connection, replace(query.window, limit=None), query.kind, query.camera, query.state)
    return query.page([job for job in listed if caller.sees(job.camera)], lambda job: view(runtime, job))


@router.get("/{job}")
def get_job(runtime: Running, caller: Viewer, job: PathId) -> JobView:
    with runtime.database.read() as connection:
        return view(runtime, found(jobs.get(connection, job), f"job {job}"))


@router.delete("/{job}", status_code=204)
def cancel_job(runtime: Running, caller: Admin, job: PathId) -> None:
    """It stays in the list, as cancelled. 409 if it has ended already."""
    if not runtime.jobs.cancel(job):
        raise HTTPException(409, f"job {job} has ended already: it is {get_job(runtime, caller, job).state}")
