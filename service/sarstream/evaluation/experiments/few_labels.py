"""Accuracy against the number of labels, when the other chips are in the pool."""

from collections.abc import Callable, Sequence
from functools import partial
from statistics import fmean

import numpy as np

from sarstream.errors import BadInput
from sarstream.evaluation.experiments import labelling, measures, optical_data, sensors, trials
from sarstream.evaluation.experiments.labelling import BATCH, Chips, Method, Outcome, Task
from sarstream.evaluation.experiments.study import Study
from sarstream.evaluation.experiments.trials import Answers, ChipSet
from sarstream.evaluation.report import Cell, Spread
from sarstream.formats import Array, Chip
from sarstream.runtime.presets import load_preset

SEEDS = 3
QUICK_STEP, QUICK_BUDGET = 4, 20
RUN = 10  # Consecutive files, which show one arc of azimuth.
NEVER_LABELLED = ("2S1", "D7", "ZIL131")
ASKED, RANDOM = "Asked for, with the pool", "At random, without it"

Runs = list[list[Outcome]]  # For each seed, the outcome of each fold.


def mstar(study: Study) -> None:
    preset, report = load_preset("sar", study.overrides), study.report
    rendering, name = next(iter(trials.renderings(study.data).items()))
    report.note(f"The chips are from the rendering {name}.")

    def load(split: str) -> Chips:
        images, labels, _ = trials.load(ChipSet(split), rendering, QUICK_STEP if study.quick else 1)
        if not images:
            raise BadInput(f"{rendering} lacks the split {split}. Name the folder of all the CDs.")
        return _radar(images, labels)

    task = Task(preset, load("train"), load("standard"))
    _compare(study, "standard", "The training set pooled, and the standard test", lambda _: [task])

    steep = load("eoc1")
    place = np.array([np.sum(steep.labels[:k] == label) for k, label in enumerate(steep.labels)])
    pooled, tested = (steep.take(np.flatnonzero(place // RUN % 2 == half)) for half in (0, 1))
    adapting = Task(preset, pooled, tested, budget=20, taught=load("eoc1-train"))
    _compare(study, "depression", "Taught at 17°, with half of 30° pooled", lambda _: [adapting])

    wrong = _run(study, labelling.asked, lambda _: [task._replace(wrong=5)], "Wrong labels")
    found = Spread.of((outcome.wrong_among_suspects for [outcome] in wrong), 1)
    rows: list[list[Cell]] = [
        ["Accuracy, %", _figure(wrong, measures.accuracy)],
        [f"Of them among the top {labelling.TOP_SUSPECTS} suspects", found],
    ]
    report.table("wrong-labels", "Five of the labels wrong", ["Figure", "Value"], rows)

    skipping = task._replace(never_labelled=NEVER_LABELLED)
    unnamed = _run(study, labelling.asked, lambda _: [skipping], "Vehicles never labelled")
    rows = [
        ["Their test chips flagged, %", _figure(unnamed, measures.flagged_withheld)],
        ["Other test chips flagged, %", _figure(unnamed, measures.flagged_known)],
        ["Accuracy on the others, %", _figure(unnamed, measures.accuracy_on_learned)],
    ]
    title = f"{', '.join(NEVER_LABELLED)} pooled, but never labelled"
    report.table("never-labelled", title, ["Figure", "Value"], rows)


def sentinel1(study: Study) -> None:
    preset = load_preset("sar", study.overrides)
    for name, title in (("terrain", "Sentinel-1 ground cover"), ("ships", "Sentinel-1 ships")):
        images, labels, folds = sensors.listed(study, f"{name}.csv")
        chips = _radar(images, labels.tolist())
        tasks = [
            Task(
                preset,
                chips.take(np.flatnonzero(folds != k)),
                chips.take(np.flatnonzero(folds == k)),
            )
            for k in np.unique(folds)
        ]
        _compare(study, name, f"{title}, each fold tested in turn", partial(_same, tasks))


def optical(study: Study) -> None:
    preset = load_preset("optical", study.overrides)
    data = optical_data.load(study, partial(_describe, preset.make_features().transform))
    chips = Chips(data.vectors, data.labels)

    def split(seed: int) -> list[Task]:
        pool, test = data.by_image(seed)
        return [Task(preset, chips.take(pool), chips.take(test))]

    _compare(study, "optical", "Four fifths of the images pooled, and the rest tested", split)


def _compare(study: Study, name: str, title: str, tasks: Callable[[int], list[Task]]) -> None:
    """Tabulate and plot the labels that were asked for beside as many random ones."""
    methods = {ASKED: labelling.asked, RANDOM: labelling.at_random}
    found = {how: _run(study, method, tasks, f"{name}: {how}") for how, method in methods.items()}
    batches = range(len(found[ASKED][0][0].answers))
    counts = [BATCH * (batch + 1) for batch in batches]
    rows: list[list[Cell]] = [
        [
            f"{counts[k]} labels: {figure}, %",
            *(_figure(runs, measure, k) for runs in found.values()),
        ]
        for k in (batches[len(batches) // 2 - 1], batches[-1])
        for figure, measure in (("accuracy", measures.accuracy), ("flagged", measures.flagged))
    ]
    inferred = [(fmean(o.inferred for o in run) for run in runs) for runs in found.values()]
    rows.append(["Labels inferred at the end", *(Spread.of(each, 0) for each in inferred)])
    study.report.table(name, title, ["Figure", *methods], rows)
    curves = {
        how: [[_measured(run, measures.accuracy, k) for k in batches] for run in runs]
        for how, runs in found.items()
    }
    study.report.lines(
        f"{name}-curve", title, counts, curves, xlabel="Labels", ylabel="Accuracy, %"
    )


def _run(study: Study, method: Method, tasks: Callable[[int], list[Task]], doing: str) -> Runs:
    seeds = study.seeds(SEEDS)
    calls = [
        (task._replace(budget=QUICK_BUDGET) if study.quick else task, seed)
        for seed in seeds
        for task in tasks(seed)
    ]
    outcomes, folds = study.map(method, calls, doing), len(calls) // len(seeds)
    return [outcomes[at : at + folds] for at in range(0, len(calls), folds)]


def _figure(runs: Runs, measure: Callable[[Answers], float], batch: int = -1) -> Spread:
    return Spread.of((_measured(run, measure, batch) for run in runs), 2)


def _measured(folds: list[Outcome], measure: Callable[[Answers], float], batch: int) -> float:
    """A fold without a model counts as 0."""
    answers = (outcome.answers[batch] for outcome in folds)
    return fmean(measure(each) if each else 0 for each in answers)


def _radar(images: Sequence[Array], labels: Sequence[str]) -> Chips:
    return Chips([Chip(image, radar=True) for image in images], np.array(labels))


def _same(tasks: list[Task], seed: int) -> list[Task]:
    return tasks


def _describe(transform: Callable[[list[Array]], Array], image: Array) -> Array:
    return transform([image])
