"""Signed-in browsers. A session has no rights of its own: it stands for a user or a token, as they are now."""

from dataclasses import dataclass

from sqlalchemy import Connection, bindparam, delete, func, insert, select, update

from watchline.store.callers import Caller, camera_set, digest, new_secret
from watchline.store.schema import sessions, tokens, users

IDLE_SECONDS = 14 * 86400
"""It ends after this long without use, so a console that stays open is never signed out."""
RENEW_SECONDS = 3600
"""Its use is written down only this often."""


@dataclass(frozen=True, slots=True)
class Session:
    caller: Caller
    used: float


_BY_DIGEST = (
    select(
        *(func.coalesce(users.c[name], tokens.c[name]).label(name) for name in ("name", "role", "cameras")),
        sessions.c.user,
        sessions.c.token,
        sessions.c.used,
    )
    .select_from(sessions.outerjoin(users).outerjoin(tokens))
    .where(sessions.c.digest == bindparam("digest"), sessions.c.used > bindparam("since"))
)


def begin(connection: Connection, caller: Caller, now: float) -> str:
    """Returns the cookie's value."""
    connection.execute(delete(sessions).where(sessions.c.used <= now - IDLE_SECONDS))
    secret = new_secret("wls")
    connection.execute(insert(sessions).values(digest=digest(secret), user=caller.user, token=caller.token, used=now))
    return secret


def identify(connection: Connection, secret: str, now: float) -> Session | None:
    row = connection.execute(_BY_DIGEST, {"digest": digest(secret), "since": now - IDLE_SECONDS}).first()
    if row is None:
        return None
    return Session(Caller(row.name, row.role, camera_set(row.cameras), row.user, row.token), row.used)


def renew(connection: Connection, secret: str, now: float) -> None:
    connection.execute(update(sessions).filter_by(digest=digest(secret)).values(used=now))


def end(connection: Connection, secret: str) -> None:
    connection.execute(delete(sessions).filter_by(digest=digest(secret)))
