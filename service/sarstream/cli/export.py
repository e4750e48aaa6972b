"""`sarstream export`: write the stored samples as class folders."""

from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from sarstream.cli.options import DatabaseUrlOption, DataDirOption, refuse_with
from sarstream.cli.output import say
from sarstream.errors import Conflict


def export(
    folder: Annotated[Path, typer.Argument(help="A new or empty folder.")],
    data_dir: DataDirOption = None,
    database_url: DatabaseUrlOption = None,
    url: Annotated[
        str | None, typer.Option(help="Read from this service, instead of from a store.")
    ] = None,
) -> None:
    """Write the samples' original bytes as class folders, with a manifest."""
    from sarstream.datasets import exports

    if folder.exists() and any(folder.iterdir()):
        raise Conflict(f"{folder} is not empty. Name a new folder.")
    if url is not None:
        from sarstream.client import Client

        refuse_with("--url names the samples", data_dir=data_dir, database_url=database_url)
        with Client(url) as client:
            count = exports.write(folder, client.sample_files())
    else:
        from sarstream.settings import ServiceSettings
        from sarstream.store import open_database, samples

        source = ServiceSettings.load(data_dir=data_dir, database_url=database_url).store
        with closing(open_database(source, create=False)) as store, store.read() as connection:
            every = samples.SampleFilter(role=None)
            count = exports.write(folder, samples.with_files(connection, every))
    say(f"Wrote {count:,} samples to {folder}.")
