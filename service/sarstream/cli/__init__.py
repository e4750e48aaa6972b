"""The command line. Each command is a module with a function of the same name, listed below.

The modules import heavy packages inside their functions, so that every command starts fast.
"""

import importlib
import sys
from typing import Annotated

import typer

from sarstream.errors import SarstreamError

COMMANDS: list[str] = [
    "serve",
    "demo",
    "send",
    "classify",
    "status",
    "history",
    "undo",
    "pin",
    "unpin",
    "rebuild",
    "backup",
    "export",
    "evaluate",
    "reproduce",
]

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


def _show_version(asked: bool) -> None:
    if asked:
        from sarstream import __version__

        print(f"sarstream {__version__}")
        raise typer.Exit


@app.callback()
def _sarstream(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Learn to recognise objects in radar image chips, while serving."""


for _name in COMMANDS:
    app.command()(getattr(importlib.import_module(f"{__name__}.{_name}"), _name))


def main() -> None:
    from sarstream.cli.output import warn

    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        app(prog_name="sarstream")
    except (SarstreamError, OSError) as error:
        for line in f"Error: {error}".split("\n"):
            warn(line)
        sys.exit(1)
