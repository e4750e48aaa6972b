"""Decide which of the folders above a chip names its class.

It is the chip's own folder, unless that is clearly only a part of a class: `T72/images/`,
`T72/2024-05-01/`, or `T72/blurred/` where T72 and its neighbours hold chips themselves. A layout
that can be read in two ways is refused.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import combinations
from pathlib import Path

from sarstream.datasets.label_pattern import LabelPattern
from sarstream.errors import BadInput

PART = re.compile(
    r"images?|imgs?|chips?|files|data|raw|more|extra|new|old|jpe?g|png|tiff?|bmp|npy|mat|[hv]{2}"
    r"|(train(ing)?|test(ing)?|val(id|idation)?|eval)([ _-]?(set|data|images))?"
    r"|(batch|part|pass|run|day|week|scene|set|flight|sub|fold)[ _-]?\d+|(sn|serial)[ _-]\w+"
    r"|(19|20)\d\d([-_.]?\d\d){1,2}|\d+[ _-]?deg",
    re.IGNORECASE,
)
PREFIX = re.compile(r"([^\W\d_][^_]*)_")  # A word that starts a file's name, such as `Cargo_`.


def is_part(name: str) -> bool:
    """Say whether a folder's name is usual for a part of a class or of a data set."""
    return PART.fullmatch(name) is not None


def class_folders(root: Path, chips: Iterable[Path]) -> dict[Path, tuple[Path | None, list[Path]]]:
    """Map each folder of chips to its class folder, or None if that is unclear, and its chips."""
    held: dict[Path, list[Path]] = defaultdict(list)
    for path in chips:
        held[path.parent].append(path)
    # Next to ordinary class folders such as `car` and `ship`, even `train` is a class.
    has_classes = {f.parent for f in held if f != root and not is_part(f.name)}
    homes: dict[Path, Path] = {}
    counts: Counter[Path] = Counter()
    for folder, paths in held.items():
        home = folder
        while home != root and is_part(home.name) and home.parent not in has_classes:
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
        if among_classes and folder in counts:
            classes |= dict.fromkeys(parts, folder)
        elif len(parts) == 1 and counts[folder] > counts[parts[0]]:
            classes[parts[0]] = None  # It may be a part of the class above, or a class of its own.
        elif folder in counts:
            classes[folder] = None
    return classes


def check_one_reading(root: Path, homes: dict[Path, Path]) -> None:
    """Refuse a layout whose classes may be elsewhere than in these class folders of its chips."""
    if not (rival := _file_names(homes) or _outer_folders(root, homes)):
        return
    example, other = rival
    inner = "**/{label}" + "/*" * len(example.relative_to(homes[example]).parts)
    readings = []
    for pattern in map(LabelPattern, (other, inner)):
        names = sorted({name for path in homes if (name := pattern.label(path, root))})
        shown = ", ".join(names[:6]) + ", ..." * (len(names) > 6)
        readings.append(f"  --label-from '{pattern.text}' gives {shown}")
    raise BadInput(
        f"The classes in {root} can be read in two ways, as for {example}. Choose one:\n"
        + "\n".join(readings)
    )


def _outer_folders(root: Path, homes: dict[Path, Path]) -> tuple[Path, str] | None:
    """If the folders above the class folders differ too, return a chip and a pattern for those."""
    chips = {home: path for path, home in homes.items()}
    above = {home: home.relative_to(root).parts[:-1] for home in chips}
    named = {home: [name for name in names if not is_part(name)] for home, names in above.items()}
    for home in chips:
        for level, name in enumerate(named[home]):
            if any(others[level : level + 1] != [name] for others in named.values()):
                return chips[home], "*/" * above[home].index(name) + "{label}/**"
    return None


def _file_names(homes: dict[Path, Path]) -> tuple[Path, str] | None:
    """The same, if two folders look like renderings of chips that have labels in their names."""
    held: dict[Path, dict[str, Path]] = defaultdict(dict)
    for path, home in homes.items():
        if (prefix := PREFIX.match(path.name)) and not is_part(prefix[1]):
            held[home][path.stem] = path
    for one, other in combinations(sorted(held), 2):
        if one.parent == other.parent and held[one].keys() == held[other].keys():
            prefixes = {stem.partition("_")[0] for stem in held[one]}
            if len(prefixes) > 1 or other.name.startswith(f"{one.name}_"):
                return next(iter(held[one].values())), "**/{label}_*"
    return None
