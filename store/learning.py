"""Where each camera stands in learning its scene: the profile in use, its rounds, and whether it was moved."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np
from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    Connection,
    Double,
    ForeignKey,
    Integer,
    Row,
    Table,
    delete,
    insert,
    select,
)

from watchline.store import cameras, profiles
from watchline.store.lessons import Lesson, Rounds, next_lesson
from watchline.store.schema import Id, metadata
from watchline.vision.density import Density
from watchline.vision.profile import LIGHTS, Light, Profile

learning = Table(
    "learning",
    metadata,
    Column("camera", Id, ForeignKey("cameras.id"), primary_key=True),
    Column("profile", Id, ForeignKey("profiles.id")),
    Column("frozen", Boolean, nullable=False),
    Column("generation", Integer, nullable=False),
    Column("rounds", JSON, nullable=False),
    Column("moved", Double),
    Column("confirmations", Integer, nullable=False),
)


@dataclass(frozen=True, slots=True)
class Learning:
    """A camera without a row has the defaults."""

    camera: int
    profile: int | None = None
    frozen: bool = False
    generation: int = 0
    rounds: dict[Light, Rounds] = field(default_factory=dict)
    moved: float | None = None
    """When it was found moved, until someone confirms its rules and masks."""
    confirmations: int = 0
    """How often its worker was told to take the present view as the right one."""

    @property
    def lessons(self) -> tuple[Lesson, ...]:
        lights = () if self.frozen else LIGHTS
        return tuple(next_lesson(light, self.generation, self.rounds.get(light, Rounds())) for light in lights)

    def having_learned(self, lights: Iterable[Light], now: float) -> "Learning":
        """Models from elsewhere stand for the first, hurried rounds."""
        return replace(self, rounds=self.rounds | {light: Rounds(2, 2, now) for light in lights})

    def using(self, profile: int | None) -> "Learning":
        return replace(self, profile=profile, generation=self.generation + 1)


def _learning(row: Row[*tuple[Any, ...]]) -> Learning:
    return replace(Learning(**row._asdict()), rounds={light: Rounds(**each) for light, each in row.rounds.items()})


def get(connection: Connection, camera: int) -> Learning:
    row = connection.execute(select(learning).where(learning.c.camera == camera)).first()
    return Learning(camera) if row is None else _learning(row)


def by_camera(connection: Connection) -> dict[int, Learning]:
    """Of those that have a row."""
    return {row.camera: _learning(row) for row in connection.execute(select(learning))}


def save(connection: Connection, state: Learning) -> None:
    connection.execute(delete(learning).where(learning.c.camera == state.camera))
    connection.execute(insert(learning), asdict(state))


def forget(connection: Connection, camera: int) -> None:
    connection.execute(delete(learning).where(learning.c.camera == camera))
    profiles.remove_all(connection, camera)


def conclude(
    connection: Connection,
    camera: int,
    lesson: Lesson,
    verdicts: Sequence[dict[str, Any]],
    promoted: bytes | None,
    now: float,
) -> int | None:
    """End the lesson, unless it was voided meanwhile. Returns the id of the promoted profile, which is now in use."""
    state = get(connection, camera)
    if lesson not in state.lessons or cameras.get(connection, camera) is None:
        return None
    rounds = state.rounds | {lesson.light: _one_more(state.rounds.get(lesson.light, Rounds()), verdicts, now)}
    new = None
    if promoted is not None:
        new = profiles.add(connection, camera, promoted, "learned", state.profile, now, lesson.light, verdicts)
    save(connection, replace(state, rounds=rounds, profile=new or state.profile))
    return new


def _one_more(rounds: Rounds, verdicts: Sequence[dict[str, Any]], now: float) -> Rounds:
    if not rounds.hurried:
        return Rounds(rounds.tried + 1, rounds.judged + any(each["after"] is not None for each in verdicts), now)
    mended = bool(verdicts) and all(
        each["after"] is not None and not each["false_after" if each["promoted"] else "false_before"]
        for each in verdicts
        if each["mistakes"]
    )
    return replace(rounds, hurried=0 if mended else rounds.hurried - 1)


def note_move(connection: Connection, camera: int, time: float) -> None:
    """Drop what was learned of the old view, even if frozen: it would look for objects where they no longer are.

    Taught classes stay, because nothing else finds them, and their rules would fall silent.
    """
    state, rest = get(connection, camera), None
    if taught := profiles.load(connection, state.profile).taught:
        rest = profiles.add(connection, camera, Profile(taught=taught).to_bytes(), "moved", state.profile, time)
    save(connection, replace(state.using(rest), rounds={}, moved=state.moved or time))


def note_new_masks(connection: Connection, camera: int, now: float) -> None:
    """Void the lessons in progress, and drop a crowd model that was learned here: it holds a picture of the scene."""
    state = get(connection, camera)
    in_use, profile = state.profile, profiles.load(connection, state.profile)
    if profile.density and not _was_uploaded(connection, camera, profile.density):
        content = replace(profile, density=None).to_bytes()
        in_use = profiles.add(connection, camera, content, "remasked", state.profile, now)
        state = replace(state, rounds={})
    save(connection, state.using(in_use))


def _was_uploaded(connection: Connection, camera: int, density: Density) -> bool:
    uploads = (
        profiles.load(connection, each.id) for each in profiles.find(connection, camera) if each.origin == "uploaded"
    )
    return any(upload.density and np.array_equal(upload.density.weights, density.weights) for upload in uploads)
