"""`sarstream serve`: run the service."""

from pathlib import Path
from typing import Annotated

import typer

DataDir = Annotated[
    Path | None, typer.Option(help="The folder of the embedded store.", show_default="models")
]
DatabaseUrl = Annotated[
    str | None, typer.Option(metavar="URL", help="A postgresql:// database, instead of a folder.")
]
Overrides = Annotated[
    Path | None, typer.Option(metavar="TOML", help="A file that overrides the preset's settings.")
]


def serve(
    host: Annotated[
        str | None,
        typer.Option(
            help="Beyond loopback, this needs SARSTREAM_WRITE_KEY.", show_default="127.0.0.1"
        ),
    ] = None,
    port: Annotated[int | None, typer.Option(show_default="8000")] = None,
    data_dir: DataDir = None,
    preset: Annotated[
        str | None,
        typer.Option(
            help="sar, sar-paper, optical or optical-paper.", show_default="the store's, or sar"
        ),
    ] = None,
    workers: Annotated[
        int | None, typer.Option(help="Processes that answer requests.", show_default="1")
    ] = None,
    database_url: DatabaseUrl = None,
    settings: Overrides = None,
    publish_seconds: Annotated[
        float | None,
        typer.Option(help="The longest that a flood puts off a retrain.", show_default="1"),
    ] = None,
    access_log: Annotated[
        bool | None, typer.Option("--access-log", help="Log every request.", show_default=False)
    ] = None,
) -> None:
    """Run the service. Each option is also an environment variable, SARSTREAM_<NAME>."""
    options = dict(locals())

    from sarstream.api import server
    from sarstream.settings import Settings

    server.serve(Settings.load(**options))
