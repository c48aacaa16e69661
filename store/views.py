"""What each camera's view should look like, so that a restart neither forgets a move nor raises a fault twice."""

from sqlalchemy import JSON, Column, Connection, ForeignKey, Integer, LargeBinary, Table, delete, insert, select

from watchline.store.camera_options import KeptView, masks_from_json
from watchline.store.schema import Id, metadata

views = Table(
    "views",
    metadata,
    Column("camera", Id, ForeignKey("cameras.id"), primary_key=True),
    Column("memory", LargeBinary, nullable=False),
    Column("confirmations", Integer, nullable=False),
    Column("masks", JSON, nullable=False),
)


def get(connection: Connection, camera: int) -> KeptView | None:
    row = connection.execute(select(views).where(views.c.camera == camera)).first()
    return None if row is None else KeptView(row.memory, row.confirmations, masks_from_json(row.masks))


def save(connection: Connection, camera: int, view: KeptView) -> None:
    forget(connection, camera)
    values = {"camera": camera, "memory": view.memory, "confirmations": view.confirmations, "masks": view.masks}
    connection.execute(insert(views), values)


def forget(connection: Connection, camera: int) -> None:
    connection.execute(delete(views).where(views.c.camera == camera))
