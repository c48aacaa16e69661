"""API tokens."""

from dataclasses import dataclass

from sqlalchemy import Connection, bindparam, delete, insert, select

from watchline.store.callers import Caller, Role, camera_set, check_limit, digest, new_secret
from watchline.store.paging import EVERYTHING, Window
from watchline.store.schema import tokens, users
from watchline.vision.errors import InputError

FIRST = "admin"
"""The name of the token that a server makes, or is given, at its start."""


@dataclass(frozen=True, slots=True)
class Token:
    id: int
    name: str
    role: Role
    cameras: list[int] | None
    created: float

    @property
    def caller(self) -> Caller:
        return Caller(self.name, self.role, camera_set(self.cameras), token=self.id)


_ALL = select(*(tokens.c[name] for name in Token.__slots__))
_BY_DIGEST = _ALL.where(tokens.c.digest == bindparam("digest"))


def check_name(name: str) -> None:
    """A preset token replaces those that have the first one's name."""
    if name == FIRST:
        raise InputError(f"{FIRST} is the name of the first token: choose another")


def create(
    connection: Connection, name: str, now: float, role: Role = "admin", cameras: list[int] | None = None
) -> str:
    """Returns the secret, which cannot be had again."""
    check_limit(role, cameras)
    secret = new_secret("wl")
    connection.execute(insert(tokens).values(name=name, digest=digest(secret), role=role, cameras=cameras, created=now))
    return secret


def preset(connection: Connection, secret: str, now: float) -> None:
    """Make this the first token, in place of the one before it."""
    if identify(connection, secret) is None:
        connection.execute(delete(tokens).where(tokens.c.name == FIRST))
        connection.execute(insert(tokens).values(name=FIRST, digest=digest(secret), role="admin", created=now))


def has_admin(connection: Connection) -> bool:
    """Whether any token or user can manage the server."""
    return any(connection.scalar(select(table.c.id).filter_by(role="admin").limit(1)) for table in (tokens, users))


def identify(connection: Connection, secret: str) -> Token | None:
    row = connection.execute(_BY_DIGEST, {"digest": digest(secret)}).first()
    return None if row is None else Token(*row)


def get(connection: Connection, token: int) -> Token | None:
    row = connection.execute(_ALL.where(tokens.c.id == token)).first()
    return None if row is None else Token(*row)


def find(connection: Connection, window: Window = EVERYTHING) -> list[Token]:
    return [Token(*row) for row in connection.execute(window.apply(_ALL, tokens.c.id))]


def revoke(connection: Connection, token: int) -> bool:
    """Returns whether there was such a token. Browsers that signed in with it are signed out."""
    return connection.execute(delete(tokens).where(tokens.c.id == token)).rowcount == 1
