"""`watchline token` and `watchline user`. They need only the data folder, so they are also the way back in."""

import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from watchline.cli.serve import Config, DataDir
from watchline.vision.errors import InputError

if TYPE_CHECKING:
    from sqlalchemy import Connection

_ACTOR = "(command line)"

Role = Annotated[
    Literal["viewer", "operator", "admin"] | None,
    typer.Option(case_sensitive=False, help="What it may do.", show_default="admin"),
]


@contextmanager
def _transaction(data_dir: Path | None, config: Path | None, *, may_create: bool) -> Iterator["Connection"]:
    from watchline.migrations import open_database
    from watchline.server.settings import load_settings
    from watchline.store.folder import DataFolder

    path = load_settings(config, data_dir=data_dir).data_dir
    if not may_create and not path.is_dir():
        raise InputError(f"no server has used {path}: give the server's --data-dir or --config")
    with closing(open_database(DataFolder(path).database)) as database, database.write() as connection:
        yield connection


def _audit(connection: "Connection", action: str, target: str, **details: object) -> None:
    from watchline.store import audit

    audit.add(connection, audit.Deed(_ACTOR, action, f"/api/v1/{target}", details=details), time.time())


def _checked_name(name: str) -> str:
    if not (name.isprintable() and 1 <= len(name.strip()) <= 200):
        raise InputError("a name must be one line of at most 200 characters")
    return name.strip()


def token(
    name: Annotated[str, typer.Option(help="Who or what will use the new token.")] = "unnamed",
    role: Role = None,
    camera: Annotated[
        list[int] | None, typer.Option(metavar="ID", min=1, max=2**63 - 1, help="Limit it to these. Repeatable.")
    ] = None,
    show: Annotated[bool, typer.Option("--list", help="List the tokens instead.")] = False,
    revoke: Annotated[int | None, typer.Option(metavar="ID", min=1, max=2**63 - 1, help="Revoke one instead.")] = None,
    data_dir: DataDir = None,
    config: Config = None,
) -> None:
    """Print a new API token. It works at once, also for a server that is running."""
    from watchline.store import cameras, tokens

    tokens.check_name(name := _checked_name(name))
    with _transaction(data_dir, config, may_create=True) as connection:
        if revoke is not None:
            if not tokens.revoke(connection, revoke):
                raise InputError(f"there is no token {revoke}: see --list, with the server's --data-dir")
            _audit(connection, "remove_token", f"tokens/{revoke}")
        if show or revoke is not None:
            lines = [
                f"{kept.id}\t{time.strftime('%FT%TZ', time.gmtime(kept.created))}\t{kept.role}\t"
                f"{'all' if kept.cameras is None else ','.join(map(str, kept.cameras))}\t{kept.name}"
                for kept in tokens.find(connection)
            ]
        else:
            limit = sorted(set(camera)) if camera else None
            if unknown := [number for number in limit or () if cameras.get(connection, number) is None]:
                raise InputError(f"there is no camera {unknown[0]}")
            lines = [tokens.create(connection, name, time.time(), role or "admin", limit)]
            made = tokens.find(connection)[-1]
            _audit(connection, "add_token", f"tokens/{made.id}", name=name, role=made.role, cameras=limit)
    for line in lines:
        typer.echo(line)


def user(
    name: Annotated[str, typer.Argument(help="A user who exists keeps their role, unless you give one.")],
    role: Role = None,
    data_dir: DataDir = None,
    config: Config = None,
) -> None:
    """Add a user, or give one a new password. It asks for the password, or reads it from a pipe."""
    from watchline.store import users

    name = _checked_name(name)
    if sys.stdin.isatty():
        password = typer.prompt("New password", hide_input=True, confirmation_prompt=True)
    else:
        password = sys.stdin.readline().rstrip("\r\n")
    password_hash = users.hash_password(password)
    with _transaction(data_dir, config, may_create=False) as connection:
        if before := users.named(connection, name):
            cameras = None if role == "admin" else before.cameras
            saved = replace(before, password_hash=password_hash, role=role or before.role, cameras=cameras)
            users.save(connection, saved)
        else:
            saved = users.add(connection, name, password_hash, role or "admin", None, time.time())
        _audit(connection, "change_user" if before else "add_user", f"users/{saved.id}", name=name, role=saved.role)
    typer.echo(f"{'Changed the password of' if before else 'Added'} {saved.name}, whose role is {saved.role}.")
