"""Tables 3, 4 and 5 and Figures 5 and 9, from one pass over growing training sets."""

from collections import defaultdict
from collections.abc import Sequence
from time import process_time
from typing import NamedTuple

import numpy as np

from sarstream.evaluation.experiments.dang.common import (
    TRAINING_CHIPS,
    LabelledVectors,
    classifier,
    factorisers,
    predict,
)
from sarstream.evaluation.experiments.trials import Labels
from sarstream.evaluation.report import Cell, Report, Spread, accuracy, accuracy_by_class
from sarstream.runtime.presets import Preset

SIZES = range(497, TRAINING_CHIPS + 1, 250)

TABLE_3 = {"NMF": 91.29, "L1-NMF": 92.84, "L½-NMF": 93.41}
CLASSES = "BMP2 BTR70 T72 BTR_60 2S1 BRDM_2 D7 T62 ZIL131 ZSU_23_4"
TABLE_4 = {  # By class, and then over all the chips.
    "INMF": (87.56, 97.25, 87.07, 90.84, 89.05, 88.32, 95.98, 90.47, 95.61, 96.71, 90.78),
    "L1-INMF": (91.65, 98.47, 89.00, 93.85, 93.07, 90.88, 97.45, 95.24, 98.18, 98.18, 93.69),
    "L½-INMF": (92.33, 98.98, 89.86, 93.33, 93.43, 91.24, 99.27, 94.87, 98.54, 99.64, 94.32),
}
TABLE_5 = ((80.99, 86.42), (85.08, 87.39), (87.79, 88.73))


class RecognitionRun(NamedTuple):
    sizes: list[int]
    predicted: dict[str, list[Labels]]  # For each method, after each of its fits.
    seconds: dict[str, list[float]]


def measure(
    preset: Preset, train: LabelledVectors, test: LabelledVectors, seed: int
) -> RecognitionRun:
    train, svm = train.shuffled(seed), classifier(preset)
    run = RecognitionRun(
        [train.scaled(size) for size in SIZES], defaultdict(list), defaultdict(list)
    )

    def step(method: str, prefix: str, start: int, end: int) -> None:
        basis, began = bases[prefix], process_time()
        (basis.partial_fit if start else basis.fit)(train.V[start:end])
        run.seconds[method].append(process_time() - began)
        run.predicted[method].append(predict(basis, svm, train.take(slice(end)), test))

    bases = factorisers(preset, seed)
    for index, size in enumerate(run.sizes):
        step("NMF", "", 0, size)
        if index < len(TABLE_5):
            run.predicted["frozen"].append(predict(bases[""], svm, train, test))
    for prefix in bases:
        if prefix:
            step(f"{prefix}NMF", prefix, 0, len(train.V))
        for start, end in zip([0, *run.sizes], run.sizes, strict=False):
            step(f"{prefix}INMF", prefix, start, end)
    return run


def write(report: Report, rendering: str, runs: Sequence[RecognitionRun], truth: Labels) -> None:
    def accuracies(method: str) -> list[list[float]]:
        return [[accuracy(truth, labels) for labels in run.predicted[method]] for run in runs]

    def spread(method: str, fit: int = -1) -> Spread:
        return Spread.of(curve[fit] for curve in accuracies(method))

    def summary(method: str, published: float) -> list[Cell]:
        ours, plain = spread(method), spread(method.rpartition("-")[2])
        gain = Spread.of(np.subtract(ours.runs, plain.runs)) if "-" in method else None
        return [method, published, ours, max(ours.runs), gain]

    def table(number: str, title: str, header: list[str], rows: list[list[Cell]]) -> None:
        name = f"table-{number}-{rendering}".replace(" ", "-")
        report.table(name, f"Table {number} on {rendering}: {title}", header, rows)

    header = ["Method", "Published", "Mean", "Best run", "Gain from the penalty"]
    table("3", "batch accuracy, %", header, [summary(*entry) for entry in TABLE_3.items()])
    table("4", "incremental accuracy, %", header, [summary(m, v[-1]) for m, v in TABLE_4.items()])

    header = ["Class"]
    by_class: list[list[Cell]] = [[name] for name in CLASSES.split()]
    for method, published in TABLE_4.items():
        found = [accuracy_by_class(truth, run.predicted[method][-1]) for run in runs]
        best = found[int(np.argmax(spread(method).runs))]
        header += [f"{method} {column}" for column in ("published", "mean", "best run")]
        for row, name, figure in zip(by_class, CLASSES.split(), published, strict=False):
            row += [figure, Spread.of(each[name] for each in found), best[name]]
    table("4 by class", "accuracy, %", header, by_class)

    sizes = runs[0].sizes
    table(
        "5",
        "accuracy with a frozen NMF basis, %",
        ["Frozen at", "Then, published", "Then", "After all chips, published", "After all chips"],
        [
            [sizes[index], then, spread("NMF", index), final, spread("frozen", index)]
            for index, (then, final) in enumerate(TABLE_5)
        ],
    )

    methods = [*TABLE_4, "NMF"]
    report.lines(
        f"figure-5-{rendering}",
        f"Figure 5 on {rendering}: time to take in one more batch",
        sizes[1:],
        {method: [run.seconds[method][1:] for run in runs] for method in methods},
        xlabel="Training chips",
        ylabel="CPU seconds",
    )
    report.lines(
        f"figure-9-{rendering}",
        f"Figure 9 on {rendering}: accuracy as chips arrive",
        sizes,
        {method: accuracies(method) for method in methods},
        xlabel="Training chips",
        ylabel="Accuracy, %",
    )
