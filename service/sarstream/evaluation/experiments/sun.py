"""Sun et al.'s experiment on UC Merced, as published and again with the split made by image."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.model_selection import StratifiedKFold
from sklearn.neighbors import KNeighborsClassifier

from sarstream.evaluation.experiments import optical_data
from sarstream.evaluation.experiments.optical_data import DescribedImages, Split
from sarstream.evaluation.experiments.study import Study
from sarstream.evaluation.experiments.trials import Labels
from sarstream.evaluation.report import Cell, Spread, accuracy, accuracy_by_class
from sarstream.formats import Array
from sarstream.learning import SRC, KernelSRC
from sarstream.runtime.engines.dictionary import make_classifier
from sarstream.runtime.engines.settings import DictionarySettings
from sarstream.runtime.presets import Preset, load_preset

PROTOCOLS = {"published": "Turned, then split", "by-image": "Split by image"}
PAPERS_METHOD = "Kernel dictionary"
BASELINES = {
    "SRC": SRC(lam=0.1),
    "Kernel SRC": KernelSRC(lam=0.1, gamma=10),
    "Nearest neighbour": KNeighborsClassifier(1),
}
SWEEP_REPEATS = 3
SWEEPS: dict[str, list[float]] = {
    "atoms_per_class": [1, 2, 3, 5, 8, 12],
    "gamma": [3, 10, 30, 100, 300, 1000],
    "alpha": [0.01, 0.1, 1, 10, 100],
    "beta": [0.001, 0.01, 0.1, 1, 10],
    "lam": [1e-5, 1e-4, 1e-3, 0.01, 0.1],
}


def run(study: Study) -> None:
    preset = load_preset("optical-paper", study.overrides)
    data = optical_data.load(study, partial(_turned, preset.make_features()))
    seeds = study.seeds(optical_data.REPEATS)
    splits = {
        "published": [_turned_then_split(data, seed) for seed in seeds],
        "by-image": [data.by_image(seed) for seed in seeds],
    }
    _compare(study, preset, data, splits)
    _sweep(study, preset, data, {name: found[:SWEEP_REPEATS] for name, found in splits.items()})


def _turned(features: Any, image: Array) -> NDArray[np.float32]:
    return np.asarray(features.transform([np.rot90(image, turns) for turns in range(3)]))


def _turned_then_split(data: DescribedImages, seed: int) -> Split:
    folds = StratifiedKFold(optical_data.FOLDS, shuffle=True, random_state=seed)
    split: Split = next(folds.split(data.labels, data.labels))
    return split


def _predict(classifier: Any, data: DescribedImages, split: Split) -> Labels:
    train, test = split
    classifier = clone(classifier).fit(data.vectors[train], data.labels[train])
    return np.asarray(classifier.predict(data.vectors[test]))


def _predict_all(preset: Preset, data: DescribedImages, split: Split) -> dict[str, Labels]:
    baselines = {name: _predict(method, data, split) for name, method in BASELINES.items()}
    return {PAPERS_METHOD: optical_data.answer(preset, data, split).predicted, **baselines}


def _compare(
    study: Study, preset: Preset, data: DescribedImages, splits: dict[str, list[Split]]
) -> None:
    """Table 2 and Figures 4 and 5, and how far each protocol leaks."""
    report, methods = study.report, [PAPERS_METHOD, *BASELINES]
    overall, leaks = [], []
    for name, protocol in PROTOCOLS.items():
        runs = study.map(_predict_all, [(preset, data, s) for s in splits[name]], protocol)
        truths = [data.labels[test] for _, test in splits[name]]
        overall.append([Spread.of(map(accuracy, truths, (r[m] for r in runs))) for m in methods])

        truth = np.hstack(truths)
        predicted = {method: np.hstack([run[method] for run in runs]) for method in methods}
        rates = [accuracy_by_class(truth, predicted[method]) for method in methods]
        rows: list[list[Cell]] = [[label, *(rate[label] for rate in rates)] for label in rates[0]]
        report.table(f"classes-{name}", f"{protocol}: accuracy, %", ["Class", *methods], rows)
        report.bars(f"bars-{name}", f"{protocol}: {PAPERS_METHOD}", rates[0], xlabel="Accuracy, %")
        report.confusion(f"confusion-{name}", protocol, truth, predicted[PAPERS_METHOD])

        seen = np.hstack([np.isin(data.images[b], data.images[a]) for a, b in splits[name]])
        leaks.append((protocol, 100 * float(seen.mean())))

    report.table(
        "accuracy",
        "Accuracy, % (the paper reports 89.46 for the kernel dictionary)",
        ["Method", *PROTOCOLS.values()],
        zip(methods, *overall, strict=True),
    )
    report.table("leak", "Test images with a copy in training", ["Protocol", "%"], leaks)


def _score(classifier: Any, data: DescribedImages, split: Split) -> float:
    return accuracy(data.labels[split[1]], _predict(classifier, data, split))


def _sweep(
    study: Study, preset: Preset, data: DescribedImages, splits: dict[str, list[Split]]
) -> None:
    """Figures 2 and 3: one parameter varies, and the others keep the preset's values."""
    settings = DictionarySettings.model_validate(preset.engine, extra="ignore")
    classes = len(np.unique(data.labels))
    for parameter, values in SWEEPS.items():
        atoms = parameter == "atoms_per_class"
        variants = [make_classifier(settings).set_params(**{parameter: value}) for value in values]
        for variant in variants:
            variant.set_params(max_atoms=classes * variant.atoms_per_class)
        calls = [(v, data, s) for found in splits.values() for s in found for v in variants]
        scores = np.reshape(study.map(_score, calls, parameter), (len(splits), -1, len(values)))
        label = "atoms" if atoms else parameter
        study.report.lines(
            label,
            f"Accuracy against {label}",
            [value * classes for value in values] if atoms else values,
            dict(zip(PROTOCOLS.values(), scores, strict=True)),
            xlabel=label,
            ylabel="Accuracy, %",
            log="" if atoms else "x",
        )
