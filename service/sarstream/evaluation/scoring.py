"""Score a model on a user's labelled chips."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sarstream.errors import BadInput
from sarstream.evaluation.duplicates import find_duplicates
from sarstream.evaluation.experiments import measures
from sarstream.evaluation.experiments.trials import Answers, answer
from sarstream.evaluation.report import Report, accuracy_by_class
from sarstream.evaluation.stream import stream
from sarstream.formats import Array, Chip
from sarstream.labels import class_key
from sarstream.records import Upload
from sarstream.runtime.model import Model
from sarstream.runtime.presets import Preset

CURVE_POINTS = 8
FIGURES = ["Tested", "Accuracy, %", "Flagged unknown, %"]

LabelledChip = tuple[Upload, Chip]


def train(preset: Preset, chips: Sequence[LabelledChip]) -> Iterator[Model]:
    """Learn the chips in a random order, and yield models that have learned more and more."""
    labels = labels_of(chips)
    if len(set(labels)) < 2:
        raise BadInput("Training needs chips of two classes or more. Give each class a folder.")
    order = np.random.default_rng(0).permutation(len(chips))
    ends = np.geomspace(min(2 * len(set(labels)), len(chips)), len(chips), CURVE_POINTS)
    batches = np.split(order, np.unique(ends.round().astype(int))[:-1])
    # Spacing was checked in the files' order. After a shuffle, another chip would come first.
    return stream(preset, [replace(chip, spacing=None) for _, chip in chips], labels, batches)


def without_duplicates(
    report: Report, tests: Sequence[LabelledChip], training: Iterable[tuple[str, Array]]
) -> list[LabelledChip]:
    """Leave out the test chips that are duplicates of training chips, and report them."""
    duplicates = find_duplicates([chip.pixels for _, chip in tests], training)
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


def score(report: Report, models: Sequence[Model], tests: Sequence[LabelledChip]) -> Answers:
    """Report on the last of the models, and draw the learning curve through all of them."""
    by_size = {sum(model.counts.values()): model for model in models}
    curve = {size: answers_of(by_size[size], tests) for size in sorted(by_size)}
    answers = curve[sum(models[-1].counts.values())]
    by_class(report, answers, models[-1].counts)
    series = {"accuracy": measures.accuracy, "flagged unknown": measures.flagged}
    report.lines(
        "learning_curve",
        "Learning curve",
        list(curve),
        {name: [measure(point) for point in curve.values()] for name, measure in series.items()},
        xlabel="Training chips",
        ylabel="Test chips, %",
    )
    return answers


def answers_of(model: Model, tests: Sequence[LabelledChip]) -> Answers:
    vectors = model.describe([replace(chip, spacing=None) for _, chip in tests])
    names = [str(upload["name"]) for upload, _ in tests]
    return answer(model, vectors, labels_of(tests, model.classes), names)


def by_class(report: Report, answers: Answers, learned: Mapping[str, int]) -> None:
    shares = accuracy_by_class(answers.truth, answers.predicted)
    rows = [[c, learned.get(c, 0), *_figures(answers, answers.truth == c)] for c in shares]
    report.table("classes", "By class", ["Class", "Learned", *FIGURES], rows)
    report.bars("accuracy_by_class", "Accuracy by class", shares, xlabel="Accuracy, %")
    report.confusion("confusion", "Confusion matrix", answers.truth, answers.predicted)


def by_metadata(report: Report, answers: Answers, tests: Sequence[LabelledChip], key: str) -> None:
    values = [upload["meta"].get(key, "(none)") for upload, _ in tests]
    by_value(report, answers, f"by.{key}", key, values)


def by_value(report: Report, answers: Answers, name: str, heading: str, values: ArrayLike) -> None:
    """Add a table with a row for each value, given one value for each chip."""
    values = np.asarray(values)
    rows = [[value, *_figures(answers, values == value)] for value in np.unique(values).tolist()]
    report.table(name, f"By {heading.lower()}", [heading, *FIGURES], rows)


def summarise(report: Report, answers: Answers) -> float:
    """Report the overall figures and the mistakes, and return the accuracy."""
    known = answers.counts > 0
    figures = {
        "chips": len(known),
        "accuracy": measures.accuracy(answers),
        "unknown": measures.flagged(answers),
        "calibration_error": measures.calibration_error(answers),
    }
    report.note(
        "Accuracy is {accuracy:.2f}% on {chips:,} chips, and {unknown:.2f}% are flagged unknown. "
        "The expected calibration error is {calibration_error:.3f}.".format_map(figures)
    )
    if not known.all():
        lacking = ", ".join(np.unique(answers.truth[~known]))
        report.note(
            f"The model has no class for {np.sum(~known):,} chips, which count as wrong: {lacking}."
        )
    if known.any() and not known.all():
        figures["accuracy_on_learned"] = measures.accuracy_on_learned(answers)
        figures["unknown_on_learned"] = measures.flagged_known(answers)
        figures["auroc"] = measures.auroc(answers)
        report.note(
            "Accuracy on the others is {accuracy_on_learned:.2f}%, and "
            "{unknown_on_learned:.2f}% of them are flagged unknown. "
            "Novelty tells the two apart with an AUROC of {auroc:.3f}.".format_map(figures)
        )
    report.results |= figures
    wrong = answers.truth != answers.predicted
    columns = answers.names, answers.truth, answers.predicted, answers.confidence.round(4)
    rows = zip(*(column[wrong].tolist() for column in columns), strict=True)
    keys = "file", "label", "predicted", "confidence"
    report.record("mistakes", [dict(zip(keys, row, strict=True)) for row in rows])
    return figures["accuracy"]


def _figures(answers: Answers, among: NDArray[np.bool_]) -> list[int | float]:
    return [int(among.sum()), measures.accuracy(answers, among), measures.flagged(answers, among)]


def labels_of(chips: Sequence[LabelledChip], classes: Iterable[str] = ()) -> list[str]:
    """Return the chips' labels, each spelled as in `classes`, or else as it first appears."""
    spellings = {class_key(label): label for label in classes}
    labels = [upload["label"] or "" for upload, _ in chips]
    return [spellings.setdefault(class_key(label), label) for label in labels]
