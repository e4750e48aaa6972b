"""The optical preset on UC Merced, split by image and learned as a stream."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sarstream.evaluation.experiments import measures, optical_data
from sarstream.evaluation.experiments.optical_data import DescribedImages
from sarstream.evaluation.experiments.study import Study
from sarstream.evaluation.experiments.trials import Answers
from sarstream.evaluation.report import Spread, accuracy_by_class
from sarstream.formats import Array
from sarstream.runtime.presets import Preset, load_preset

BATCH = 100
FEW = 5
WITHHELD = 5  # Every fifth class is withheld, starting from a different one in each repeat.

FIGURES = [
    ("Accuracy, %", "shuffled", measures.accuracy),
    ("Calibration error", "shuffled", measures.calibration_error),
    ("One class after another: accuracy, %", "by class", measures.accuracy),
    (f"{FEW} images a class: accuracy, %", "few", measures.accuracy),
    ("Without colour: accuracy, %", "grey", measures.accuracy),
    ("Withheld classes: AUROC", "withheld", measures.auroc),
    ("Withheld classes flagged, %", "withheld", measures.flagged_withheld),
    ("Known classes flagged, %", "withheld", measures.flagged_known),
]
DIGITS = {measures.auroc: 3, measures.calibration_error: 3}


def run(study: Study) -> None:
    preset, report = load_preset("optical", study.overrides), study.report
    both = optical_data.load(study, partial(_colour_and_grey, preset.make_features()))
    colour, grey = (DescribedImages._make(column[view::2] for column in both) for view in range(2))
    calls = [(preset, colour, grey, seed) for seed in study.seeds(optical_data.REPEATS)]
    runs = study.map(_run_split, calls, "Learning")

    rows = [
        (title, Spread.of((measure(run[training]) for run in runs), DIGITS.get(measure, 2)))
        for title, training, measure in FIGURES
        if training in runs[0]
    ]
    report.table("optical", "Split by image, 80/20", ["Figure", "Over the repeats"], rows)
    truth = np.hstack([run["shuffled"].truth for run in runs])
    predicted = np.hstack([run["shuffled"].predicted for run in runs])
    report.bars("classes", "Accuracy by class", accuracy_by_class(truth, predicted), xlabel="%")
    report.confusion("confusion", "Summed over the repeats", truth, predicted)


def _colour_and_grey(features: Any, image: Array) -> NDArray[np.float32]:
    grey = image @ np.full(3, 1 / 3, np.float32) if image.ndim == 3 else image
    return np.asarray(features.transform([image, grey]))


def _run_split(
    preset: Preset, colour: DescribedImages, grey: DescribedImages, seed: int
) -> dict[str, Answers]:
    """Train on one split's training part in several ways, and test after each."""
    train, test = colour.by_image(seed)
    train = np.random.default_rng(seed).permutation(train)
    labels, classes = colour.labels[train], np.unique(colour.labels)
    members = [train[labels == label] for label in classes]
    trainings = {
        "shuffled": (colour, train),
        "by class": (colour, np.hstack(members)),
        "few": (colour, np.hstack([rows[:FEW] for rows in members])),
        "grey": (grey, train),
    }
    if len(classes) >= WITHHELD:
        withheld = classes[seed % WITHHELD :: WITHHELD]
        trainings["withheld"] = colour, train[~np.isin(labels, withheld)]
    streamed = ("shuffled", "by class")
    return {
        name: optical_data.answer(preset, data, (rows, test), BATCH if name in streamed else None)
        for name, (data, rows) in trainings.items()
    }
