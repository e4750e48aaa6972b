"""`sarstream classify`: name the objects in files, by the service or by a downloaded model."""

import csv
import json
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from sarstream.cli.options import DEFAULT_URL, PathsArgument, ScaleOption, SplitOption, UrlOption
from sarstream.cli.output import cell, found_chips, report_failures, say, tracked
from sarstream.datasets.found import Omission
from sarstream.errors import BadInput
from sarstream.records import Prediction, Upload
from sarstream.text import printable

if TYPE_CHECKING:
    from sarstream.client import Client

Row = dict[str, Any]


def classify(
    paths: PathsArgument,
    url: UrlOption = DEFAULT_URL,
    model: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A downloaded version, to use no service.")
    ] = None,
    format: Annotated[
        Literal["table", "csv", "json"], typer.Option(case_sensitive=False)
    ] = "table",
    split: SplitOption = None,
    scale: ScaleOption = None,
    top: Annotated[int, typer.Option(min=1, help="How many classes JSON's scores hold.")] = 5,
    version: Annotated[
        int | None, typer.Option(min=1, help="A kept version to ask, instead of the serving one.")
    ] = None,
) -> None:
    """Classify files or folders."""
    from sarstream.client import Client
    from sarstream.datasets.batches import load
    from sarstream.datasets.folders import find

    if model and version:
        raise BadInput("A model file is one version. Give --model or --version, not both.")
    found = find(paths, split=split, labelled=False)
    with report_failures(found.failed):
        uploads = load(tracked(found_chips(found), "Classifying"), found.failed, scale)
        if model:
            rows = _rows(_by_model_file(model, uploads, found.failed, top))
        else:
            with Client(url) as client:
                rows = _rows(predictions(client, uploads, found.failed, top, version))
        {"table": _table, "csv": _csv, "json": _json}[format](rows)


def predictions(
    client: "Client",
    uploads: Iterable[Upload],
    failed: list[Omission],
    top: int = 5,
    version: int | None = None,
) -> Iterator[tuple[Upload, Prediction]]:
    """Yield each chip that the service accepts, with its answer."""
    from sarstream.datasets.batches import named, request_each

    def request(batch: list[Upload]) -> list[Prediction]:
        answer = client.classify(named(batch), top=top, scale=batch[0]["scale"], version=version)
        return answer["predictions"]

    for batch, answers in request_each(uploads, failed, request):
        yield from zip(batch, answers, strict=True)


def _by_model_file(
    path: Path, uploads: Iterable[Upload], failed: list[Omission], top: int
) -> Iterator[tuple[Upload, Prediction]]:
    from sarstream.datasets.batches import in_batches, read_each
    from sarstream.runtime.model import Model

    model = Model.load(path)
    for batch in in_batches(uploads):
        pairs = list(read_each(batch, failed, model.reader))
        answers = model.classify([chip for _, chip in pairs], top)
        yield from zip((upload for upload, _ in pairs), answers, strict=True)


def _rows(answers: Iterable[tuple[Upload, Prediction]]) -> list[Row]:
    """Keep only each chip's name, so that memory does not grow with the files' sizes."""
    return [{"file": upload["name"], **answer} for upload, answer in answers]


def _table(rows: list[Row]) -> None:
    """Print the file last, so that a long path is not cut and does not shift the columns."""
    from rich.cells import cell_len, set_cell_size

    width = max(cell_len(printable(row["label"])) for row in [{"label": "label"}, *rows])
    say(f"{'label':<{width}}  confidence  novelty           file")
    for row in rows:
        label, mark = set_cell_size(printable(row["label"]), width), "unknown" * row["unknown"]
        say(
            f"{label}  {row['confidence']:>10.1%}  {row['novelty']:>7.2f}  {mark:<7}  {row['file']}"
        )


def _csv(rows: list[Row]) -> None:
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(["file", "label", "confidence", "unknown", "novelty"])
    for row in rows:
        figures = row["confidence"], json.dumps(row["unknown"]), row["novelty"]
        writer.writerow([cell(row["file"]), cell(row["label"]), *figures])


def _json(rows: list[Row]) -> None:
    print(json.dumps(rows, indent=2))
