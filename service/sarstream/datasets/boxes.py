"""Cut a chip for each box that an annotation draws on a larger image."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

from sarstream.datasets.annotations import Box, read_boxes
from sarstream.datasets.file_index import FileIndex, absolute, locate
from sarstream.datasets.found import ChipFile, FoundChips
from sarstream.datasets.scenes import Scene, Window, open_scene
from sarstream.datasets.search import chip_files
from sarstream.errors import BadInput, TooLarge
from sarstream.formats import MAX_PIXELS, MAX_SIDE
from sarstream.labels import clean_label

# A chip is a square around the box. Its margin is a share of the box's longer side.
MARGIN, LEAST_MARGIN, LEAST_SIDE = 0.25, 16, 96
MAX_OFFSET = 8  # At a scene's edge, the chip is trimmed to keep the box this near its middle.
ANNOTATION_ENDINGS = (".json", ".xml", ".txt", ".csv", ".yaml", ".names")


def cut_boxes(
    roots: Sequence[Path],
    annotations: Path,
    scratch: Path,
    label: str | None = None,
    *,
    labelled: bool = True,
) -> FoundChips:
    """Write the chips into the folder `scratch`. With no `roots`, search beside the annotations."""
    found = FoundChips()
    boxes = read_boxes(annotations, found.failed)
    roots = roots or [annotations.parent]
    scenes = [path for root in roots for path in chip_files(root, found)]
    found.skipped = [s for s in found.skipped if not str(s[0]).endswith(ANNOTATION_ENDINGS)]
    by_scene = _by_scene(boxes, scenes, annotations, roots, found)
    found.skipped += [(path, "It has no boxes.") for path in scenes if path not in by_scene]
    for path, own in by_scene.items():
        try:
            with open_scene(path) as scene:
                # Row order lets a PNG or a JPEG be decoded only once.
                for box in sorted(own, key=lambda box: box.corners[1]):
                    file = scratch / str(len(found.chips))
                    try:
                        name = clean_label(label or box.label()) if labelled else None
                        found.chips.append(_cut(scene, path, box, file, name))
                    except (BadInput, TooLarge) as error:
                        found.failed.append((f"a box of {path}", str(error)))
        except BadInput as error:
            found.failed.append((path, str(error)))
    return found


def _by_scene(
    boxes: list[Box],
    scenes: list[Path],
    annotations: Path,
    roots: Sequence[Path],
    found: FoundChips,
) -> dict[Path, list[Box]]:
    by_names: dict[tuple[str, ...], list[Box]] = defaultdict(list)
    for box in boxes:
        by_names[box.image].append(box)
    index, folders = FileIndex(scenes), [root for root in roots if root.is_dir()]
    by_scene: dict[Path, list[Box]] = defaultdict(list)
    unread = {absolute(path) for path, _ in found.failed if path}
    uses = Counter(name for names in by_names for name in set(names))
    for (first, *others), own in by_names.items():
        # A bare name is no guide if two annotations have it, as `train/a` and `val/a` do.
        names = [first, *(name for name in others if uses[name] == 1)]
        located = locate(first, [*folders, annotations.parent, Path()])
        fitting = [index.exactly(located)] if located else []
        paths = next(filter(None, [*fitting, *map(index.ending_in, names)]), [])
        if len(paths) == 1:
            by_scene[paths[0]] += own
        elif paths:
            cause = f"{first!r} fits both {paths[0]} and {paths[1]}. Name only one's folder."
            found.failed.append((own[0].where, cause))
        elif folders and not located:
            cause = f"There is no image {first!r}. Name the folder that holds it."
            found.failed.append((own[0].where, cause))
        elif not located or absolute(located) not in unread:
            found.skipped.append((own[0].where, f"{first} is not among the images named."))
    return by_scene


def _cut(scene: Scene, path: Path, box: Box, file: Path, label: str | None) -> ChipFile:
    left, top, right, bottom = corners = box.in_pixels(scene.width, scene.height)
    longer = max(right - left, bottom - top)
    side = max(LEAST_SIDE, longer + 2 * max(LEAST_MARGIN, MARGIN * longer))
    side = min(side, max(MAX_SIDE, longer))
    window: Window = _span(top, bottom, side, scene.height), _span(left, right, side, scene.width)
    if (window[0].stop - window[0].start) * (window[1].stop - window[1].start) > MAX_PIXELS:
        raise TooLarge(f"{box.where} covers a whole scene. Draw a box around each object.")
    file.write_bytes(scene.cut(window))
    text = ",".join(f"{round(corner, 2):.10g}" for corner in corners)
    meta = box.meta | {"image": str(path), "box": text}
    return ChipFile(file, label, box.scale, meta, f"{path}[{text}]")


def _span(start: float, end: float, side: float, length: int) -> slice:
    """Return the chip's rows or columns, given the box's and the scene's."""
    middle = (max(start, 0) + min(end, length)) / 2
    reach = min(side / 2, min(middle, length - middle) + 2 * MAX_OFFSET)
    first = round(middle - reach)
    return slice(max(first, 0), min(first + round(2 * reach), length))
