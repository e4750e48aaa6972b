"""The options that several commands share. Use them as `url: UrlOption = DEFAULT_URL`."""

from pathlib import Path
from typing import Annotated

import typer

from sarstream.records import Scale

DEFAULT_URL = "http://127.0.0.1:8000"

PathsArgument = Annotated[
    list[Path], typer.Argument(help="Files, or folders to search at any depth.")
]
UrlOption = Annotated[
    str,
    typer.Option(
        envvar="SARSTREAM_URL", help="The service's address. Its key is read from SARSTREAM_KEY."
    ),
]
SplitOption = Annotated[
    str | None,
    typer.Option(help="The part of MSTAR's CD layout to take: train, standard, variants, ..."),
]
LabelOption = Annotated[str | None, typer.Option(help="One label for every chip.")]
ManifestOption = Annotated[
    Path | None, typer.Option(metavar="CSV", help="A table of files and their labels.")
]
ScaleOption = Annotated[
    Scale | None,
    typer.Option(case_sensitive=False, help="What the pixels measure, where files do not say."),
]
BandOption = Annotated[
    str | None, typer.Option(help="Take this one band of each file, by name or by number from 1.")
]
BandsOption = Annotated[
    str | None, typer.Option(metavar="VH,VV", help="Every chip has these bands. All are used.")
]
CalibratedOption = Annotated[
    bool | None, typer.Option(help="Levels are comparable between chips, so use them.")
]
DataDirOption = Annotated[
    Path | None, typer.Option(help="The folder of the embedded store.", show_default="models")
]
DatabaseUrlOption = Annotated[
    str | None, typer.Option(metavar="URL", help="A postgresql:// database, instead of a folder.")
]
SettingsOption = Annotated[
    Path | None, typer.Option(metavar="TOML", help="A file that overrides the preset's settings.")
]
