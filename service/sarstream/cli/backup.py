"""`sarstream backup`: copy a store, while its service runs, to a folder or to PostgreSQL."""

from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from sarstream.cli.options import DatabaseUrlOption, DataDirOption
from sarstream.cli.output import say


def backup(
    destination: Annotated[
        str, typer.Argument(help="A new folder, or the postgresql:// URL of an empty database.")
    ],
    data_dir: DataDirOption = None,
    database_url: DatabaseUrlOption = None,
) -> None:
    """Copy a store, whole, while its service runs. To restore, serve the copy."""
    from sarstream.settings import ServiceSettings
    from sarstream.store import connect_to, open_database
    from sarstream.store.backup import check_source, copy_store

    source = ServiceSettings.load(data_dir=data_dir, database_url=database_url).store
    where = destination if "://" in destination else Path(destination)
    with closing(open_database(source, create=False)) as origin:
        check_source(origin)
        with closing(connect_to(where)) as target:
            samples = copy_store(origin, target)
    say(f"Copied {samples:,} samples, with their changes and the model versions.")
