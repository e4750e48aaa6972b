"""A manifest is a table of files, with their labels, scales and metadata."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from sarstream.datasets import exports
from sarstream.datasets.file_index import FileIndex, absolute, locate
from sarstream.datasets.found import ChipFile, FoundChips
from sarstream.datasets.tables import CORNERS, META, Row, read_table
from sarstream.errors import BadInput
from sarstream.labels import class_key

BOX_COLUMNS = (*CORNERS, ("x", "y", "w", "h"), ("x", "y", "width", "height"), ("bbox",))


class Manifest:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.rows = read_table(path)
        self.has_labels = any(row.label is not None for row in self.rows)
        for names in BOX_COLUMNS:
            if self.rows and (headings := self.rows[0].headings(names)):
                raise BadInput(
                    f"{path} holds boxes ({', '.join(headings)}). To cut them out, give it as "
                    f"--boxes. If the files are chips already, head those columns "
                    f"{META}{headings[0]} and so on."
                )

    def files(self) -> list[Path]:
        """Return the listed files that exist."""
        folders = self.path.parent, Path()
        return [path for row in self.rows if (path := locate(row.file, folders))]

    def match(
        self, chips: Iterable[Path], roots: Sequence[Path], found: FoundChips
    ) -> dict[Path, Row]:
        """Return each chip's row, and note the rows that name no chip."""
        index = FileIndex(chips)
        folders = [self.path.parent, *(root for root in roots if root.is_dir()), Path()]
        unread = {absolute(path) for path, _ in found.failed if path}
        listed: dict[Path, Row] = {}
        for row in self.rows:
            if located := locate(row.file, folders):
                if not (paths := index.exactly(located)) and absolute(located) not in unread:
                    found.skipped.append((row.where, f"{row.file} is not among the chips named."))
            elif not (paths := index.ending_in(row.file)):
                found.failed.append((row.where, f"There is no chip {row.file!r}. Correct the row."))
            for path in paths:
                first = listed.setdefault(path, row)
                if len(paths) > 1:
                    fault = f"names {len(paths)} files. Give the file's folder too."
                    listed[path] = row._replace(fault=fault)
                elif first is not row and _meaning(first) != _meaning(row):
                    listed[path] = row._replace(fault=f"contradicts {first.where}. Keep one.")
        return listed


def read_row(path: Path, row: Row, labelled: bool) -> ChipFile:
    """Return the chip that a row describes. Its label is None if the table has no labels."""
    row.check()
    if exports.is_export(row):
        return exports.read_row(path, row)
    label = row.read_label() if labelled and row.label is not None else None
    return ChipFile(path, label, row.read_scale(), row.read_meta())


def _meaning(row: Row) -> tuple[str, str]:
    return class_key(row.label or ""), row.scale.lower()
