"""Run protocols on each rendering of MSTAR. Protocols that run together share their models."""

from collections import defaultdict
from pathlib import Path

import numpy as np

from sarstream.datasets import mstar
from sarstream.errors import BadInput
from sarstream.evaluation.experiments import EXPERIMENTS, measures, protocols, trials
from sarstream.evaluation.experiments.protocols import Measurement
from sarstream.evaluation.experiments.study import Study
from sarstream.evaluation.experiments.trials import Answers, Training, Trial
from sarstream.evaluation.report import Cell, Report, Spread
from sarstream.runtime.presets import load_preset

ORDERS = 3
QUICK_STEP = 8
DIGITS = {measures.auroc: 4, measures.calibration_error: 4, measures.chips: 0}

Results = dict[Trial, list[Answers]]


def run(study: Study) -> None:
    """Run the protocol that the study names, or else all of them."""
    preset = load_preset("sar", study.overrides)
    renderings = trials.renderings(study.data)
    chosen = _choose(study, renderings)
    plan = _plan(study.report, chosen, renderings)
    seeds, step = study.seeds(ORDERS), QUICK_STEP if study.quick else 1

    calls = [(preset, folder, list(shared), seeds, step) for (folder, _), shared in plan.items()]
    results: dict[str, Results] = defaultdict(dict)
    for (folder, _), answers in zip(
        plan, study.map(trials.run_trials, calls, "Learning"), strict=True
    ):
        results[renderings[folder]] |= answers

    study.report.note(f"Each column is a rendering, learned in {len(seeds)} random order(s).")
    for name, figures in chosen.items():
        needed = _trials(figures)
        if able := {key: found for key, found in results.items() if found.keys() >= needed}:
            _tabulate(study.report, name, figures, able)
            _plot(study.report, name, figures, able)


def _choose(study: Study, renderings: dict[Path, str]) -> dict[str, list[Measurement]]:
    chosen = dict(protocols.PROTOCOLS)
    advice = "To compare renderings, name a folder that holds several, such as JPEG and JPEG-e."
    if len(renderings) > 1:
        chosen["renderings"] = protocols.across(renderings)
    elif study.experiment == "renderings":
        raise BadInput(advice)
    elif study.experiment not in chosen:
        study.report.note(advice)
    return {study.experiment: chosen[study.experiment]} if study.experiment in chosen else chosen


def _trials(figures: list[Measurement]) -> set[Trial]:
    return {trial for _, _, *used in figures for trial in used}


def _plan(
    report: Report, chosen: dict[str, list[Measurement]], renderings: dict[Path, str]
) -> dict[tuple[Path, Training], set[Trial]]:
    """Group the trials by the model that they need. A protocol runs only on whole splits."""
    plan: dict[tuple[Path, Training], set[Trial]] = defaultdict(set)
    notes = []
    for folder, rendering in renderings.items():
        absent = {split: mstar.absent(folder, split) for split in mstar.SPLITS}
        left_out: dict[str, list[mstar.VehicleView]] = {}
        for name, figures in chosen.items():
            needed = _trials(figures)
            chips = {trial.training.chips for trial in needed} | {trial.test for trial in needed}
            if lacks := [view for c in chips if not c.rendering for view in absent[c.split]]:
                left_out[name] = lacks
                continue
            for trial in needed:
                plan[folder, trial.training].add(trial)
        if left_out:
            views = sorted({str(view) for views in left_out.values() for view in views})
            notes.append(
                f"Nothing is learned from {rendering} for {', '.join(left_out)}: it lacks "
                f"{', '.join(views[:5])}{' and more' * (len(views) > 5)}."
            )
    if not plan:
        raise BadInput(f"{' '.join(notes)} Name the folder that holds all of MSTAR's CDs.")
    for note in notes:
        report.note(note)
    return plan


def _tabulate(
    report: Report, name: str, figures: list[Measurement], results: dict[str, Results]
) -> None:
    def measured(figure: Measurement, found: Results) -> Spread:
        _, measure, *used = figure
        return Spread.of(map(measure, *(found[trial] for trial in used)), DIGITS.get(measure, 2))

    rows: list[list[Cell]] = [
        [f[0], *(measured(f, found) for found in results.values())] for f in figures
    ]
    report.table(name, f"{name}: {EXPERIMENTS[name].summary}", ["Figure", *results], rows)


def _plot(
    report: Report, name: str, figures: list[Measurement], results: dict[str, Results]
) -> None:
    """Plot the trial behind the protocol's first figure."""
    _, measure, *used = figures[0]
    runs = {rendering: found[used[0]] for rendering, found in results.items()}
    if measure is measures.calibration_error:
        shares = [1, 2, 5, 10, 20, 50, 100]
        series = {
            f"{rendering}: {measure_name}": [
                measures.least_confident(a, shares)[i] for a in answers
            ]
            for rendering, answers in runs.items()
            for i, measure_name in enumerate(["confidence", "accuracy"])
        }
        axes = {
            "xlabel": "Least confident share of the test chips, %",
            "ylabel": "Mean, %",
            "log": "x",
        }
        report.lines("reliability", "Confidence against accuracy", shares, series, **axes)
    elif measure is measures.auroc:
        rates = np.linspace(0, 20, 81)
        series = {key: [measures.caught(a, rates) for a in found] for key, found in runs.items()}
        axes = {"xlabel": "Known classes flagged, %", "ylabel": "Withheld vehicles flagged, %"}
        report.lines("novelty", "Novelty at every threshold", rates.tolist(), series, **axes)
    elif figures[0][0] == "Accuracy, %":
        for rendering, answers in runs.items():
            report.confusion(
                f"{name}-{rendering}",
                f"{name} on {rendering}, summed over the orders",
                [a.truth for a in answers],
                [a.predicted for a in answers],
            )
