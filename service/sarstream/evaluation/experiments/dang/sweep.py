"""The settings that the paper leaves out, swept without any test chip.

Each repeat holds out a quarter of the training set, in runs of consecutive chips, and scores on
those and on the 17° chips of three variants.
"""

import numpy as np

from sarstream.evaluation.experiments.dang.common import (
    LabelledVectors,
    classifier,
    factorisers,
    predict,
    read,
)
from sarstream.evaluation.experiments.dang.recognition import SIZES
from sarstream.evaluation.experiments.study import Study
from sarstream.evaluation.report import Spread, accuracy
from sarstream.learning import LpINMF, RbfSVM
from sarstream.runtime.presets import Preset, load_preset

REPEATS = 2
FOLDS = 4
ARC = 3  # Consecutive chips that are held out together.
LAMBDAS = (0, 1e-4, 1e-3, 3e-3, 1e-2, 3e-2)
COSTS = (1, 10, 100)
GAMMAS = (0.25, 0.5, 1, 2, 4)

Scores = dict[tuple[str, float], float]  # By series, and by the swept value.


def run(study: Study) -> None:
    preset, seeds = load_preset("sar-paper", study.overrides), study.seeds(REPEATS)
    for rendering, sets in read(study, preset, "train", "validation").items():
        runs = study.map(_repeat, [(preset, *sets, seed) for seed in seeds], rendering)
        for part, (name, swept) in enumerate({"lambda": LAMBDAS, "gamma": GAMMAS}.items()):
            series = dict.fromkeys(key for key, _ in runs[0][part])
            study.report.table(
                f"{name}-{rendering}",
                f"Validation accuracy on {rendering}, %",
                [name, *series],
                [
                    [
                        f"{value:g}",
                        *(Spread.of(r[part][key, value] for r in runs) for key in series),
                    ]
                    for value in swept
                ],
            )


def _repeat(
    preset: Preset, chips: LabelledVectors, variants: LabelledVectors, seed: int
) -> tuple[Scores, Scores]:
    out = np.arange(len(chips.V)) // ARC % FOLDS == seed % FOLDS
    train = chips.take(~out).shuffled(seed)
    held = LabelledVectors(
        np.r_[chips.V[out], variants.V], np.r_[chips.labels[out], variants.labels]
    )
    first, bases = chips.scaled(SIZES[0]), factorisers(preset, seed)

    def streamed(basis: LpINMF) -> LpINMF:
        return basis.fit(train.V[:first]).partial_fit(train.V[first:])

    def score(basis: LpINMF, svm: RbfSVM | None = None) -> float:
        return accuracy(held.labels, predict(basis, svm or classifier(preset), train, held))

    plain = streamed(bases.pop(""))
    by_gamma = {
        (f"INMF, C = {C}", gamma): score(plain, RbfSVM(C, gamma=gamma))
        for C in COSTS
        for gamma in GAMMAS
    }
    unpenalised = {"INMF": score(plain), "NMF": score(plain.fit(train.V))}
    by_lambda: Scores = {}
    for prefix, basis in bases.items():
        by_lambda |= {(prefix + method, 0): found for method, found in unpenalised.items()}
        for lam in LAMBDAS[1:]:
            basis.set_params(lam=lam)
            by_lambda[f"{prefix}INMF", lam] = score(streamed(basis))
            by_lambda[f"{prefix}NMF", lam] = score(basis.fit(train.V))
    return by_lambda, by_gamma
