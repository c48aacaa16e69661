"""`watchline token`."""

import time
from contextlib import closing
from typing import Annotated

import typer

from watchline.cli.serve import Config, DataDir
from watchline.vision.errors import InputError


def token(
    name: Annotated[str, typer.Option(help="Who or what will use the new token.")] = "unnamed",
    show: Annotated[bool, typer.Option("--list", help="List the tokens instead.")] = False,
    revoke: Annotated[int | None, typer.Option(metavar="ID", min=1, max=2**63 - 1, help="Revoke one instead.")] = None,
    data_dir: DataDir = None,
    config: Config = None,
) -> None:
    """Print a new API token. It works at once, also for a server that is running."""
    from watchline.migrations import open_database
    from watchline.server.settings import load_settings
    from watchline.store import tokens
    from watchline.store.folder import DataFolder

    if name == tokens.FIRST or not name.isprintable():
        raise InputError(f"--name must be one line, and not {tokens.FIRST}, which is the first token's")
    folder = DataFolder(load_settings(config, data_dir=data_dir).data_dir)
    with closing(open_database(folder.database)) as database, database.write() as connection:
        if revoke is not None and not tokens.revoke(connection, revoke):
            raise InputError(f"there is no token {revoke} in {folder.path}")
        if show or revoke is not None:
            lines = [
                f"{kept.id}\t{time.strftime('%FT%TZ', time.gmtime(kept.created))}\t{kept.name}"
                for kept in tokens.find(connection)
            ]
        else:
            lines = [tokens.create(connection, name, time.time())]
    for line in lines:
        typer.echo(line)
