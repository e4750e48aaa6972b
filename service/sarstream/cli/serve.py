"""`sarstream serve`: run the service."""

import gc
from pathlib import Path
from typing import Annotated

import typer

from sarstream.cli.options import (
    BandsOption,
    CalibratedOption,
    DatabaseUrlOption,
    DataDirOption,
    ScaleOption,
    SettingsOption,
)


def serve(
    host: Annotated[
        str | None,
        typer.Option(
            help="Beyond loopback, this needs SARSTREAM_WRITE_KEY.", show_default="127.0.0.1"
        ),
    ] = None,
    port: Annotated[int | None, typer.Option(show_default="8000")] = None,
    data_dir: DataDirOption = None,
    preset: Annotated[
        str | None,
        typer.Option(
            help="sar, sar-paper, optical or optical-paper.", show_default="the store's, or sar"
        ),
    ] = None,
    workers: Annotated[
        int | None, typer.Option(help="Processes that answer requests.", show_default="1")
    ] = None,
    database_url: DatabaseUrlOption = None,
    settings: SettingsOption = None,
    scale: ScaleOption = None,
    bands: BandsOption = None,
    calibrated: CalibratedOption = None,
    publish_seconds: Annotated[
        float | None,
        typer.Option(help="The longest that a flood puts off a retrain.", show_default="1"),
    ] = None,
    max_pool: Annotated[
        int | None, typer.Option(help="The most unlabelled chips to hold.", show_default="100000")
    ] = None,
    access_log: Annotated[
        bool | None, typer.Option("--access-log", help="Log every request.", show_default=False)
    ] = None,
    answer_log: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Append a JSON line for each answer.")
    ] = None,
) -> None:
    """Run the service. Each option is also an environment variable, SARSTREAM_<NAME>."""
    options = dict(locals())
    gc.disable()  # Until the libraries are loaded, collecting only takes time.

    from sarstream.api import server
    from sarstream.settings import ServiceSettings

    server.serve(ServiceSettings.load(**options))
