"""The `sar` preset on radar data other than MSTAR, by cross-validation."""

import csv
from collections import Counter
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sarstream.errors import BadInput
from sarstream.evaluation import simulated_sets
from sarstream.evaluation.experiments import alterations, measures, trials
from sarstream.evaluation.experiments.study import Study
from sarstream.evaluation.experiments.trials import Answers
from sarstream.evaluation.report import Cell, Spread
from sarstream.evaluation.stream import stream
from sarstream.formats import Array, Chip
from sarstream.runtime.presets import Preset, load_preset, with_input

ORDERS, FOLDS = 3, 5
QUICK_STEP = 8
SIMULATED_CHIPS = 100  # In each class.
# For each row of the table: whether levels are calibrated, and what is done to the training chips.
CONDITIONS = {
    "Default settings": (None, alterations.unchanged),
    "With --calibrated": (True, alterations.unchanged),
    "Every training chip five times": (None, alterations.five_times),
}


class Folded(NamedTuple):
    images: list[Array]
    labels: NDArray[np.str_]
    folds: NDArray[np.intp]


def ground_cover(study: Study) -> None:
    _run(study, "ground-cover", "Sentinel-1 ground cover", listed(study, "terrain.csv"))


def ships(study: Study) -> None:
    _run(study, "ships", "Sentinel-1 ships", listed(study, "ships.csv"))


def simulated(study: Study) -> None:
    sets: dict[str, tuple[str, Callable[[int], simulated_sets.Chips]]] = {
        "one-look": ("Ground cover, one look, 64 pixels", simulated_sets.ground_cover),
        "four-looks": (
            "Ground cover, four looks, 40 pixels",
            partial(simulated_sets.ground_cover, size=40, looks=4),
        ),
        "aircraft": ("Aircraft at any heading", simulated_sets.aircraft),
    }
    for name, (title, make) in sets.items():
        images, labels = make(SIMULATED_CHIPS // (QUICK_STEP if study.quick else 1))
        _run(study, name, title, Folded(images, np.array(labels), np.arange(len(labels)) % FOLDS))


def listed(study: Study, name: str) -> Folded:
    """Read the chips that a CSV file lists with their labels and folds."""
    path, advice = study.data / name, "It needs the columns file, label and fold, and two folds."
    try:
        rows = list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))
        rows = rows[:: QUICK_STEP if study.quick else 1]
        files, labels = [study.data / row["file"] for row in rows], [row["label"] for row in rows]
        folds = np.array([int(row["fold"]) for row in rows])
    except OSError as error:
        raise BadInput(f"{path} cannot be read: {error.strerror}. Check --data.") from error
    except (KeyError, TypeError, ValueError) as error:
        raise BadInput(f"{path} is not a list of chips. {advice}") from error
    if len(set(folds)) < 2:
        raise BadInput(f"{path} lists too few folds. {advice}")
    return Folded([trials.read(file) for file in files], np.array(labels), folds)


def _run(study: Study, name: str, title: str, data: Folded) -> None:
    rows: list[list[Cell]] = []
    folds, seeds = np.unique(data.folds), study.seeds(ORDERS)
    for condition, (calibrated, alteration) in CONDITIONS.items():
        preset = load_preset("sar", with_input(study.overrides, None, None, calibrated))
        calls = [(preset, data, alteration, fold, seed) for seed in seeds for fold in folds]
        results = study.map(_test_fold, calls, f"{title}: {condition}")
        by_fold = [answers for answers, _ in results]
        runs = [_joined(by_fold[at : at + len(folds)]) for at in range(0, len(calls), len(folds))]
        [(usual, _)] = Counter(choice for _, choice in results).most_common(1)
        rows.append(
            [
                condition,
                Spread.of(map(measures.accuracy, runs), 2),
                Spread.of(map(measures.accuracy, by_fold[:: len(folds)]), 2),
                Spread.of(map(measures.flagged, runs), 2),
                Spread.of(map(measures.calibration_error, runs), 4),
                usual,
            ]
        )
    figures = ["Accuracy, %", f"Fold {folds[0]} alone, %", "Flagged, %", "Calibration error"]
    study.report.table(name, title, ["Condition", *figures, "Most frequent choice"], rows)


def _test_fold(
    preset: Preset, data: Folded, alteration: alterations.Alteration, fold: int, seed: int
) -> tuple[Answers, str]:
    """Learn the other folds as a stream. Return the answers for this one, and what was chosen."""
    train, test = np.flatnonzero(data.folds != fold), np.flatnonzero(data.folds == fold)
    labels = data.labels[train].tolist()
    images = alteration([data.images[i] for i in train], labels, np.random.default_rng(seed))
    labels *= len(images) // len(labels)
    chips = [Chip(image, radar=True) for image in images]
    batches = trials.in_few_batches(np.array(labels), seed)
    models = list(stream(preset, chips, labels, batches, seed))
    if not models:
        raise BadInput(f"The folds other than {fold} hold only one class. Two are needed.")
    vectors = models[-1].features.transform([data.images[i] for i in test])
    answers = trials.answer(models[-1], vectors, data.labels[test].tolist(), list(map(str, test)))
    return answers, _in_words(models[-1].choices)


def _in_words(choices: Mapping[str, Any]) -> str:
    weights = ", ".join(f"{name} {weight:.2g}" for name, weight in choices["weights"].items())
    return f"{weights}; γ {choices['gamma']:g}"


def _joined(parts: list[Answers]) -> Answers:
    return Answers(*map(np.concatenate, zip(*parts, strict=True)))
