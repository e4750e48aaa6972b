"""`sarstream backup`: copy a store, while its service runs, to a folder or to PostgreSQL."""

from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from sarstream.cli.output import say
from sarstream.cli.serve import DatabaseUrl, DataDir


def backup(
    destination: Annotated[
        str, typer.Argument(help="A new folder, or the postgresql:// URL of an empty database.")
    ],
    data_dir: DataDir = None,
    database_url: DatabaseUrl = None,
) -> None:
    """Copy a store, whole, while its service runs. To restore, serve the copy."""
    from sarstream.settings import Settings
    from sarstream.store import Database
    from sarstream.store.backup import copy

    source = Settings.load(data_dir=data_dir, database_url=database_url).store
    where = destination if "://" in destination else Path(destination)
    with (
        closing(Database.open(source, create=False)) as origin,
        closing(Database.open(where)) as to,
    ):
        say(f"Copied {copy(origin, to):,} samples, with their changes and the model versions.")
