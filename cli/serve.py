"""`watchline serve`, and the options that the server's other commands share."""

from pathlib import Path
from typing import Annotated

import typer

Cameras = Annotated[
    list[str] | None,
    typer.Option("--camera", metavar="URL", help="An RTSP or HTTP URL, or a file, to watch. Repeat it for more."),
]
DataDir = Annotated[
    Path | None, typer.Option(help="Holds the database and the pictures.", show_default="~/.local/share/watchline")
]
Host = Annotated[str | None, typer.Option(help="The address to listen on.", show_default="127.0.0.1")]
Port = Annotated[int | None, typer.Option(help="0 takes any free port.", show_default="8410")]
Config = Annotated[Path | None, typer.Option(envvar="WATCHLINE_CONFIG", help="A YAML file of settings.")]
MediaDir = Annotated[
    Path | None, typer.Option(help="Video files that the API may use as cameras.", show_default="DATA_DIR/media")
]
Workers = Annotated[int | None, typer.Option(help="Most worker processes.", show_default="one for each core")]
TimeZone = Annotated[str | None, typer.Option(help="The site's, such as Europe/Berlin.", show_default="UTC")]


def serve(
    cameras: Cameras = None,
    data_dir: DataDir = None,
    host: Host = None,
    port: Port = None,
    config: Config = None,
    media_dir: MediaDir = None,
    workers: Workers = None,
    time_zone: TimeZone = None,
) -> None:
    """Watch cameras, store their tracks, raise alarms and serve the API."""
    from watchline.server.settings import load_settings

    settings = load_settings(
        config,
        cameras=cameras or None,
        data_dir=data_dir,
        host=host,
        port=port,
        media_dir=media_dir,
        workers=workers,
        time_zone=time_zone,
    )
    from watchline.server import serving

    serving.serve(settings, say=typer.echo)
