"""The figures that protocols report, each a function of one or two trials' answers."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray
from sklearn.metrics import roc_auc_score

from sarstream.evaluation import report
from sarstream.evaluation.experiments.trials import FEW, Answers

CONFIDENCE_BINS = 15


def accuracy(answers: Answers, among: NDArray[np.bool_] | slice = slice(None)) -> float:
    return report.accuracy(answers.truth[among], answers.predicted[among])


def accuracy_on_learned(answers: Answers) -> float:
    return accuracy(answers, answers.counts > 0)


def accuracy_on_common(answers: Answers) -> float:
    return accuracy(answers, answers.counts > FEW)


def accuracy_on_rare(answers: Answers, rare_in: Answers | None = None) -> float:
    return accuracy(answers, (rare_in or answers).counts <= FEW)


def loss(usual: Answers, changed: Answers) -> float:
    """Return the points of accuracy lost, over the chips that both trials hold."""
    return accuracy(usual, np.isin(usual.names, changed.names)) - accuracy(
        changed, np.isin(changed.names, usual.names)
    )


def chips(answers: Answers) -> float:
    return len(answers.truth)


def mean_confidence(answers: Answers) -> float:
    return 100 * float(answers.confidence.mean())


def confidence_when_wrong(answers: Answers) -> float:
    wrong = answers.confidence[answers.predicted != answers.truth]
    return 100 * float(wrong.sum()) / max(len(wrong), 1)


def calibration_error(answers: Answers) -> float:
    """Return the expected gap between confidence and accuracy, over bins of equal width."""
    bins = np.minimum((answers.confidence * CONFIDENCE_BINS).astype(int), CONFIDENCE_BINS - 1)
    gaps = np.bincount(bins, answers.confidence - (answers.predicted == answers.truth))
    return float(np.abs(gaps).sum() / len(bins))


def auroc(answers: Answers) -> float:
    """Return how well novelty ranks chips of withheld classes above the others."""
    return float(roc_auc_score(answers.counts == 0, answers.novelty))


def flagged(answers: Answers, among: NDArray[np.bool_] | slice = slice(None)) -> float:
    return 100 * float(np.mean(answers.novelty[among] > 1))


def flagged_known(answers: Answers) -> float:
    return flagged(answers, answers.counts > 0)


def flagged_withheld(answers: Answers) -> float:
    return flagged(answers, answers.counts == 0)


def rare_and_known(answers: Answers) -> float:
    """Return the percentage of the rare classes' chips that are named rightly and not flagged."""
    rare = (answers.counts > 0) & (answers.counts <= FEW)
    return 100 * float(
        np.mean(((answers.predicted == answers.truth) & (answers.novelty <= 1))[rare])
    )


def flagged_rare(answers: Answers) -> float:
    return flagged(answers, answers.counts <= FEW)


def flagged_common(answers: Answers) -> float:
    return flagged(answers, answers.counts > FEW)


def flagged_unseen(usual: Answers, more: Answers) -> float:
    """Return the percentage flagged among the chips that one model's second test adds."""
    added = np.count_nonzero(more.novelty > 1) - np.count_nonzero(usual.novelty > 1)
    return 100 * float(added) / (len(more.truth) - len(usual.truth))


def caught(answers: Answers, false_alarms: NDArray[np.floating]) -> list[float]:
    """Return the withheld chips flagged by thresholds that flag these percentages of the rest."""
    known = answers.counts > 0
    thresholds = np.percentile(answers.novelty[known], 100 - false_alarms)
    return [100 * float(np.mean(answers.novelty[~known] > threshold)) for threshold in thresholds]


def least_confident(answers: Answers, shares: Iterable[float]) -> tuple[list[float], list[float]]:
    """Return mean confidence and accuracy over these percentages of the least confident chips."""
    groups = [answers.confidence <= np.percentile(answers.confidence, share) for share in shares]
    confidences = [100 * float(answers.confidence[group].mean()) for group in groups]
    return confidences, [accuracy(answers, group) for group in groups]
