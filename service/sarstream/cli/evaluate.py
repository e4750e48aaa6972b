"""`sarstream evaluate`: score the live model, or a preset trained here, on labelled chips."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sarstream.cli.options import (
    LabelOption,
    ManifestOption,
    ScaleOption,
    SettingsOption,
    SplitOption,
)
from sarstream.cli.output import found_chips, report_failures, say, tracked
from sarstream.datasets.found import FoundChips
from sarstream.errors import BadInput, Conflict, NotFound, UnreadableModel
from sarstream.records import Upload, upload

if TYPE_CHECKING:
    from sarstream.client import Client
    from sarstream.evaluation.scoring import LabelledChip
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
    settings: SettingsOption = None,
    label: LabelOption = None,
    manifest: ManifestOption = None,
    split: SplitOption = None,
    train_manifest: Annotated[
        Path | None, typer.Option(metavar="CSV", help="The training chips' manifest.")
    ] = None,
    train_split: Annotated[
        str | None,
        typer.Option(help="MSTAR's split to learn.", show_default="the one that goes with --split"),
    ] = None,
    scale: ScaleOption = None,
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
    from sarstream.datasets.batches import load, read_each
    from sarstream.datasets.folders import find
    from sarstream.evaluation import scoring
    from sarstream.evaluation.report import Report
    from sarstream.formats import ChipReader
    from sarstream.runtime.presets import load_preset, read_overrides

    def read(files: FoundChips, reader: ChipReader) -> list["LabelledChip"]:
        uploads = load(tracked(found_chips(files), "Reading"), failed, scale)
        if usable := list(read_each(uploads, failed, reader)):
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
            training = find(train, None, train_manifest, train_split)
            failed += training.failed
            skipped += training.skipped
            reader = ChipReader(chosen.radar, training=True)
            chips = read(training, reader)
            tests = read(found, ChipReader(chosen.radar, reader.spacing))
            tests = scoring.without_duplicates(report, tests, chips)
            report.note(f"The model is the preset {chosen.name}, on {len(chips):,} chips.")
            models = list(scoring.train(chosen, chips))
        else:
            with Client(url) as client:
                version, models = _versions(client)
                reader = models[-1].reader
                stored = read_each(_samples(client), failed, ChipReader(reader.radar))
                tests = scoring.without_duplicates(report, read(found, reader), stored)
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
        with suppress(NotFound, UnreadableModel):
            model = Model.from_bytes(client.download(version))
            if model.preset.fingerprint == models[-1].preset.fingerprint:
                models.insert(-1, model)
    return serving, models


def _samples(client: "Client") -> Iterator[Upload]:
    for file in client.sample_files():
        yield upload(file["data"], f"sample {file['id']}", file["label"], file["scale"])
