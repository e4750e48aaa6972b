"""`sarstream evaluate`: score a model, or a preset trained here, on labelled chips."""

import os
from pathlib import Path
from typing import Annotated

import typer

from sarstream.cli.inputs import find_chips
from sarstream.cli.options import (
    BandOption,
    BandsOption,
    BoxesOption,
    CalibratedOption,
    LabelFromOption,
    LabelOption,
    ListedPathsArgument,
    ManifestOption,
    ModelOption,
    ScaleOption,
    SettingsOption,
    SplitOption,
    VersionOption,
    refuse_with,
)
from sarstream.cli.output import report_failures, say, warn
from sarstream.datasets.found import FoundChips
from sarstream.errors import BadInput


def evaluate(
    context: typer.Context,
    test: ListedPathsArgument = None,
    url: Annotated[
        str | None, typer.Option(help="Score this service's model. Default: SARSTREAM_URL.")
    ] = None,
    version: VersionOption = None,
    model: ModelOption = None,
    train: Annotated[
        list[Path] | None, typer.Option(help="Train a preset on these chips instead.")
    ] = None,
    folds: Annotated[
        int | None, typer.Option(min=2, help="Cross-validate a preset on the chips instead.")
    ] = None,
    group: Annotated[
        str | None, typer.Option(metavar="KEY", help="Keep chips with one value in one fold.")
    ] = None,
    by: Annotated[
        list[str] | None, typer.Option(metavar="KEY", help="Score each value of this metadata.")
    ] = None,
    fail_under: Annotated[
        float | None,
        typer.Option(min=0, metavar="PERCENT", help="Exit with 1 below this accuracy."),
    ] = None,
    preset: Annotated[
        str | None, typer.Option(help="The preset to train.", show_default="sar")
    ] = None,
    settings: SettingsOption = None,
    label: LabelOption = None,
    label_from: LabelFromOption = None,
    manifest: ManifestOption = None,
    boxes: BoxesOption = None,
    split: SplitOption = None,
    train_manifest: Annotated[
        Path | None, typer.Option(metavar="CSV", help="The training chips' manifest.")
    ] = None,
    train_boxes: Annotated[
        Path | None, typer.Option(metavar="PATH", help="The training images' boxes.")
    ] = None,
    train_split: Annotated[
        str | None,
        typer.Option(help="MSTAR's split to learn.", show_default="the one that goes with --split"),
    ] = None,
    scale: ScaleOption = None,
    band: BandOption = None,
    bands: BandsOption = None,
    calibrated: CalibratedOption = None,
    out: Annotated[Path, typer.Option(help="The report goes to OUT/evaluate.")] = Path("reports"),
) -> None:
    """Score a service's model, a model file or a preset trained here, on labelled chips."""
    trained = bool(train or train_manifest or train_boxes)
    ways = sum(map(bool, (url, model, trained, folds)))
    if ways > 1 or not (ways or os.environ.get("SARSTREAM_URL")):
        raise BadInput(
            "Give either --url to score a service, --model to score a file, or --train or --folds "
            "to train a preset here."
        )
    if not (trained or folds):
        cause = "Only --train and --folds take settings"
        refuse_with(cause, preset=preset, settings=settings, bands=bands)
        refuse_with(cause, calibrated=calibrated is not None)
    if not trained:
        refuse_with("There is no --train", train_split=train_split)
    if not folds:
        refuse_with("There is no --folds", group=group)
    if model or trained or folds:
        refuse_with("Only a service has versions", version=version)
    if fail_under and fail_under < 1:
        raise BadInput(
            f"--fail-under is a percentage. Write {100 * fail_under:g}, not {fail_under}."
        )

    from rich.console import Console

    from sarstream.cli.evaluation_run import EvaluationRun
    from sarstream.client import Client
    from sarstream.datasets import mstar
    from sarstream.evaluation.report import Report
    from sarstream.runtime.presets import load_preset, read_overrides, with_input

    found = find_chips(
        context,
        test,
        boxes=boxes,
        manifest=manifest,
        split=split,
        label=label,
        label_from=label_from,
    )
    found.keep("train", "check")
    with report_failures(found.failed):
        _check_keys(found, by or [], group)
        if trained or folds:
            overrides = read_overrides(settings) if settings else None
            chosen = load_preset(preset or "sar", with_input(overrides, scale, bands, calibrated))
            scale = None  # It is now one of the preset's settings.
        report = Report(out / "evaluate", "Evaluation", Console())
        run = EvaluationRun(report, found, scale, band, by or [])
        if folds:
            accuracy = run.cross_validate(chosen, folds, group)
        elif trained:
            listed = train_manifest or train_boxes
            if not listed and any(map(mstar.is_layout, train or [])):
                train_split = train_split or mstar.training_split(split)
            training = find_chips(
                context,
                train,
                boxes=train_boxes,
                manifest=train_manifest,
                split=train_split,
                label_from=None if listed else label_from,
            )
            training.keep("train")
            accuracy = run.train(chosen, training)
        elif model:
            accuracy = run.score_file(model)
        else:
            accuracy = run.score_service(context.with_resource(Client(url)), version)
        say(f"Wrote {report.folder / 'report.md'}, with its JSON and plots.")
        if fail_under is not None and not accuracy >= fail_under:
            warn(f"The accuracy, {accuracy:.2f}%, is under {fail_under:g}%.")
            raise typer.Exit(1)


def _check_keys(found: FoundChips, by: list[str], group: str | None) -> None:
    keys = {key for chip in found.chips for key in chip.meta}
    for key in [*by, *([] if group is None else [group])]:
        if found.chips and key not in keys:
            fix = f"Choose from: {', '.join(sorted(keys))}" if keys else "Add it to a --manifest"
            raise BadInput(f"No chip has the metadata {key!r}. {fix}.")
