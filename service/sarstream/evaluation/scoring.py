"""Score a model on a user's labelled chips."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from sarstream.errors import BadInput
from sarstream.evaluation.duplicates import find_duplicates
from sarstream.evaluation.experiments import measures
from sarstream.evaluation.experiments.trials import Answers, answer
from sarstream.evaluation.report import Report, accuracy_by_class
from sarstream.evaluation.stream import stream
from sarstream.formats import Chip
from sarstream.labels import class_key
from sarstream.records import Upload
from sarstream.runtime.model import Model
from sarstream.runtime.presets import Preset

CURVE_POINTS = 8

LabelledChip = tuple[Upload, Chip]


def train(preset: Preset, chips: Sequence[LabelledChip]) -> Iterator[Model]:
    """Learn the chips in a random order, and yield models that have learned more and more."""
    labels = _labels(chips, ())
    if len(set(labels)) < 2:
        raise BadInput("Training needs chips of two classes or more. Give each class a folder.")
    order = np.random.default_rng(0).permutation(len(chips))
    ends = np.geomspace(min(2 * len(set(labels)), len(chips)), len(chips), CURVE_POINTS)
    batches = np.split(order, np.unique(ends.round().astype(int))[:-1])
    # Spacing was checked in the files' order. After a shuffle, another chip would come first.
    return stream(preset, [replace(chip, spacing=None) for _, chip in chips], labels, batches)


def without_duplicates(
    report: Report, tests: Sequence[LabelledChip], training: Iterable[LabelledChip]
) -> list[LabelledChip]:
    """Leave out the test chips that are duplicates of training chips, and report them."""
    named = ((str(upload["name"]), chip.pixels) for upload, chip in training)
    duplicates = find_duplicates([chip.pixels for _, chip in tests], named)
    report.record("copies", {tests[index][0]["name"]: name for index, name in duplicates.items()})
    if len(duplicates) == len(tests):
        raise BadInput(
            f"All {len(tests):,} test chips are duplicates of training chips. "
            "Test on chips that the model has not learned."
        )
    report.note(
        f"Left out {len(duplicates):,} of {len(tests):,} test chips as duplicates of learned chips."
        + " report.json names them." * bool(duplicates)
    )
    return [test for index, test in enumerate(tests) if index not in duplicates]


def score(report: Report, models: Sequence[Model], tests: Sequence[LabelledChip]) -> None:
    """Report on the last of the models, and draw the learning curve through all of them."""
    names = [str(upload["name"]) for upload, _ in tests]
    vectors = models[-1].features.transform([chip.pixels for _, chip in tests])
    curve = [answer(model, vectors, _labels(tests, model.classes), names) for model in models]
    answers = curve[-1]

    by_class = accuracy_by_class(answers.truth, answers.predicted)
    counts = Counter(answers.truth.tolist())
    report.table(
        "classes",
        "By class",
        ["Class", "Learned", "Tested", "Accuracy, %", "Flagged unknown, %"],
        [
            [c, models[-1].counts.get(c, 0), counts[c], share, _flagged(answers, c)]
            for c, share in by_class.items()
        ],
    )
    report.bars("accuracy_by_class", "Accuracy by class", by_class, xlabel="Accuracy, %")
    report.confusion("confusion", "Confusion matrix", answers.truth, answers.predicted)
    sizes = [sum(model.counts.values()) for model in models]
    points = dict(sorted(dict(zip(sizes, map(measures.accuracy, curve), strict=True)).items()))
    report.lines(
        "learning_curve",
        "Learning curve",
        list(points),
        {"accuracy": list(points.values())},
        xlabel="Training chips",
        ylabel="Accuracy, %",
    )
    _summarise(report, answers)


def _summarise(report: Report, answers: Answers) -> None:
    known = answers.counts > 0
    figures = {
        "chips": len(known),
        "accuracy": measures.accuracy(answers),
        "calibration_error": measures.calibration_error(answers),
    }
    report.note(
        "Accuracy is {accuracy:.2f}% on {chips:,} chips. "
        "The expected calibration error is {calibration_error:.3f}.".format_map(figures)
    )
    if not known.all():
        lacking = ", ".join(np.unique(answers.truth[~known]))
        report.note(
            f"The model has no class for {np.sum(~known):,} chips, which count as wrong: {lacking}."
        )
    if known.any() and not known.all():
        figures["accuracy_on_learned"] = measures.accuracy_on_learned(answers)
        figures["auroc"] = measures.auroc(answers)
        report.note(
            "Accuracy on the others is {accuracy_on_learned:.2f}%. "
            "Novelty tells the two apart with an AUROC of {auroc:.3f}.".format_map(figures)
        )
    report.results |= figures
    wrong = answers.truth != answers.predicted
    columns = answers.names, answers.truth, answers.predicted, answers.confidence.round(4)
    rows = zip(*(column[wrong].tolist() for column in columns), strict=True)
    keys = "file", "label", "predicted", "confidence"
    report.record("mistakes", [dict(zip(keys, row, strict=True)) for row in rows])


def _flagged(answers: Answers, label: str) -> float:
    return measures.flagged(answers, answers.truth == label)


def _labels(chips: Sequence[LabelledChip], classes: Iterable[str]) -> list[str]:
    """Return the chips' labels, each spelled as in `classes`, or else as it first appears."""
    spellings = {class_key(label): label for label in classes}
    labels = [upload["label"] or "" for upload, _ in chips]
    return [spellings.setdefault(class_key(label), label) for label in labels]
