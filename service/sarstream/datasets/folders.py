"""Find chips and their labels in folders, in the layouts that people commonly use."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from sarstream.datasets import exports, mstar
from sarstream.datasets.class_folders import check_one_reading, class_folders, is_part
from sarstream.datasets.file_index import absolute
from sarstream.datasets.found import ChipFile, FoundChips
from sarstream.datasets.label_pattern import LabelPattern
from sarstream.datasets.manifest import Manifest, read_row
from sarstream.datasets.search import chip_files
from sarstream.datasets.tables import Row
from sarstream.errors import BadInput
from sarstream.labels import class_key, clean_label


class _Place(NamedTuple):
    """Where a chip was found, and what that says about its class."""

    root: Path  # The file or folder that was named.
    stated: str | None  # By its Phoenix header, or by MSTAR's layout.
    home: Path | None = None  # Its class folder, if that is clear.
    loose: bool = False  # True if that is the folder that was named, and none within it.


def find(
    paths: Iterable[Path],
    label: str | None = None,
    manifest: Path | None = None,
    split: str | None = None,
    *,
    label_from: str | None = None,
    labelled: bool = True,
) -> FoundChips:
    """Return the chips in files and folders, or with no paths, those that the manifest lists.

    A chip's label is the manifest's, `label` or the one that the pattern `label_from` finds. Else
    it is its Phoenix header's, and else its folder's. An export brings its own manifest.
    """
    roots, found = list(paths), FoundChips()
    if not roots and manifest is None:
        raise BadInput("No chips were named. Name files or folders, or give --manifest.")
    label = None if label is None else clean_label(label)
    pattern = None if label_from is None else LabelPattern(label_from)
    own = [] if label or pattern else filter(None, map(exports.manifest_of, roots))
    tables = [Manifest(path) for path in ([manifest] if manifest else own)]
    if label and (pattern or any(table.has_labels for table in tables)):
        other = "--label-from" if pattern else "--manifest"
        raise BadInput(f"Both --label and {other} name the classes. Give one of them.")
    if pattern and not roots and tables[0].has_labels:
        raise BadInput("Both --label-from and --manifest name the classes. Give one of them.")
    if split is not None:
        places = _select(roots, split, found)
    else:
        places = _search(roots or tables[0].files(), found, ask=not tables)
    rows = {p: row for table in tables for p, row in table.match(places, roots, found).items()}

    by_folder: dict[Path, _Place] = {}
    for path, place in places.items():
        try:
            chip = read_row(path, rows[path], labelled) if path in rows else ChipFile(path, None)
            if not labelled:
                chip = chip._replace(label=None)
            elif chip.label is None and chip.role != "pool":
                name = label or (_matched(pattern, path, place) if pattern else place.stated)
                if name is None:
                    name = _folder_label(place, manifest, rows.get(path))
                    by_folder[path] = place
                chip = chip._replace(label=clean_label(name))
            found.chips.append(chip)
        except BadInput as error:
            found.failed.append((path, str(error)))
    _check_folders(by_folder, found)
    return found


def _matched(pattern: LabelPattern, path: Path, place: _Place) -> str:
    if name := pattern.label(path, place.root):
        return name
    below = f" below {place.root}" * (path != place.root)
    raise BadInput(f"Its path{below} does not fit {pattern.text!r}. Change --label-from.")


def _folder_label(place: _Place, manifest: Path | None, row: Row | None) -> str:
    if place.home is None:
        raise BadInput(
            "Its class is unclear, because chips lie both in a folder and in folders within it. "
            "Move it to a class folder, or give --label or --label-from."
        )
    if manifest and place.loose:
        if row:
            return row.read_label()  # It raises an error that names the cause.
        raise BadInput(f"It has no label. Add it to {manifest}, or move it to a class folder.")
    return Path(absolute(place.home)).name


def _check_folders(places: dict[Path, _Place], found: FoundChips) -> None:
    """Check the labels that come from folders' names alone."""
    homes: dict[Path, dict[Path, Path]] = defaultdict(dict)
    for path, place in places.items():
        if place.home and not place.loose:
            homes[place.root][path] = place.home
    for root, own in homes.items():
        check_one_reading(root, own)
    labels = [(str(c.label), c.path in places and places[c.path].loose) for c in found.chips]
    loose = {class_key(label): label for label, is_loose in labels if is_loose}
    # Several named folders are class folders, unless they are such as `train` and `test`.
    if len(loose) == 1 or all(map(is_part, loose)):
        classes = {class_key(label) for label, is_loose in labels if not is_loose}
        found.lone = next((label for key, label in loose.items() if key not in classes), None)


def _select(roots: Sequence[Path], split: str, found: FoundChips) -> dict[Path, _Place]:
    """Take one of MSTAR's splits, which may be spread over several of the folders."""
    absent = {root: mstar.absent(root, split) for root in roots}
    wanted = mstar.SPLITS.get(split, ())
    holding = [root for root in roots if len(absent[root]) < len(wanted)]
    places = {
        path: _Place(root, label)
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
    for root in roots:
        whole = root.is_dir()
        if whole and ask and mstar.is_layout(root):
            raise BadInput(
                f"{root} is laid out as MSTAR's CDs, which mix training and test chips. "
                f"Choose with --split: {', '.join(mstar.SPLITS)}."
            )
        headers = chip_files(root, found)
        top = root if whole else root.parent
        for folder, (home, paths) in class_folders(top, headers).items():
            view = mstar.identify(folder)
            for path in paths:
                stated = headers[path] or (view.label if view else None)
                places[path] = _Place(root, stated, home, home == top)
    return places
