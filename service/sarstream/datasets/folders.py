"""Find chips and their labels in folders, in the layouts that people commonly use."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from sarstream import formats
from sarstream.datasets import mstar
from sarstream.datasets.class_folders import class_folders
from sarstream.datasets.found import ChipFile, FoundChips
from sarstream.datasets.manifest import Manifest
from sarstream.errors import BadInput, SarstreamError
from sarstream.formats import phoenix
from sarstream.labels import clean_label

# An unreadable file with one of these endings is a failure. Any other is only skipped.
IMAGE_ENDINGS = {ending for known in formats.FORMATS for ending in known.extensions} | {
    *(".gif", ".webp", ".jp2", ".heic", ".avif", ".pgm", ".ppm", ".npz", ".h5")
}
PHOENIX_ENDING = re.compile(r"\.\d{3}")
SIDECARS = (".ovr", ".msk")  # GDAL's overviews and masks, which are TIFF files too.
HIDDEN = (".", "__MACOSX", "@eaDir", "$RECYCLE.BIN")


def find(
    paths: Iterable[Path],
    label: str | None = None,
    manifest: Path | None = None,
    split: str | None = None,
    *,
    labelled: bool = True,
) -> FoundChips:
    """Return the chips in files and folders, or with no paths, those that the manifest lists.

    A chip's label is `label` or the manifest's, else its Phoenix header's, else its folder's.
    """
    if label is not None and manifest is not None:
        raise BadInput("Both --label and --manifest were given. Give one of them.")
    label = None if label is None else clean_label(label)
    table = None if manifest is None else Manifest(manifest)
    roots, found = list(paths), FoundChips()
    if not roots and table is None:
        raise BadInput("No chips were named. Name files or folders, or give --manifest.")
    if split is not None:
        places = _select(roots, split, found)
    else:
        places = _search(roots or (table.files() if table else []), found, ask=table is None)
    listed = table.match(places, roots, found.skipped, found.failed) if table else {}
    for path, place in places.items():
        try:
            if not labelled:
                entry = ChipFile(path, None)
            elif path in listed:
                entry = ChipFile(path, *listed[path].values())
            else:
                entry = ChipFile(path, label or place.header or _folder_label(place, table))
            found.chips.append(entry)
        except BadInput as error:
            found.failed.append((path, str(error)))
    return found


class _Place(NamedTuple):
    """What a chip's header and folder say about its class."""

    header: str | None
    folder: str | BadInput
    loose: bool  # True if it is directly in a folder that was named, and not in a class folder.


def _folder_label(place: _Place, table: Manifest | None) -> str:
    if table and place.loose:
        raise BadInput(f"It has no label. Add it to {table.path}, or move it to a class folder.")
    if isinstance(place.folder, BadInput):
        raise place.folder
    return clean_label(place.folder)


def _select(roots: Sequence[Path], split: str, found: FoundChips) -> dict[Path, _Place]:
    """Take one of MSTAR's splits, which may be spread over several of the folders."""
    absent = {root: mstar.absent(root, split) for root in roots}
    wanted = mstar.SPLITS.get(split, ())
    holding = [root for root in roots if len(absent[root]) < len(wanted)]
    places = {
        path: _Place(None, label, False)
        for root in holding or roots
        for path, label in mstar.select(root, split)
    }
    found.skipped += [(r, f"It has no chips of {split!r}.") for r in roots if r not in holding]
    lacking = [str(view) for view in wanted if all(view in views for views in absent.values())]
    if lacking:
        found.skipped.append((f"part of {split!r}", f"Not found: {', '.join(lacking)}."))
    return places


def _search(roots: Sequence[Path], found: FoundChips, ask: bool) -> dict[Path, _Place]:
    places: dict[Path, _Place] = {}
    seen: set[str] = set()
    for root in roots:
        whole = root.is_dir()
        if whole and ask and mstar.is_layout(root):
            raise BadInput(
                f"{root} is laid out as MSTAR's CDs, which mix training and test chips. "
                f"Choose with --split: {', '.join(mstar.SPLITS)}."
            )
        headers: dict[Path, str | None] = {}
        for path in _walk(root, found) if whole else [root]:
            if (key := os.path.abspath(path)) not in seen:  # noqa: PTH100
                seen.add(key)
                _inspect(path, headers, found, named=not whole)
        _drop_previews(headers, found)
        top = root if whole else root.parent
        for folder, (home, paths) in class_folders(top, headers).items():
            view = mstar.identify(folder)
            for path in paths:
                name = view.label if view else _name(home)
                places[path] = _Place(headers[path], name, home == top and not view)
    return places


def _name(home: Path | None) -> str | BadInput:
    if home is None:
        return BadInput(
            "Its class is unclear, because chips lie both in a folder and in folders within it. "
            "Move it to a class folder, or give --label."
        )
    return Path(os.path.abspath(home)).name  # noqa: PTH100 (a link's own name is the label)


def _walk(root: Path, found: FoundChips) -> Iterator[Path]:
    """Yield the visible files in order, following links but never in a loop."""

    def unreadable(error: OSError) -> None:
        found.failed.append((error.filename, f"It cannot be read: {error.strerror}."))

    visited = {root.resolve()}
    for parent, folders, files in os.walk(root, onerror=unreadable, followlinks=True):
        here, hidden = Path(parent), {name for name in folders + files if name.startswith(HIDDEN)}
        found.skipped += [(here / name, "It is hidden.") for name in sorted(hidden)]
        below, folders[:] = sorted(set(folders) - hidden), []
        for name in sorted(below, key=lambda name: (here / name).is_symlink()):
            real = (here / name).resolve()
            if (here / name).is_symlink() and (
                real in visited or root.resolve().is_relative_to(real)
            ):
                found.skipped.append((here / name, "It links to a folder that is searched anyway."))
            else:
                visited.add(real)
                folders.append(name)
        yield from (here / name for name in sorted(set(files) - hidden))


def _inspect(path: Path, headers: dict[Path, str | None], found: FoundChips, named: bool) -> None:
    """Record a file as a chip with its header's label, or as skipped, or as failed."""
    ending = path.suffix.lower()
    try:
        head = _head(path)
        kind = formats.identify(head)
        if kind and (named or ending not in SIDECARS):
            headers[path] = phoenix.read_label(head) if kind.module == "phoenix" else None
        elif named or ending in IMAGE_ENDINGS or PHOENIX_ENDING.fullmatch(ending):
            formats.decode(head)  # It raises an error that names the cause.
        else:
            found.skipped.append((path, "It is not a chip."))
    except OSError as error:
        found.failed.append((path, f"It cannot be read: {error.strerror}."))
    except SarstreamError as error:
        found.failed.append((path, str(error)))


def _head(path: Path) -> bytes:
    if path.exists() and not path.is_file():
        return b"?"  # Opening a pipe would wait forever.
    with path.open("rb") as file:
        return file.read(phoenix.MAX_HEADER_BYTES)


def _drop_previews(headers: dict[Path, str | None], found: FoundChips) -> None:
    """MSTAR's CDs keep a picture of each Phoenix chip beside it."""
    raw = {
        path for path, label in headers.items() if label and PHOENIX_ENDING.fullmatch(path.suffix)
    }
    stems = {(path.parent, path.stem.casefold()) for path in raw}
    for path in [path for path, label in headers.items() if stems and label is None]:
        if (path.parent, path.name.partition(".")[0].casefold()) in stems:
            del headers[path]
            found.skipped.append((path, "It is a preview of the Phoenix chip beside it."))
