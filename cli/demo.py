"""`watchline demo`."""

import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from watchline.cli.serve import Cameras, Config, Host, MediaDir, Port, TimeZone, Workers


def demo(
    source: Annotated[str | None, typer.Argument(help="A URL or file to watch instead of simulated cameras.")] = None,
    cameras: Cameras = None,
    data_dir: Annotated[Path | None, typer.Option(help="Keeps the results.", show_default="a temporary one")] = None,
    host: Host = None,
    port: Port = None,
    config: Config = None,
    media_dir: MediaDir = None,
    workers: Workers = None,
    time_zone: TimeZone = None,
) -> None:
    """Run the server with simulated cameras, example rules and a simulated past, and print the alarms."""
    from watchline.server.settings import load_settings

    settings = load_settings(
        config,
        cameras=([source] if source else []) + (cameras or []) or None,
        data_dir=data_dir,
        host=host,
        port=port,
        media_dir=media_dir,
        workers=workers,
        time_zone=time_zone,
    )
    from watchline.server import examples, serving

    settings.cameras = settings.cameras or list(examples.SIMULATED)
    with ExitStack() as cleanup:
        if "data_dir" not in settings.model_fields_set:
            settings.data_dir = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="watchline-demo-")))
        serving.serve(settings, typer.echo, lambda runtime, given: examples.install(runtime, given, typer.echo))
