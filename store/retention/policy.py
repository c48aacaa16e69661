"""How long each kind of record is kept, and up to when it has been deleted.

A horizon is committed before anything behind it goes, so a reader never takes a deleted time for a quiet one. An
import ages from the day it was stored, and so stays, like an island, until the horizon has passed that day.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import JSON, Column, Connection, Double, Integer, Table, insert, select, update

from watchline.store.schema import imports, metadata

DAY_SECONDS = 24 * 3600
LEAP_SECONDS = 3 * DAY_SECONDS
"""A clock that is further ahead than this is believed only once the server has run as long with it."""

Kept = Literal["tracks", "events", "counts"]
Days = Annotated[int, Field(ge=1, le=36_500)] | None

retention = Table(
    "retention",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("policy", JSON, nullable=False),
    Column("began", Double, nullable=False),
    Column("horizons", JSON, nullable=False),
    # The last reading of the clock that was believed, and for how long the server has run with a much later one.
    Column("believed", Double, nullable=False),
    Column("doubted_seconds", Double, nullable=False),
)


class Policy(BaseModel):
    """A period that is null keeps for ever."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, title="RetentionPolicy")

    media_days: Days = Field(default=30, description="Snapshots, clips and thumbnails.")
    tracks_days: Days = Field(default=90, description="What searches, heat maps and new rules look through.")
    events_days: Days = Field(default=365, description="With their deliveries.")
    counts_days: Days = Field(default=1100, description="Of saved rules, areas and crowds.")
    audit_days: Days = 365
    min_free_gb: float = Field(default=2, ge=0, le=1e6, description="With less, the oldest media go early.")

    def __str__(self) -> str:
        periods = {
            "pictures and clips": self.media_days,
            "tracks": self.tracks_days,
            "events": self.events_days,
            "counts": self.counts_days,
            "the audit log": self.audit_days,
        }
        return ", ".join(f"{what} for {f'{days} days' if days else 'ever'}" for what, days in periods.items())


@dataclass(frozen=True, slots=True)
class State:
    policy: Policy
    began: float
    """When a server first used this database. Older files belong to another."""
    horizons: Mapping[Kept, float]


_HORIZONS = select(retention.c.horizons)


def begin(connection: Connection, now: float) -> None:
    """The defaults are stored, so that a later release's own cannot shorten a period."""
    if connection.scalar(select(retention.c.id)) is None:
        first = {"policy": Policy().model_dump(), "began": now, "horizons": {}, "believed": now, "doubted_seconds": 0}
        connection.execute(insert(retention).values(id=1, **first))


def get(connection: Connection) -> State:
    row = connection.execute(select(retention)).one()
    return State(Policy.model_validate(row.policy), row.began, row.horizons)


def save(connection: Connection, policy: Policy) -> None:
    connection.execute(update(retention).values(policy=policy.model_dump()))


def move_horizon(connection: Connection, kept: Kept, time: float) -> None:
    connection.execute(update(retention).values(horizons={**get(connection).horizons, kept: time}))


def believed_time(connection: Connection, now: float, running_seconds: float) -> float:
    """The time to delete by. `running_seconds` have passed since the last call, by a clock that cannot be set."""
    believed, doubted = connection.execute(select(retention.c.believed, retention.c.doubted_seconds)).one()
    doubted += running_seconds
    if now <= believed + LEAP_SECONDS or doubted >= LEAP_SECONDS:
        believed, doubted = now, 0
    connection.execute(update(retention).values(believed=believed, doubted_seconds=doubted))
    return float(believed)


def advance(connection: Connection, now: float) -> State:
    """Bring the horizons up to date. A longer period brings nothing back, so it leaves its horizon where it is."""
    state = get(connection)
    periods: dict[Kept, int | None] = {
        "tracks": state.policy.tracks_days,
        "events": state.policy.events_days,
        "counts": state.policy.counts_days,
    }
    for kept, days in periods.items():
        # Whole days, at which the blocks of tracks end.
        due = (now // DAY_SECONDS - days) * DAY_SECONDS if days else 0
        # One that a wrong clock put into the future would go on deleting all that is recorded.
        move_horizon(connection, kept, max(due, min(state.horizons.get(kept, 0), now)))
    return get(connection)


def horizon(connection: Connection, kept: Kept) -> float:
    return float((connection.scalar(_HORIZONS) or {}).get(kept, 0))


def deleted(
    connection: Connection, kept: Kept, camera: int | None, start: float, end: float
) -> list[tuple[float, float]]:
    """The parts of that range that are gone, in order. Without a camera, those that are gone for all."""
    until = horizon(connection, kept)
    if start >= (end := min(end, until)) or not until:
        return []
    islands = select(imports.c.start, imports.c.end).where(
        imports.c.published >= until, imports.c.start < end, imports.c.end > start
    )
    if camera is not None:
        islands = islands.where(imports.c.camera == camera)
    found = []
    for first, last in [*connection.execute(islands.order_by(imports.c.start)), (end, end)]:
        if first > start:
            found.append((start, first))
        start = max(start, last)
    return found
