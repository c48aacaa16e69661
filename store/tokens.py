"""API tokens. Only their digests are stored, and a fast hash will do because a token is 256 random bits."""

import hashlib
import secrets
from dataclasses import dataclass

from sqlalchemy import Connection, bindparam, delete, insert, select

from watchline.store.schema import tokens

FIRST = "admin"
"""The name of the token that a server makes, or is given, at its start."""


@dataclass(frozen=True, slots=True)
class Token:
    id: int
    name: str
    created: float


_ALL = select(tokens.c.id, tokens.c.name, tokens.c.created).order_by(tokens.c.id)
_BY_DIGEST = _ALL.where(tokens.c.digest == bindparam("digest"))


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


def create(connection: Connection, name: str, now: float) -> str:
    """Returns the secret, which cannot be had again."""
    secret = f"wl_{secrets.token_urlsafe(32)}"
    connection.execute(insert(tokens).values(name=name, digest=_digest(secret), created=now))
    return secret


def preset(connection: Connection, secret: str, now: float) -> None:
    """Make this the first token, in place of the one before it."""
    if identify(connection, secret) is None:
        connection.execute(delete(tokens).where(tokens.c.name == FIRST))
        connection.execute(insert(tokens).values(name=FIRST, digest=_digest(secret), created=now))


def identify(connection: Connection, secret: str) -> Token | None:
    row = connection.execute(_BY_DIGEST, {"digest": _digest(secret)}).first()
    return None if row is None else Token(*row)


def find(connection: Connection) -> list[Token]:
    return [Token(*row) for row in connection.execute(_ALL)]


def revoke(connection: Connection, token: int) -> bool:
    """Returns whether there was such a token."""
    return connection.execute(delete(tokens).where(tokens.c.id == token)).rowcount == 1
