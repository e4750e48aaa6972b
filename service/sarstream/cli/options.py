"""The options that several commands share. Use them as `url: UrlOption = DEFAULT_URL`."""

from pathlib import Path
from typing import Annotated

import typer

from sarstream.errors import BadInput
from sarstream.records import Scale

DEFAULT_URL = "http://127.0.0.1:8000"

ListedPathsArgument = Annotated[
    list[Path] | None,
    typer.Argument(
        help="Files, or folders to search at any depth. Default: those that are listed."
    ),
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
LabelFromOption = Annotated[
    str | None,
    typer.Option(metavar="PATTERN", help="Where a path has the class, such as '{label}/*/*'."),
]
BoxesOption = Annotated[
    Path | None,
    typer.Option(metavar="PATH", help="Cut chips by these COCO, VOC, YOLO or CSV annotations."),
]
ModelOption = Annotated[
    Path | None, typer.Option(metavar="FILE", help="A downloaded version, to use no service.")
]
VersionOption = Annotated[
    int | None, typer.Option(min=1, help="A kept version to use, instead of the serving one.")
]
ManifestOption = Annotated[
    Path | None, typer.Option(metavar="CSV", help="A table of files, labels and metadata.")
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


def refuse_with(cause: str, **options: object) -> None:
    """Refuse any of these options that was given, since it would have no effect."""
    for name, value in options.items():
        if value is not None and value is not False:
            raise BadInput(f"{cause}, so --{name.replace('_', '-')} has no use. Leave it out.")


def was_typed(context: typer.Context, name: str) -> bool:
    """Say whether an option is on the command line, and not a default or a variable's value."""
    source = context.get_parameter_source(name)
    return source is not None and source.name == "COMMANDLINE"
