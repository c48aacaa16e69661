"""What each camera's view should look like, so that a restart neither forgets a move nor raises a fault twice."""

from sqlalchemy import Column, Connection, ForeignKey, Integer, LargeBinary, Table, delete, insert, select

from watchline.store.schema import Id, metadata

views = Table(
    "views",
    metadata,
    Column("camera", Id, ForeignKey("cameras.id"), primary_key=True),
    Column("memory", LargeBinary, nullable=False),
    # How many of the camera's confirmations the memory has taken in.
    Column("confirmations", Integer, nullable=False),
)


def get(connection: Connection, camera: int) -> tuple[bytes, int] | None:
    row = connection.execute(select(views).where(views.c.camera == camera)).first()
    return None if row is None else (row.memory, row.confirmations)


def save(connection: Connection, camera: int, memory: bytes, confirmations: int) -> None:
    forget(connection, camera)
    connection.execute(insert(views).values(camera=camera, memory=memory, confirmations=confirmations))


def forget(connection: Connection, camera: int) -> None:
    connection.execute(delete(views).where(views.c.camera == camera))
