"""`sarstream classify`: name the objects in files, by the service or by a downloaded model."""

import csv
import json
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from sarstream.cli.options import DEFAULT_URL, Paths, Scale, Split, Url
from sarstream.cli.output import cell, found_chips, report_failures, say, tracked
from sarstream.errors import BadInput
from sarstream.text import plain

if TYPE_CHECKING:
    from sarstream.client import Client, Prediction
    from sarstream.datasets.batches import Loaded
    from sarstream.datasets.folders import Omission

Row = dict[str, Any]


def classify(
    paths: Paths,
    url: Url = DEFAULT_URL,
    model: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A downloaded version, to use no service.")
    ] = None,
    format: Annotated[
        Literal["table", "csv", "json"], typer.Option(case_sensitive=False)
    ] = "table",
    split: Split = None,
    scale: Scale = None,
    top: Annotated[int, typer.Option(min=1, help="How many classes JSON's scores hold.")] = 5,
    version: Annotated[
        int | None, typer.Option(min=1, help="A kept version to ask, instead of the serving one.")
    ] = None,
) -> None:
    """Classify files or folders."""
    from sarstream.client import Client
    from sarstream.datasets.batches import batches
    from sarstream.datasets.folders import find

    if model and version:
        raise BadInput("A model file is one version. Give --model or --version, not both.")
    found = find(paths, split=split, labelled=False)
    with report_failures(found.failed):
        loaded = batches(tracked(found_chips(found), "Classifying"), found.failed, scale)
        if model:
            rows = list(_by_file(model, loaded, found.failed, top))
        else:
            with Client(url) as client:
                pairs = predictions(client, loaded, found.failed, top, version)
                rows = [{"file": chip.name, **answer} for chip, answer in pairs]
        {"table": _table, "csv": _csv, "json": _json}[format](rows)


def predictions(
    client: "Client",
    loaded: Iterable[list["Loaded"]],
    failed: list["Omission"],
    top: int = 5,
    version: int | None = None,
) -> Iterator[tuple["Loaded", "Prediction"]]:
    """Yield each chip that the service takes, with its answer."""
    from sarstream.datasets.batches import answered

    def ask(chips: list["Loaded"]) -> list["Prediction"]:
        files = [(chip.name, chip.data) for chip in chips]
        return client.classify(files, top=top, scale=chips[0].scale, version=version)["predictions"]

    for batch in loaded:
        for chips, answers in answered(batch, failed, ask):
            yield from zip(chips, answers, strict=True)


def _by_file(
    path: Path, loaded: Iterable[list["Loaded"]], failed: list["Omission"], top: int
) -> Iterator[Row]:
    from sarstream.datasets.batches import decoded
    from sarstream.runtime.model import Model

    model = Model.load(path)
    for batch in loaded:
        chips = list(decoded(batch, failed, radar=model.preset.radar, spacing=model.spacing))
        answers = model.classify([chip.pixels for _, chip in chips], top)
        for (file, _), answer in zip(chips, answers, strict=True):
            yield {"file": file.name, **answer}


def _table(rows: list[Row]) -> None:
    """Put the file last, so that a long path is never cut and never upsets the columns."""
    from rich.cells import cell_len, set_cell_size

    width = max(cell_len(plain(row["label"])) for row in [{"label": "label"}, *rows])
    say(f"{'label':<{width}}  confidence  novelty           file")
    for row in rows:
        label, mark = set_cell_size(plain(row["label"]), width), "unknown" * row["unknown"]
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
