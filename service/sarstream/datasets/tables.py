"""Read a table with a column of files, in the forms that spreadsheets save."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, cast, get_args

from charset_normalizer import from_bytes

from sarstream.errors import BadInput
from sarstream.labels import class_key, clean_label
from sarstream.records import Scale

# Headings, without case, spaces or punctuation. If several are present, the first here is used.
FILE = (
    *("path", "filepath", "imagepath", "file", "filename", "imagename", "image", "chip"),
    *("imageid", "name", "id"),
)
LABEL = ("label", "labels", "classname", "class", "category", "target", "targettype", "type")
CORNERS = (
    ("xmin", "ymin", "xmax", "ymax"),
    ("x1", "y1", "x2", "y2"),
    ("left", "top", "right", "bottom"),
)
META = "meta."  # A heading with this prefix is metadata, whatever follows.
FILE_NAME = re.compile(r"[^\n]+\.\w{2,7}")
FORMULA_GUARD = re.compile(r"^'(?=\s*[=+@-])")  # `classify` puts it before a formula.
# What R, pandas, databases and spreadsheets write in an empty cell.
MISSING = re.compile(r"|NA|N/A|n/a|NaN|nan|NULL|null|<NA>|\\N|#N/A|#NV|#[A-Z/0]+[!?]")
WHOLE_NUMBER = re.compile(r"(-?\d+)[.,]0{1,2}")  # pandas writes 1.0 in a column that has gaps.


class Row(NamedTuple):
    """One row's cells, as they are written."""

    where: str
    file: str
    label: str | None  # None if the table has no such column.
    scale: str
    others: dict[str, str]  # By heading.
    fault: str | None = None

    def check(self) -> None:
        if self.fault:
            raise BadInput(f"{self.where} {self.fault}")

    def read_label(self) -> str:
        if self.label is None:
            raise BadInput(f"{self.where} has no label. Head a column `label`, or give --label.")
        label = unguarded(self.label)
        if MISSING.fullmatch(label):
            raise BadInput(f"{self.where} has no label. Fill it in.")
        whole = WHOLE_NUMBER.fullmatch(label)
        return clean_label(whole[1] if whole else label)

    def read_scale(self) -> Scale | None:
        if MISSING.fullmatch(self.scale):
            return None
        if class_key(self.scale) not in get_args(Scale):
            raise BadInput(
                f"{self.where} has the scale {self.scale!r}. Use amplitude, intensity or db."
            )
        return cast(Scale, class_key(self.scale))

    def read_meta(self) -> dict[str, str]:
        return {k.removeprefix(META): unguarded(v) for k, v in self.others.items() if v}

    def headings(self, names: tuple[str, ...]) -> list[str]:
        """Return the other columns' headings that have these names, or none if one is absent."""
        spellings = {_plain(heading): heading for heading in self.others}
        return [spellings[name] for name in names] if spellings.keys() >= set(names) else []


def unguarded(cell: str) -> str:
    return FORMULA_GUARD.sub("", cell)


def read_table(path: Path) -> list[Row]:
    text = _text(path).lstrip("\ufeff")
    tables = [_lines(text, delimiter) for delimiter in ",;\t|"]
    tables.sort(key=lambda table: -sum(len(cells) > 1 for _, cells in table))
    for find_columns in (_by_headings, _by_file_heading, _by_content):
        for table in tables:
            for start, (_, cells) in enumerate(table[:50]):
                if columns := find_columns(cells, table[start + 1 :]):
                    headed = not FILE_NAME.fullmatch(cells[columns[0]])
                    return list(_rows(path, table[start + headed :], columns, cells, headed))
    raise BadInput(f"{path} has no columns of files and labels. Head them `file` and `label`.")


Lines = list[tuple[int, list[str]]]
Columns = tuple[int, int | None, int | None]  # The columns of the file, the label and the scale.


def _text(path: Path) -> str:
    try:
        data = path.read_bytes()
    except OSError as error:
        raise BadInput(f"{path} cannot be read: {error.strerror}. Check the path.") from None
    if b"\0" not in data:
        with suppress(UnicodeDecodeError):
            return data.decode()  # The library takes some valid UTF-8 for Windows-1252.
    if (text := from_bytes(data, cp_isolation=["utf_16", "cp1252"]).best()) is None:
        raise BadInput(f"{path} is not text in a known encoding. Save it as CSV UTF-8.")
    return str(text)


def _lines(text: str, delimiter: str) -> Lines:
    """Return the rows that are not empty, each with its line number."""
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
    try:
        rows = [(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
    except csv.Error:
        return []
    return [(line, cells) for line, cells in rows if any(cells)]


def _plain(heading: str) -> str:
    return re.sub(r"[\W_]", "", class_key(heading))


def _headed(cells: list[str]) -> Columns | None:
    headings = [_plain(cell) for cell in cells]
    file, label, scale = (
        next((headings.index(name) for name in names if name in headings), None)
        for names in (FILE, LABEL, ["scale"])
    )
    return None if file is None else (file, label, scale)


def _by_headings(cells: list[str], _: Lines) -> Columns | None:
    columns = _headed(cells)
    return columns if columns and columns[1] is not None else None


def _by_file_heading(cells: list[str], rest: Lines) -> Columns | None:
    """A table may have no labels. Its headings must not be a title, or a row such as a.png,chip."""
    columns = _headed(cells)
    if not columns or not rest or len(rest[0][1]) > len(cells):
        return None
    files = [cell for cell in cells if FILE_NAME.fullmatch(cell) and not cell.startswith(META)]
    return None if files else columns


def _by_content(cells: list[str], rest: Lines) -> Columns | None:
    """Without known headings there must be two columns, and only one may hold file names."""
    rows = [cells, *(cells for _, cells in rest)]
    filled = sorted({k for row in rows for k, cell in enumerate(row) if cell})
    if len(filled) != 2 or sum(map(bool, cells)) != 2:
        return None
    sample = rows[1:] or rows
    named = [sum(bool(FILE_NAME.fullmatch(r[k])) for r in sample if k < len(r)) for k in filled]
    if not min(named) < len(sample) / 2 <= max(named):
        return None
    file = filled[named.index(max(named))]
    other = sum(filled) - file
    scales = cells[other].lower() in ("scale", *get_args(Scale))
    return (file, None, other) if scales else (file, other, None)


def _rows(
    path: Path, lines: Lines, columns: Columns, top: list[str], headed: bool
) -> Iterator[Row]:
    others = [(k, heading) for k, heading in enumerate(top) if heading and k not in columns]
    for heading, count in Counter(heading for heading in top if heading and headed).items():
        if count > 1:
            raise BadInput(f"{path} has {count} columns headed {heading!r}. Rename all but one.")
    for line, cells in lines:
        if headed and cells == top:
            continue  # The heading is repeated where two tables were joined.
        cells += [""] * (len(top) - len(cells))
        file, label, scale = ("" if k is None else cells[k] for k in columns)
        fault = None
        if any(cells[len(top) :]) or "\n" in file + label:
            fault = "does not fit the columns. Check its quotes and separators."
        yield Row(
            f"{path} line {line}",
            unguarded(file),
            None if columns[1] is None else label,
            scale,
            {heading: cells[k] for k, heading in others},
            fault,
        )
