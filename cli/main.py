"""The `watchline` command. Each command's module imports what is heavy inside its function, so that help is instant."""

import sys
from typing import Annotated

import typer

from watchline.cli import adapt, demo, files, models, serve, token
from watchline.vision.errors import InputError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
app.command()(demo.demo)
app.command()(serve.serve)
app.command()(files.analyze)
app.command()(files.replay)
app.command()(adapt.adapt)
app.add_typer(models.train, name="train")
app.command()(models.evaluate)
app.command()(models.detect)
app.command()(token.token)
app.command()(token.user)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(version("watchline"))
        raise typer.Exit


@app.callback()
def watchline(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Real-time video analytics for surveillance cameras."""


def main(arguments: list[str] | None = None) -> None:
    """Run a command. A user's mistake ends it with one line on standard error and status 1."""
    try:
        app(arguments, prog_name="watchline")
    except (InputError, OSError) as error:
        cause = f"{error.filename}: {error.strerror}" if isinstance(error, OSError) and error.filename else str(error)
        print("Error:", " ".join(cause.splitlines()), file=sys.stderr)
        sys.exit(1)
