"""The record of long pieces of work, such as learning a camera or importing a file."""

from dataclasses import dataclass
from typing import Any, Literal

from sqlalchemy import JSON, Column, Connection, Double, ForeignKey, Table, Text, delete, insert, select, update

from watchline.store.paging import Window
from watchline.store.schema import Id, metadata

MOST_KEPT = 1000
"""Of each kind. Older ones are forgotten once they have ended."""

State = Literal["queued", "running", "done", "failed", "cancelled"]

jobs = Table(
    "jobs",
    metadata,
    Column("id", Id, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("camera", Id, ForeignKey("cameras.id")),
    Column("state", Text, nullable=False),
    Column("created", Double, nullable=False),
    Column("started", Double),
    Column("ended", Double),
    Column("result", JSON),
    Column("error", Text),
    sqlite_autoincrement=True,
)


@dataclass(frozen=True, slots=True)
class Job:
    id: int
    kind: str
    camera: int | None
    state: State
    created: float
    started: float | None
    ended: float | None
    result: dict[str, Any] | None
    error: str | None


def add(connection: Connection, kind: str, camera: int | None, now: float) -> Job:
    oldest_kept = select(jobs.c.id).where(jobs.c.kind == kind).order_by(jobs.c.id.desc()).offset(MOST_KEPT - 1).limit(1)
    connection.execute(
        delete(jobs).where(jobs.c.kind == kind, jobs.c.ended.is_not(None), jobs.c.id <= oldest_kept.scalar_subquery())
    )
    statement = insert(jobs).values(kind=kind, camera=camera, state="queued", created=now)
    return Job(**connection.execute(statement.returning(jobs)).one()._asdict())


def get(connection: Connection, job: int) -> Job | None:
    row = connection.execute(select(jobs).where(jobs.c.id == job)).first()
    return None if row is None else Job(*row)


def find(
    connection: Connection, window: Window, kind: str | None, camera: int | None, state: State | None
) -> list[Job]:
    wanted = {"kind": kind, "camera": camera, "state": state}
    query = select(jobs).filter_by(**{name: value for name, value in wanted.items() if value is not None})
    return [Job(*row) for row in connection.execute(window.apply(query, jobs.c.id))]


def start(connection: Connection, job: int, now: float) -> bool:
    """Returns whether it was still waiting."""
    statement = update(jobs).where(jobs.c.id == job, jobs.c.state == "queued").values(state="running", started=now)
    return connection.execute(statement).rowcount == 1


def end(connection: Connection, job: int, state: State, now: float, error: str | None = None) -> bool:
    """Returns False for a job that had ended already."""
    statement = update(jobs).where(jobs.c.id == job, jobs.c.ended.is_(None))
    return connection.execute(statement.values(state=state, ended=now, error=error)).rowcount == 1


def set_result(connection: Connection, job: int, result: dict[str, Any] | None) -> None:
    connection.execute(update(jobs).where(jobs.c.id == job).values(result=result))


def abandon(connection: Connection, now: float) -> None:
    """Fail the jobs that a stopped server left behind."""
    statement = update(jobs).where(jobs.c.ended.is_(None))
    connection.execute(statement.values(state="failed", ended=now, error="the server stopped before it was done"))
