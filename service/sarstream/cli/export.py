"""`sarstream export`: write the stored samples as class folders."""

import csv
import hashlib
import re
from contextlib import closing
from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from sarstream.cli.options import DatabaseUrlOption, DataDirOption
from sarstream.cli.output import cell, say
from sarstream.errors import Conflict

MANIFEST = "manifest.csv"
# Characters and names that some file system forbids or hides, such as Windows' device names.
_UNSAFE = re.compile(r'(?i)[/\\:*?"<>|%]|^\.|\.$|^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$)).')
_LONGEST_NAME = 200  # In bytes.


def export(
    folder: Annotated[Path, typer.Argument(help="A new or empty folder.")],
    data_dir: DataDirOption = None,
    database_url: DatabaseUrlOption = None,
) -> None:
    """Write the samples' original bytes as class folders, with a manifest."""
    from sarstream import formats
    from sarstream.settings import ServiceSettings
    from sarstream.store import open_database, samples

    source = ServiceSettings.load(data_dir=data_dir, database_url=database_url).store
    if folder.exists() and any(folder.iterdir()):
        raise Conflict(f"{folder} is not empty. Name a new folder.")
    with closing(open_database(source, create=False)) as database, database.read() as connection:
        folder.mkdir(parents=True, exist_ok=True)
        count = 0
        with (folder / MANIFEST).open("w", encoding="utf-8-sig", newline="") as file:
            manifest = csv.writer(file)
            manifest.writerow(["file", "label", "scale", "source", "arrived", "sent_as"])
            for sample in samples.with_files(connection, samples.SampleFilter()):
                name = f"{sample['id']}{formats.extension(sample['data'])}"
                path = Path(folder_name(sample["label"]), name)
                (folder / path.parent).mkdir(exist_ok=True)
                (folder / path).write_bytes(sample["data"])
                arrived = datetime.fromisoformat(sample["arrived"]).isoformat()
                row = sample["label"], sample["scale"], sample["source"], arrived, sample["name"]
                manifest.writerow([f"./{path.as_posix()}", *(cell(text or "") for text in row)])
                count += 1
    say(f"Wrote {count:,} samples to {folder}.")


def folder_name(label: str) -> str:
    """Return the label, percent-encoded where it could not be one ordinary folder's name."""
    name = _UNSAFE.sub(lambda found: f"%{ord(found[0]):02X}", label).encode()
    if len(name) > _LONGEST_NAME:
        name = name[:_LONGEST_NAME] + b"~" + hashlib.sha256(name).hexdigest()[:8].encode()
    return name.decode(errors="ignore")
