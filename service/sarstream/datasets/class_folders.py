"""Decide which of the folders above a chip names its class.

It is the chip's own folder, unless that is clearly only a part of a class: `T72/images/`,
`T72/2024-05-01/`, or `T72/blurred/` where T72 and its neighbours hold chips themselves.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path

PART = re.compile(
    r"(images?|imgs?|chips?|files|data|raw|more|extra|new|old|train(ing)?|test(ing)?|val(idation)?"
    r"|jpe?g|png|tiff?|bmp|npy|mat|hh|hv|vh|vv)"
    r"|(batch|part|pass|run|day|week|scene|set|flight|sub)[ _-]?\d+"
    r"|(19|20)\d\d([-_.]?\d\d){1,2}|\d+[ _-]?deg",
    re.IGNORECASE,
)


def class_folders(root: Path, chips: Iterable[Path]) -> dict[Path, tuple[Path | None, list[Path]]]:
    """Map each folder of chips to its class folder, or None if that is unclear, and its chips."""
    held: dict[Path, list[Path]] = defaultdict(list)
    for path in chips:
        held[path.parent].append(path)
    # Next to ordinary class folders such as `car` and `ship`, even `train` is a class.
    has_classes = {f.parent for f in held if f != root and not PART.fullmatch(f.name)}
    homes: dict[Path, Path] = {}
    counts: Counter[Path] = Counter()
    for folder, paths in held.items():
        home = folder
        while home != root and PART.fullmatch(home.name) and home.parent not in has_classes:
            home = home.parent
        homes[folder] = home
        counts[home] += len(paths)
    classes = _classes(root, counts)
    return {folder: (classes[homes[folder]], paths) for folder, paths in held.items()}


def _classes(root: Path, counts: Counter[Path]) -> dict[Path, Path | None]:
    """Decide, for each folder with others below it, whether it is a class or a group of classes."""
    below: dict[Path, list[Path]] = defaultdict(list)
    for home in counts:
        for above in home.parents[: len(home.parts) - len(root.parts)]:
            below[above].append(home)
    beside = Counter(home.parent for home in counts if home != root)
    classes: dict[Path, Path | None] = {home: home for home in counts}
    for folder in sorted(below, key=lambda folder: -len(folder.parts)):
        parts = below[folder]
        among_classes = folder != root and beside[folder.parent] > (folder in counts)
        if among_classes and (folder in counts or len(parts) == 1):
            classes |= dict.fromkeys(parts, folder)
        elif len(parts) == 1 and counts[folder] > counts[parts[0]]:
            classes[parts[0]] = None  # It may be a part of the class above, or a class of its own.
        elif folder in counts:
            classes[folder] = None
    return classes
