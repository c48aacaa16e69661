"""Users and their passwords."""

import unicodedata
from dataclasses import dataclass, field
from typing import Any

import argon2
from sqlalchemy import Connection, delete, insert, select, update

from watchline.store.callers import Caller, Role, camera_set, check_limit
from watchline.store.paging import EVERYTHING, Window
from watchline.store.schema import sessions, users
from watchline.vision.errors import InputError

SHORTEST_PASSWORD = 8
LONGEST_PASSWORD = 1024

# RFC 9106's choice for little memory, in one thread, so that a sign-in leaves the other cores to the cameras.
HASHER = argon2.PasswordHasher(time_cost=3, memory_cost=64 * 1024, parallelism=1)


@dataclass(frozen=True, slots=True)
class User:
    id: int
    name: str
    role: Role
    cameras: list[int] | None
    created: float
    last_sign_in: float | None
    last_address: str | None
    password_hash: str = field(repr=False)

    @property
    def caller(self) -> Caller:
        return Caller(self.name, self.role, camera_set(self.cameras), user=self.id)


_ALL = select(*(users.c[name] for name in User.__slots__))


def _normal(text: str) -> str:
    """Keyboards differ in how they encode the same letter."""
    return unicodedata.normalize("NFKC", text)


def login(name: str) -> str:
    """What all spellings of a name share."""
    return _normal(name).strip().casefold()


def hash_password(password: str) -> str:
    """It is slow on purpose, so call it outside of a transaction."""
    if not SHORTEST_PASSWORD <= len(password) <= LONGEST_PASSWORD:
        raise InputError(f"a password needs from {SHORTEST_PASSWORD} to {LONGEST_PASSWORD:,} characters")
    return HASHER.hash(_normal(password))


def has_password(user: User | None, password: str) -> bool:
    """Takes as long without a user, so that the time does not tell which names exist."""
    if user is None:
        HASHER.hash(password)
        return False
    try:
        return HASHER.verify(user.password_hash, _normal(password))
    except argon2.exceptions.VerifyMismatchError:
        return False


def _first(connection: Connection, **wanted: Any) -> User | None:
    row = connection.execute(_ALL.filter_by(**wanted)).first()
    return None if row is None else User(*row)


def get(connection: Connection, user: int) -> User | None:
    return _first(connection, id=user)


def named(connection: Connection, name: str) -> User | None:
    return _first(connection, login=login(name))


def find(connection: Connection, window: Window = EVERYTHING) -> list[User]:
    return [User(*row) for row in connection.execute(window.apply(_ALL, users.c.id))]


def add(
    connection: Connection, name: str, password_hash: str, role: Role, cameras: list[int] | None, now: float
) -> User:
    check_limit(role, cameras)
    statement = insert(users).values(
        name=name, login=login(name), password_hash=password_hash, role=role, cameras=cameras, created=now
    )
    return User(*connection.execute(statement.returning(*_ALL.selected_columns)).one())


def save(connection: Connection, user: User) -> None:
    """A new password signs the user out everywhere."""
    check_limit(user.role, user.cameras)
    if _first(connection, id=user.id, password_hash=user.password_hash) is None:
        connection.execute(delete(sessions).filter_by(user=user.id))
    values = {name: getattr(user, name) for name in User.__slots__}
    connection.execute(update(users).filter_by(id=user.id).values(**values, login=login(user.name)))


def remove(connection: Connection, user: int) -> None:
    connection.execute(delete(users).filter_by(id=user))
