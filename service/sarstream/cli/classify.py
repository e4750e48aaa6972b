"""`sarstream classify`: name the objects in files, by the service or by a downloaded model."""

import csv
import json
import sys
from collections.abc import Iterable, Iterator
from functools import cache, partial
from itertools import groupby
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from sarstream.cli.inputs import find_chips
from sarstream.cli.options import (
    DEFAULT_URL,
    BandOption,
    BoxesOption,
    ListedPathsArgument,
    ModelOption,
    ScaleOption,
    SplitOption,
    UrlOption,
    VersionOption,
    refuse_with,
    was_typed,
)
from sarstream.cli.output import found_chips, report_failures, say, tracked
from sarstream.datasets.found import Omission
from sarstream.records import Classified, Prediction, Upload
from sarstream.text import cell, printable

if TYPE_CHECKING:
    from sarstream.client import Client
    from sarstream.runtime.model import Model

Row = dict[str, Any]
Answer = tuple[Upload, Prediction, int | None]  # With the version. A model file does not state it.


def classify(
    context: typer.Context,
    paths: ListedPathsArgument = None,
    url: UrlOption = DEFAULT_URL,
    model: ModelOption = None,
    version: VersionOption = None,
    format: Annotated[
        Literal["table", "csv", "json"], typer.Option(case_sensitive=False)
    ] = "table",
    boxes: BoxesOption = None,
    split: SplitOption = None,
    scale: ScaleOption = None,
    band: BandOption = None,
    top: Annotated[int, typer.Option(min=1, help="How many classes JSON's scores hold.")] = 5,
) -> None:
    """Classify files or folders."""
    from sarstream.datasets.batches import load

    if model:
        refuse_with("--model needs no service", version=version, url=was_typed(context, "url"))
    if format != "json":
        refuse_with("Only --format json shows scores", top=was_typed(context, "top"))
    found = find_chips(context, paths, boxes=boxes, split=split, labelled=False)
    with report_failures(found.failed):
        uploads = partial(
            load, tracked(found_chips(found), "Classifying"), found.failed, scale, band
        )
        if model:
            from sarstream.runtime.model import Model

            local = Model.load(model)
            answers = _by_model(local, uploads(lambda: local.reader.bands), found.failed, top)
        else:
            from sarstream.client import Client

            client = context.with_resource(Client(url))
            bands = cache(lambda: client.model()["input"]["bands"])
            answers = _by_service(client, uploads(bands), found.failed, top, version)
        # Only each chip's name is kept, so that memory does not grow with the files' sizes.
        rows = [_row(*answer, cut=boxes is not None) for answer in answers]
        {"table": _table, "csv": _csv, "json": _json}[format](rows)


def predictions(
    client: "Client", uploads: Iterable[Upload], failed: list[Omission]
) -> Iterator[tuple[Upload, Prediction]]:
    """Yield each chip that the service accepts, with its answer."""
    return ((chip, answer) for chip, answer, _ in _by_service(client, uploads, failed, 1, None))


def _by_service(
    client: "Client",
    uploads: Iterable[Upload],
    failed: list[Omission],
    top: int,
    version: int | None,
) -> Iterator[Answer]:
    from sarstream.datasets.batches import request_each

    def request(batch: list[Upload]) -> Classified:
        chips = [(str(chip["name"]), chip["data"]) for chip in batch]
        scale, band = batch[0]["scale"], batch[0]["band"]
        return client.classify(chips, top=top, scale=scale, band=band, version=version)

    for _, alike in groupby(uploads, lambda chip: (chip["scale"], chip["band"])):
        for batch, answer in request_each(alike, failed, request):
            for chip, prediction in zip(batch, answer["predictions"], strict=True):
                yield chip, prediction, answer["model_version"]


def _by_model(
    model: "Model", uploads: Iterable[Upload], failed: list[Omission], top: int
) -> Iterator[Answer]:
    from sarstream.datasets.batches import in_batches, read_each

    for batch in in_batches(uploads):
        pairs = list(read_each(batch, failed, model.reader))
        answers = model.classify([chip for _, chip in pairs], top)
        yield from ((chip, answer, None) for (chip, _), answer in zip(pairs, answers, strict=True))


def _row(chip: Upload, answer: Prediction, version: int | None, cut: bool) -> Row:
    place: Row = {"file": chip["name"]}
    if cut:
        place = {"file": chip["meta"]["image"], "box": json.loads(f"[{chip['meta']['box']}]")}
    return {**place, **answer, "model_version": version}


def _table(rows: list[Row]) -> None:
    """Print the file last, so that a long path is not cut and does not shift the columns."""
    from rich.cells import cell_len, set_cell_size

    width = max(cell_len(printable(row["label"])) for row in [{"label": "label"}, *rows])
    say(f"{'label':<{width}}  confidence  novelty  version  {'':<18}  file")
    for row in rows:
        label, version = set_cell_size(printable(row["label"]), width), row["model_version"] or ""
        figures = f"{row['confidence']:>10.1%}  {row['novelty']:>7.2f}  {version:>7}"
        marks = f"{'few chips' * row['few_chips']:<9}  {'unknown' * row['unknown']:<7}"
        box = f"[{','.join(map(str, row['box']))}]" if "box" in row else ""
        say(f"{label}  {figures}  {marks}  {row['file']}{box}")


def _csv(rows: list[Row]) -> None:
    writer = csv.writer(sys.stdout, lineterminator="\n")
    figures = "confidence", "unknown", "novelty", "few_chips", "model_version"
    corners = ("xmin", "ymin", "xmax", "ymax") if rows and "box" in rows[0] else ()
    writer.writerow(["file", "label", *figures, *corners])
    for row in rows:
        cells = ("" if row[key] is None else json.dumps(row[key]) for key in figures)
        writer.writerow([cell(row["file"]), cell(row["label"]), *cells, *row.get("box", ())])


def _json(rows: list[Row]) -> None:
    print(json.dumps(rows, indent=2))
