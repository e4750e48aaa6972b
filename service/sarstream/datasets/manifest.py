"""Read a table of files and labels, in the forms that spreadsheets save."""

import csv
import io
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path, PureWindowsPath
from typing import NamedTuple, cast, get_args

from charset_normalizer import from_bytes

from sarstream.datasets.found import Omission
from sarstream.errors import BadInput
from sarstream.labels import class_key, clean_label
from sarstream.records import Scale

# Headings, without case, spaces or punctuation. If several are present, the first here is used.
FILE = (
    *("path", "filepath", "imagepath", "file", "filename", "imagename", "image", "chip"),
    *("imageid", "name", "id"),
)
LABEL = ("label", "labels", "classname", "class", "category", "target", "targettype", "type")
FILE_NAME = re.compile(r"[^\n]+\.\w{2,7}")
FORMULA_GUARD = re.compile(r"^'(?=\s*[=+@-])")  # `classify` and `export` put it before a formula.


class ManifestRow(NamedTuple):
    where: str
    file: str
    label: str
    scale: str
    fault: str | None = None

    def values(self) -> tuple[str, Scale | None]:
        if self.fault or not self.label:
            raise BadInput(f"{self.where} {self.fault or 'has no label. Fill it in.'}")
        if self.scale not in ("", *get_args(Scale)):
            raise BadInput(f"{self.where} has the scale {self.scale!r}. Use db or intensity.")
        return clean_label(self.label), cast(Scale, self.scale) or None


class Manifest:
    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            data = path.read_bytes()
        except OSError as error:
            raise BadInput(f"{path} cannot be read: {error.strerror}. Check the path.") from None
        text = from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
        if text is None:
            raise BadInput(f"{path} is not text in a known encoding. Save it as CSV UTF-8.")
        self.rows = list(_rows(path, str(text).lstrip("\ufeff")))

    def files(self) -> list[Path]:
        """Return the listed files that exist."""
        return [path for row in self.rows if (path := self._locate(row.file, []))]

    def match(
        self,
        chips: Iterable[Path],
        roots: Sequence[Path],
        skipped: list[Omission],
        failed: list[Omission],
    ) -> dict[Path, ManifestRow]:
        """Return each chip's row, and note the rows that name no chip."""
        exact = {_absolute(path): path for path in chips}
        endings = _by_ending(exact)
        folders = [root for root in roots if root.is_dir()]
        unread = {_absolute(path) for path, _ in failed if path}
        listed: dict[Path, ManifestRow] = {}
        for row in self.rows:
            if located := self._locate(row.file, folders):
                paths = [exact[key]] if (key := _absolute(located)) in exact else []
                if not paths and key not in unread:
                    skipped.append((row.where, f"{row.file} is not among the chips named."))
            elif not (paths := _search(row.file, endings)):
                failed.append((row.where, f"There is no chip {row.file!r}. Correct the row."))
            for path in paths:
                first = listed.setdefault(path, row)
                if len(paths) > 1:
                    fault = f"names {len(paths)} files. Give the file's folder too."
                    listed[path] = row._replace(fault=fault)
                elif (class_key(first.label), first.scale) != (class_key(row.label), row.scale):
                    listed[path] = row._replace(fault=f"contradicts {first.where}. Keep one.")
        return listed

    def _locate(self, file: str, folders: Sequence[Path]) -> Path | None:
        places = (base / file.replace("\\", "/") for base in (self.path.parent, *folders, Path()))
        return next(filter(os.path.isfile, places), None)


def _absolute(path: Path | str) -> str:
    return os.path.abspath(path)  # noqa: PTH100 (two links to one file are two chips)


def _parts(file: str) -> tuple[str, ...]:
    return tuple(map(class_key, PureWindowsPath(file).parts))


def _by_ending(chips: dict[str, Path]) -> dict[tuple[str, ...], list[Path]]:
    """Index chips by each tail of their paths, in any case, with and without the extension."""
    endings = defaultdict(list)
    for absolute, path in chips.items():
        *folders, name = _parts(absolute)
        for start in range(len(folders) + 1):
            for last in {name, class_key(path.stem)}:
                endings[(*folders[start:], last)].append(path)
    return endings


def _search(file: str, endings: dict[tuple[str, ...], list[Path]]) -> list[Path]:
    """Find a listed file. An absolute path from another machine may match by its last parts."""
    parts = _parts(file)
    starts = range(len(parts) - 1) if PureWindowsPath(file).anchor else [0]
    return next((endings[parts[start:]] for start in starts if parts[start:] in endings), [])


def _rows(path: Path, text: str) -> Iterator[ManifestRow]:
    tables = [_table(text, delimiter) for delimiter in ",;\t|"]
    tables.sort(key=lambda table: -sum(len(cells) > 1 for _, cells in table))
    for find_columns in (_by_heading, _by_content):
        for table in tables:
            for start, (_, cells) in enumerate(table[:50]):
                if columns := find_columns(cells, table[start + 1 :]):
                    named = FILE_NAME.fullmatch(cells[columns[0]])
                    headed = find_columns is _by_heading or not named
                    yield from _read(path, table[start + headed :], columns, cells, headed)
                    return
    raise BadInput(f"{path} has no columns of files and labels. Head them `file` and `label`.")


Table = list[tuple[int, list[str]]]
Columns = tuple[int, int, int | None]  # The columns of the file, the label and the scale.


def _table(text: str, delimiter: str) -> Table:
    """Return the rows that are not empty, each with its line number."""
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    try:
        rows = [(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
    except csv.Error:
        return []
    return [(line, cells) for line, cells in rows if any(cells)]


def _by_heading(cells: list[str], _: Table) -> Columns | None:
    headings = [re.sub(r"[\W_]", "", class_key(cell)) for cell in cells]
    file, label, scale = (
        next((headings.index(name) for name in names if name in headings), None)
        for names in (FILE, LABEL, ["scale"])
    )
    return None if file is None or label is None else (file, label, scale)


def _by_content(cells: list[str], rest: Table) -> Columns | None:
    """Without known headings there must be two columns, and only one may hold file names."""
    rows = [cells, *(cells for _, cells in rest)]
    filled = sorted({k for row in rows for k, cell in enumerate(row) if cell})
    if len(filled) != 2 or sum(map(bool, cells)) != 2:
        return None
    sample = rows[1:] or rows
    named = [sum(bool(FILE_NAME.fullmatch(r[k])) for r in sample if k < len(r)) for k in filled]
    if min(named) < len(sample) / 2 <= max(named):
        file = filled[named.index(max(named))]
        return file, sum(filled) - file, None
    return None


def _read(
    path: Path, table: Table, columns: Columns, top: list[str], headed: bool
) -> Iterator[ManifestRow]:
    for line, cells in table:
        if headed and cells == top:
            continue  # The heading is repeated where two manifests were joined.
        file, label, scale = (
            FORMULA_GUARD.sub("", cells[k]) if k is not None and k < len(cells) else ""
            for k in columns
        )
        fault = None
        if any(cells[len(top) :]) or "\n" in file + label:
            fault = "does not fit the columns. Check its quotes and separators."
        yield ManifestRow(f"{path} line {line}", file, label, scale.lower(), fault)
