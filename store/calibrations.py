"""Each camera's calibrations, with the time from which each holds."""

from dataclasses import dataclass

from sqlalchemy import Connection, delete, insert, select

from watchline.store.tracks.tables import calibrations
from watchline.vision.calibration import Calibration


@dataclass(frozen=True, slots=True)
class SavedCalibration:
    id: int
    camera: int
    since: float
    definition: Calibration


def add(connection: Connection, camera: int, definition: Calibration, since: float) -> SavedCalibration:
    values = {"camera": camera, "since": since, "definition": definition.model_dump(mode="json")}
    number = connection.execute(insert(calibrations).returning(calibrations.c.id), values).scalar_one()
    return SavedCalibration(number, camera, since, definition)


def find(connection: Connection, camera: int) -> list[SavedCalibration]:
    """In order of time. Of two with the same time, the one added later holds."""
    query = select(calibrations).where(calibrations.c.camera == camera)
    return [
        SavedCalibration(row.id, camera, row.since, Calibration.model_validate(row.definition))
        for row in connection.execute(query.order_by(calibrations.c.since, calibrations.c.id))
    ]


def in_time(connection: Connection, camera: int) -> tuple[tuple[float, Calibration], ...]:
    """As `Engine` and `History` take them."""
    return tuple((saved.since, saved.definition) for saved in find(connection, camera))


def remove(connection: Connection, calibration: int) -> None:
    connection.execute(delete(calibrations).where(calibrations.c.id == calibration))
