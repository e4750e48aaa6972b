"""The options that several commands share. Use them as `url: Url = DEFAULT_URL`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

DEFAULT_URL = "http://127.0.0.1:8000"

Paths = Annotated[list[Path], typer.Argument(help="Files, or folders to search at any depth.")]
Url = Annotated[
    str,
    typer.Option(
        envvar="SARSTREAM_URL", help="The service's address. Its key is read from SARSTREAM_KEY."
    ),
]
Split = Annotated[
    str | None,
    typer.Option(help="The part of MSTAR's CD layout to take: train, standard, variants, ..."),
]
Label = Annotated[str | None, typer.Option(help="One label for every chip.")]
Manifest = Annotated[
    Path | None, typer.Option(metavar="CSV", help="A table of files and their labels.")
]
Scale = Annotated[
    Literal["amplitude", "intensity", "db"] | None,
    typer.Option(case_sensitive=False, help="What the pixels measure, where files do not say."),
]
