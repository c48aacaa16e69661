"""False alarms that an admin has confirmed, with the views that their camera learns from."""

from collections.abc import Callable, Collection
from dataclasses import replace

from sqlalchemy import Column, Connection, Double, ForeignKey, LargeBinary, Table, Text, delete, insert, select, update

from watchline.store import learning, profiles
from watchline.store.lessons import HURRIED_TRIES, Rounds
from watchline.store.schema import Id, metadata
from watchline.vision.profile import Light

MOST_KEPT = 50
"""For each camera. One more pushes out the one that was confirmed first."""

hard_negatives = Table(
    "hard_negatives",
    metadata,
    Column("event", Id, ForeignKey("events.id", ondelete="CASCADE"), primary_key=True),
    Column("camera", Id, ForeignKey("cameras.id"), nullable=False, index=True),
    Column("confirmed", Double, nullable=False),
    Column("label", Text, nullable=False),
    Column("light", Text, nullable=False),
    Column("content", LargeBinary, nullable=False),
)
_columns = hard_negatives.c


def add(connection: Connection, event: int, camera: int, label: str, light: Light, content: bytes, now: float) -> None:
    """The camera begins a small round of learning at once."""
    values = {"event": event, "camera": camera, "confirmed": now, "label": label, "light": light, "content": content}
    connection.execute(insert(hard_negatives), values)
    newest_first = select(_columns.event).where(_columns.camera == camera).order_by(_columns.confirmed.desc())
    connection.execute(delete(hard_negatives).where(_columns.event.in_(newest_first.offset(MOST_KEPT))))
    state = learning.get(connection, camera)
    hurried = replace(state.rounds.get(light, Rounds()), hurried=HURRIED_TRIES)
    # It voids a lesson whose job has read the list already.
    learning.save(connection, replace(state.using(state.profile), rounds=state.rounds | {light: hurried}))


def contents(connection: Connection, camera: int, light: Light) -> list[bytes]:
    query = select(_columns.content).where(_columns.camera == camera, _columns.light == light)
    return list(connection.scalars(query.order_by(_columns.event)))


def rewrite(connection: Connection, camera: int, change: Callable[[bytes], bytes]) -> None:
    query = select(_columns.event, _columns.content).where(_columns.camera == camera)
    for event, content in connection.execute(query).all():
        connection.execute(update(hard_negatives).where(_columns.event == event).values(content=change(content)))


def withdraw(connection: Connection, events: Collection[int], now: float) -> list[tuple[int, int]]:
    """Returns the event and the camera of those that were hard negatives."""
    statement = delete(hard_negatives).where(_columns.event.in_(events))
    told = _columns.event, _columns.camera, _columns.label, _columns.light, _columns.confirmed
    withdrawn = connection.execute(statement.returning(*told)).all()
    for _, camera, label, light, confirmed in withdrawn:
        _unteach(connection, camera, label, light, confirmed, now)
    return [(row.event, row.camera) for row in withdrawn]


def forget(connection: Connection, camera: int) -> None:
    connection.execute(delete(hard_negatives).where(_columns.camera == camera))


def _unteach(connection: Connection, camera: int, label: str, light: Light, since: float, now: float) -> None:
    """It may have been a real intruder. So a model that can have learned to overlook it goes, even if frozen."""
    state = learning.get(connection, camera)
    saved, profile = profiles.get(connection, camera, state.profile), profiles.load(connection, state.profile)
    in_use, rounds = state.profile, state.rounds.get(light, Rounds())
    if saved and saved.origin != "uploaded" and saved.created >= since and (label, light) in profile.models:
        rest = replace(profile, models={key: model for key, model in profile.models.items() if key != (label, light)})
        in_use = profiles.add(connection, camera, rest.to_bytes(), "withdrawn", state.profile, now)
        rounds = Rounds(hurried=HURRIED_TRIES)
    if not contents(connection, camera, light):
        rounds = replace(rounds, hurried=0)
    learning.save(connection, replace(state.using(in_use), rounds=state.rounds | {light: rounds}))
