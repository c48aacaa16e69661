"""Cameras, and who may write their results."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Row, bindparam, insert, select, update

from watchline.store.camera_options import EvidenceSettings, Masks, masks_from_json
from watchline.store.paging import EVERYTHING, Window
from watchline.store.schema import cameras, rules
from watchline.vision.settings import AnalysisSettings


@dataclass(frozen=True, slots=True, repr=False)
class Camera:
    id: int
    name: str
    url: str
    """With its password."""
    enabled: bool
    analysis: AnalysisSettings
    created: float
    main_url: str | None
    """With its password."""
    playback_url: str | None
    privacy_masks: Masks
    ignore_areas: Masks
    evidence: EvidenceSettings
    given: bool
    """Added by `--camera`, and not changed through the API since."""


_PRESENT = select(cameras).where(cameras.c.removed.is_(None))
_ADVANCE = (
    update(cameras)
    .where(
        cameras.c.id == bindparam("camera"),
        cameras.c.epoch == bindparam("owner"),
        cameras.c.sequence == bindparam("previous"),
    )
    .values(sequence=cameras.c.sequence + 1)
)


def _camera(row: Row[*tuple[Any, ...]]) -> Camera:
    fields = {name: getattr(row, name) for name in Camera.__slots__}
    fields["analysis"] = AnalysisSettings.model_validate(row.analysis)
    fields["evidence"] = EvidenceSettings.model_validate(row.evidence)
    fields["privacy_masks"] = masks_from_json(row.privacy_masks)
    fields["ignore_areas"] = masks_from_json(row.ignore_areas)
    return Camera(**fields)


def add(
    connection: Connection, name: str, url: str, now: float, *, analysis: AnalysisSettings, enabled: bool = True
) -> Camera:
    statement = insert(cameras).values(
        name=name,
        url=url,
        enabled=enabled,
        analysis=analysis.model_dump(mode="json"),
        created=now,
        epoch=0,
        sequence=0,
        offline=False,
    )
    return _camera(connection.execute(statement.returning(cameras)).one())


def get(connection: Connection, camera: int) -> Camera | None:
    row = connection.execute(_PRESENT.where(cameras.c.id == camera)).first()
    return None if row is None else _camera(row)


def find(connection: Connection, window: Window = EVERYTHING, among: Collection[int] | None = None) -> list[Camera]:
    query = _PRESENT if among is None else _PRESENT.where(cameras.c.id.in_(among))
    return [_camera(row) for row in connection.execute(window.apply(query, cameras.c.id))]


def save(connection: Connection, camera: Camera) -> None:
    fields = {name: getattr(camera, name) for name in Camera.__slots__ if name != "id"}
    fields |= {name: fields[name].model_dump(mode="json") for name in ("analysis", "evidence")}
    connection.execute(update(cameras).where(cameras.c.id == camera.id).values(fields))


def remove(connection: Connection, camera: int, now: float) -> None:
    """Forget its addresses, with their passwords, and its rules. Its events and tracks stay."""
    connection.execute(
        update(cameras).where(cameras.c.id == camera).values(removed=now, url="", main_url=None, enabled=False)
    )
    connection.execute(update(rules).where(rules.c.camera == camera, rules.c.removed.is_(None)).values(removed=now))


def next_epoch(connection: Connection, camera: int) -> int:
    """Begin a new ownership, which shuts out every earlier owner."""
    statement = update(cameras).where(cameras.c.id == camera).values(epoch=cameras.c.epoch + 1, sequence=0)
    return int(connection.execute(statement.returning(cameras.c.epoch)).scalar_one())


def advance(connection: Connection, camera: int, epoch: int, sequence: int) -> bool:
    """Take the message with this number if it is the present owner's next one."""
    return connection.execute(_ADVANCE, {"camera": camera, "owner": epoch, "previous": sequence - 1}).rowcount == 1


def position(connection: Connection, camera: int) -> tuple[int, int]:
    """The present epoch, and the number of its last message."""
    row = connection.execute(select(cameras.c.epoch, cameras.c.sequence).where(cameras.c.id == camera)).one()
    return row.epoch, row.sequence


def set_offline(connection: Connection, camera: int, offline: bool) -> bool:
    """Returns whether that is news."""
    statement = update(cameras).where(cameras.c.id == camera, cameras.c.offline != offline).values(offline=offline)
    return connection.execute(statement).rowcount == 1
