"""Cross-validate one labelled set, without splitting a group or duplicates between folds."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import DisjointSet

from sarstream.errors import BadInput
from sarstream.evaluation import scoring
from sarstream.evaluation.duplicates import duplicate_pairs
from sarstream.evaluation.experiments.trials import Answers
from sarstream.evaluation.report import Report
from sarstream.evaluation.scoring import LabelledChip
from sarstream.runtime.presets import Preset


def cross_validate(
    report: Report, preset: Preset, chips: Sequence[LabelledChip], count: int, key: str | None
) -> Answers:
    """Return each chip's answer from a model that learned the other folds, in the chips' order."""
    labels = scoring.labels_of(chips)
    chips = [(upload | {"label": y}, chip) for (upload, chip), y in zip(chips, labels, strict=True)]
    pairs = list(duplicate_pairs([chip.pixels for _, chip in chips]))
    folds = assign_folds(labels, pairs + _pairs_in_groups(chips, key), count)
    report.note(
        f"The preset {preset.name} is trained {count} times, and each chip is tested once. "
        f"{len({one for one, _ in pairs}):,} duplicates are in the folds of their originals."
    )
    parts = []
    for fold in range(count):
        *_, model = scoring.train(preset, [chips[k] for k in np.flatnonzero(folds != fold)])
        parts.append(scoring.answers_of(model, [chips[k] for k in np.flatnonzero(folds == fold)]))
    order = np.argsort(np.argsort(folds, kind="stable"))
    answers = Answers(*(np.concatenate(column)[order] for column in zip(*parts, strict=True)))
    scoring.by_class(report, answers, {label: labels.count(label) for label in set(labels)})
    scoring.by_value(report, answers, "folds", "Fold", folds + 1)
    report.record("fold_of", dict(zip(answers.names.tolist(), (folds + 1).tolist(), strict=True)))
    return answers


def assign_folds(
    labels: Sequence[str], pairs: Iterable[tuple[int, int]], count: int
) -> NDArray[np.intp]:
    """Return each chip's fold. Each pair shares one, and each class is spread evenly."""
    linked = DisjointSet(range(len(labels)))
    for pair in pairs:
        linked.merge(*pair)
    groups = [sorted(group) for group in linked.subsets()]
    if len(groups) < count:
        raise BadInput(
            f"Once groups and duplicates are kept together, the chips fall into {len(groups)} "
            f"parts, too few for {count} folds. Ask for fewer folds, or choose smaller groups."
        )
    np.random.default_rng(0).shuffle(groups)
    _, classes, totals = np.unique(labels, return_inverse=True, return_counts=True)
    held = np.zeros((count, len(totals)))
    folds = np.empty(len(labels), np.intp)
    for group in sorted(groups, key=len, reverse=True):
        own = np.bincount(classes[group], minlength=len(totals))
        # It goes to the fold that has the least of its classes, and among those to the smallest.
        folds[group] = fold = np.lexsort((held.sum(axis=1), held @ (own / totals**2)))[0]
        held[fold] += own
    return folds


def _pairs_in_groups(chips: Sequence[LabelledChip], key: str | None) -> list[tuple[int, int]]:
    if key is None:
        return []
    if lacking := [upload["name"] for upload, _ in chips if key not in upload["meta"]]:
        raise BadInput(f"{len(lacking):,} chips have no {key!r}, such as {lacking[0]}. Fill it in.")
    first: dict[str, int] = {}
    return [(k, first.setdefault(upload["meta"][key], k)) for k, (upload, _) in enumerate(chips)]
