"""An export is a folder of the stored samples' files, with a manifest that keeps all else.

A cell that starts with an apostrophe is text with Python's backslash escapes. So it is safe in a
spreadsheet, and is read back exactly.
"""

import csv
import hashlib
import re
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path
from typing import cast, get_args
from urllib.parse import unquote

from sarstream import formats
from sarstream.datasets.found import ChipFile, Origin
from sarstream.datasets.tables import META, Row, unguarded
from sarstream.errors import BadInput
from sarstream.records import Role, SampleFile
from sarstream.text import cell, printable

MANIFEST = "manifest.csv"
# Release 0.1.0 wrote only these columns, and wrote cells as `text.cell` does.
COLUMNS = "file", "label", "scale", "source", "arrived", "sent_as"
# Characters and names that some file system forbids or hides, such as Windows' device names.
_UNSAFE = re.compile(r'(?i)[/\\:*?"<>|%]|^\.|\.$|^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$)).')
_LONGEST_NAME = 200  # In bytes.
_ESCAPE = re.compile(r"\\([\\ntr]|x[0-9a-f]{2}|u[0-9a-f]{4}|U00(0[0-9a-f]|10)[0-9a-f]{4})")


def write(folder: Path, samples: Iterable[SampleFile]) -> int:
    """Write the samples, and return their number. The manifest comes last, once all are written."""
    rows = []
    for sample in samples:
        path = Path(
            "" if sample["role"] == "train" else f"_{sample['role']}",
            folder_name(sample["label"]) if sample["label"] else "",
            f"{sample['id']}{formats.extension(sample['data'])}",
        )
        (folder / path.parent).mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(sample["data"])
        arrived = datetime.fromisoformat(sample["arrived"]).isoformat()
        texts = sample["label"], sample["scale"], sample["source"], arrived, sample["name"]
        row = dict(zip(COLUMNS[1:], texts, strict=True))
        row |= {"role": sample["role"], "band": sample["band"]}
        row |= {META + key: value for key, value in sample["meta"].items()}
        cells = {_escaped(key): _escaped(text) for key, text in row.items() if text is not None}
        rows.append({"file": f"./{path.as_posix()}"} | cells)
    headings = [*COLUMNS, "role", "band"]
    headings += sorted({key for row in rows for key in row} - set(headings))
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / MANIFEST).open("w", encoding="utf-8-sig", newline="") as file:
        manifest = csv.DictWriter(file, headings)
        manifest.writeheader()
        manifest.writerows(rows)
    return len(rows)


def folder_name(label: str) -> str:
    """Return the label, percent-encoded where it could not be one ordinary folder's name."""
    name = _UNSAFE.sub(lambda found: f"%{ord(found[0]):02X}", label).encode()
    if len(name) > _LONGEST_NAME:
        name = name[:_LONGEST_NAME] + b"~" + hashlib.sha256(name).hexdigest()[:8].encode()
    return name.decode(errors="ignore")


def manifest_of(folder: Path) -> Path | None:
    """Return the folder's manifest, if the folder is an export."""
    if not (path := folder / MANIFEST).is_file():
        return None
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        return (
            path if tuple(re.findall(r"\w+", file.read(200))[: len(COLUMNS)]) == COLUMNS else None
        )


def is_export(row: Row) -> bool:
    return row.others.keys() >= set(COLUMNS[3:])


def read_row(path: Path, row: Row) -> ChipFile:
    read = _unescaped if "role" in row.others else unguarded
    texts = {read(heading): read(text) for heading, text in row.others.items() if text}
    label = read(row.label or "")
    if read is unguarded and cell(exact := unquote(path.parent.name)) == row.label:
        label = exact  # The cell lost some characters, which the folder's name has.
    role, band = texts.pop("role", "train"), texts.pop("band", None)
    if role not in get_args(Role):
        raise BadInput(f"{row.where} has the role {role!r}. Use train, check or pool.")
    if bool(label) == (role == "pool"):
        raise BadInput(f"{row.where} needs either a label or the role pool, and not both.")
    source, arrived, name = (texts.pop(heading, None) for heading in COLUMNS[3:])
    origin = Origin(name=name, source=source, arrived=arrived)
    meta = {heading.removeprefix(META): text for heading, text in texts.items()}
    return ChipFile(
        path, label or None, row.read_scale(), meta, None, band, cast(Role, role), origin
    )


def _escaped(text: str) -> str:
    if text and cell(text) == text == text.strip() and not text.startswith("'"):
        return text
    shown = printable(text.replace("\\", "\\\\"))
    return "'" + re.sub(r"\s$", lambda space: f"\\u{ord(space[0]):04x}", shown)


def _unescaped(text: str) -> str:
    if not text.startswith("'"):
        return text
    return _ESCAPE.sub(lambda found: found[0].encode().decode("unicode_escape"), text[1:])
