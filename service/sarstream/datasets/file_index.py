"""Find the files that a manifest or an annotation names, however it writes their paths."""

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path, PureWindowsPath

from sarstream.labels import class_key


class FileIndex:
    def __init__(self, files: Iterable[Path]) -> None:
        self._exact = {absolute(path): path for path in files}

    def exactly(self, path: Path) -> list[Path]:
        return [self._exact[key]] if (key := absolute(path)) in self._exact else []

    def ending_in(self, file: str) -> list[Path]:
        """Return the files that fit. A path from another machine may fit by its last parts."""
        parts, endings = _parts(file), self._endings
        starts = range(len(parts) - 1) if PureWindowsPath(file).anchor else [0]
        return next((endings[parts[start:]] for start in starts if parts[start:] in endings), [])

    @cached_property
    def _endings(self) -> dict[tuple[str, ...], list[Path]]:
        """The files by each tail of their paths, in any case, with and without the extension."""
        endings = defaultdict(list)
        for key, path in self._exact.items():
            *folders, name = _parts(key)
            for start in range(len(folders) + 1):
                for last in {name, class_key(path.stem)}:
                    endings[(*folders[start:], last)].append(path)
        return endings


def locate(file: str, folders: Sequence[Path]) -> Path | None:
    """Return the file below the first folder that has it."""
    return next(filter(os.path.isfile, (base / file.replace("\\", "/") for base in folders)), None)


def absolute(path: Path | str) -> str:
    return os.path.abspath(path)  # noqa: PTH100 (two links to one file are two chips)


def _parts(file: str) -> tuple[str, ...]:
    return tuple(map(class_key, PureWindowsPath(file).parts))
