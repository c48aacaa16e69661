"""Alembic revisions, and the one way to open a database: brought up to date."""

from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import Connection
from sqlalchemy.exc import DatabaseError

from watchline.store.database import Database
from watchline.vision.errors import InputError


def configuration(connection: Connection) -> Config:
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "watchline.migrations:.")
    return config


def open_database(path: Path) -> Database:
    """Create or upgrade the tables, in one transaction."""
    database = Database(path)
    try:
        with database.write() as connection:
            command.upgrade(configuration(connection), "head")
    except DatabaseError as error:
        database.close()
        raise InputError(f"cannot open the database {path}: {error.orig}") from None
    except CommandError:
        database.close()
        raise InputError(f"the database {path} was made by a newer release of Watchline") from None
    return database
