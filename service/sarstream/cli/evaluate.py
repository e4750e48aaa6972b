"""`sarstream evaluate`: score the live model, or a preset trained here, on labelled chips."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sarstream.cli.options import Label, Manifest, Scale, Split
from sarstream.cli.output import found_chips, report_failures, say, tracked
from sarstream.cli.serve import Overrides
from sarstream.errors import BadInput, Conflict, NotFound

if TYPE_CHECKING:
    from sarstream.client import Client
    from sarstream.datasets.batches import Loaded
    from sarstream.datasets.folders import Found
    from sarstream.evaluation.scoring import Read
    from sarstream.runtime.model import Model


def evaluate(
    test: Annotated[list[Path], typer.Argument(help="Labelled chips: files, or class folders.")],
    url: Annotated[
        str | None, typer.Option(help="Score this service's model. Default: SARSTREAM_URL.")
    ] = None,
    train: Annotated[
        list[Path] | None, typer.Option(help="Train a preset on these chips instead.")
    ] = None,
    preset: Annotated[
        str | None, typer.Option(help="The preset to train.", show_default="sar")
    ] = None,
    settings: Overrides = None,
    label: Label = None,
    manifest: Manifest = None,
    split: Split = None,
    train_manifest: Annotated[
        Path | None, typer.Option(metavar="CSV", help="The training chips' manifest.")
    ] = None,
    train_split: Annotated[
        str | None,
        typer.Option(help="MSTAR's split to learn.", show_default="the one that goes with --split"),
    ] = None,
    scale: Scale = None,
    out: Annotated[Path, typer.Option(help="The report goes to OUT/evaluate.")] = Path("reports"),
) -> None:
    """Score the live model, or a preset trained here, on labelled chips."""
    if (train and url) or not (train or url or os.environ.get("SARSTREAM_URL")):
        raise BadInput("Give either --url, to score a service, or --train, to train a preset here.")
    if not train and (preset or settings or train_manifest or train_split):
        raise BadInput("A service has its own preset and samples. Give these options with --train.")

    from rich.console import Console

    from sarstream.client import Client
    from sarstream.datasets import mstar
    from sarstream.datasets.batches import batches, decoded
    from sarstream.datasets.folders import find
    from sarstream.evaluation import scoring
    from sarstream.evaluation.report import Report
    from sarstream.runtime.presets import load_preset, read_overrides

    def read(chips: "Found", radar: bool) -> list["Read"]:
        loaded = batches(tracked(found_chips(chips), "Reading"), failed, scale)
        if usable := [chip for batch in loaded for chip in decoded(batch, failed, radar=radar)]:
            return usable
        raise BadInput("No chip could be read. See the causes above.")

    found = find(test, label, manifest, split)
    failed, skipped = found.failed, list(found.skipped)
    with report_failures(failed):
        report = Report(out / "evaluate", "Evaluation", Console())
        if train:
            chosen = load_preset(preset or "sar", read_overrides(settings) if settings else None)
            if not train_manifest and any(map(mstar.is_layout, train)):
                train_split = train_split or mstar.training_split(split)
            lessons = find(train, None, train_manifest, train_split)
            failed += lessons.failed
            skipped += lessons.skipped
            chips = scoring.one_spacing(read(lessons, chosen.radar), failed)
            tests = scoring.fair_tests(report, read(found, chosen.radar), chips, failed)
            report.note(f"The model is the preset {chosen.name}, on {len(chips):,} chips.")
            models = list(scoring.train(chosen, chips))
        else:
            with Client(url) as client:
                version, models = _versions(client)
                radar = models[-1].preset.radar
                stored = decoded(_samples(client), failed, radar=radar)
                tests = scoring.fair_tests(report, read(found, radar), stored, failed)
                report.note(f"The model is version {version} of {client.url}.")
                report.record("version", version)
        scoring.score(report, models, tests)
        report.record("skipped", {str(path): why for path, why in skipped})
        report.record("failed", {str(path): why for path, why in failed})
        report.save()
        say(f"Wrote {report.folder / 'report.md'}, with its JSON and plots.")


def _versions(client: "Client") -> tuple[int, list["Model"]]:
    """Return the serving version's number, and some kept models that lead up to it.

    They are downloaded, since a busy service may prune a version in the middle of a test.
    """
    from sarstream.evaluation.scoring import CURVE_POINTS
    from sarstream.runtime.model import Model

    if (serving := client.model()["version"]) is None:
        raise Conflict("The service has no model yet. Send chips of two classes first.")
    models = [Model.from_bytes(client.download(serving))]
    older = sorted(n for kept in client.versions(kept=True) if (n := kept["version"]) < serving)
    for version in older[:: len(older) // CURVE_POINTS + 1]:
        with suppress(NotFound):
            model = Model.from_bytes(client.download(version))
            if model.preset.fingerprint == models[-1].preset.fingerprint:
                models.insert(-1, model)
    return serving, models


def _samples(client: "Client") -> Iterator["Loaded"]:
    from sarstream.datasets.batches import Loaded

    for file in client.sample_files():
        yield Loaded(f"sample {file['id']}", file["data"], file["label"], file["scale"])
