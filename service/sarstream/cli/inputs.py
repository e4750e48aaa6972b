"""Turn the options that name chips into files, for `send`, `classify` and `evaluate`."""

from pathlib import Path
from tempfile import TemporaryDirectory

import typer

from sarstream.cli.options import refuse_with
from sarstream.datasets.found import FoundChips


def find_chips(
    context: typer.Context,
    paths: list[Path] | None,
    *,
    boxes: Path | None = None,
    manifest: Path | None = None,
    split: str | None = None,
    label: str | None = None,
    label_from: str | None = None,
    labelled: bool = True,
) -> FoundChips:
    """Chips that are cut from scenes are kept in a temporary folder until the command ends."""
    if boxes is None:
        from sarstream.datasets.folders import find

        return find(paths or [], label, manifest, split, label_from=label_from, labelled=labelled)
    from sarstream.datasets.boxes import cut_boxes

    cause = "--boxes names the chips and their labels"
    refuse_with(cause, manifest=manifest, split=split, label_from=label_from)
    scratch = Path(context.with_resource(TemporaryDirectory(prefix="sarstream-boxes-")))
    return cut_boxes(paths or [], boxes, scratch, label, labelled=labelled)
