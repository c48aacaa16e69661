"""Each camera's profiles: a bounded history, with the verdicts that promoted them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from sqlalchemy import JSON, Column, Connection, Double, ForeignKey, LargeBinary, Table, Text, delete, insert, select

from watchline.store.paging import EVERYTHING, Window
from watchline.store.schema import Id, metadata
from watchline.vision.profile import Light, Profile

MOST_KEPT = 10
"""For each camera and origin, so that learning never pushes an uploaded profile out."""

Origin = Literal["learned", "uploaded", "moved", "remasked", "withdrawn"]

profiles = Table(
    "profiles",
    metadata,
    Column("id", Id, primary_key=True),
    Column("camera", Id, ForeignKey("cameras.id"), nullable=False, index=True),
    Column("created", Double, nullable=False),
    Column("origin", Text, nullable=False),
    # The profile that was in use before it, which may have been forgotten since.
    Column("replaced", Id),
    Column("light", Text),
    Column("verdicts", JSON, nullable=False),
    # What the content holds, so that listing need not open it.
    Column("summary", JSON, nullable=False),
    Column("content", LargeBinary, nullable=False),
    sqlite_autoincrement=True,
)


@dataclass(frozen=True, slots=True)
class SavedProfile:
    id: int
    camera: int
    created: float
    origin: Origin
    replaced: int | None
    light: Light | None
    verdicts: list[dict[str, Any]]
    summary: dict[str, Any]


_LISTED = select(*(profiles.c[name] for name in SavedProfile.__slots__))


def add(
    connection: Connection,
    camera: int,
    content: bytes,
    origin: Origin,
    replaced: int | None,
    now: float,
    light: Light | None = None,
    verdicts: Sequence[dict[str, Any]] = (),
) -> int:
    """Raises InputError if the content is no profile."""
    values: dict[str, Any] = {"camera": camera, "created": now, "origin": origin, "replaced": replaced, "light": light}
    values |= {"verdicts": list(verdicts), "summary": _summary(Profile.load(content)), "content": content}
    number: int = connection.execute(insert(profiles).returning(profiles.c.id), values).scalar_one()
    alike = select(profiles.c.id).where(profiles.c.camera == camera, profiles.c.origin == origin)
    old = alike.order_by(profiles.c.id.desc()).offset(MOST_KEPT)
    connection.execute(delete(profiles).where(profiles.c.id.in_(old), profiles.c.id != replaced))
    return number


def get(connection: Connection, camera: int, profile: int | None) -> SavedProfile | None:
    row = connection.execute(_LISTED.where(profiles.c.camera == camera, profiles.c.id == profile)).first()
    return None if row is None else SavedProfile(**row._asdict())


def find(connection: Connection, camera: int, window: Window = EVERYTHING) -> list[SavedProfile]:
    query = window.apply(_LISTED.where(profiles.c.camera == camera), profiles.c.id)
    return [SavedProfile(**row._asdict()) for row in connection.execute(query)]


def content(connection: Connection, profile: int | None) -> bytes | None:
    return connection.execute(select(profiles.c.content).where(profiles.c.id == profile)).scalar()


def load(connection: Connection, profile: int | None) -> Profile:
    """Without one, the empty profile."""
    saved = content(connection, profile)
    return Profile() if saved is None else Profile.load(saved)


def remove_all(connection: Connection, camera: int) -> None:
    connection.execute(delete(profiles).where(profiles.c.camera == camera))


def _summary(profile: Profile) -> dict[str, Any]:
    return {
        "adapted": {
            label: sorted(light for each, light in profile.models if each == label) for label, _ in profile.models
        },
        "taught": list(profile.taught),
        "perspectives": list(profile.perspectives),
        "counts_crowds": profile.density is not None,
    }
