"""What the paper's experiments share: the chips, the three penalties and the classifier."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone

from sarstream.datasets import mstar
from sarstream.errors import BadInput
from sarstream.evaluation.experiments import trials
from sarstream.evaluation.experiments.study import Study
from sarstream.evaluation.experiments.trials import ChipSet, Labels
from sarstream.learning import LpINMF, RbfSVM
from sarstream.learning.embedding import Embedding
from sarstream.runtime.presets import Preset

TRAINING_CHIPS = 2747
QUICK_STEP = 4
L1_LAM = 1e-2  # λ for p = 1, from the sweep. The preset holds the one for p = ½.


class LabelledVectors(NamedTuple):
    V: NDArray[np.float32]  # (n, d)
    labels: Labels

    def take(self, index: NDArray[Any] | slice) -> "LabelledVectors":
        return LabelledVectors(self.V[index], self.labels[index])

    def shuffled(self, seed: int) -> "LabelledVectors":
        return self.take(np.random.default_rng(seed).permutation(len(self.V)))

    def scaled(self, count: int) -> int:
        """Scale one of the paper's chip counts down, if there are fewer chips here than it had."""
        return max(count * len(self.V) // TRAINING_CHIPS, 1)


def read(study: Study, preset: Preset, *splits: str) -> dict[str, list[LabelledVectors]]:
    """Return the splits' vectors, for each rendering that holds all of their vehicles."""
    found = {}
    for folder, name in trials.renderings(study.data).items():
        if not any(mstar.absent(folder, split) for split in splits):
            step = QUICK_STEP if study.quick else 1
            loaded = (trials.load(ChipSet(split), folder, step) for split in splits)
            describe = preset.make_features().transform
            found[name] = [
                LabelledVectors(describe(images), np.array(y)) for images, y, _ in loaded
            ]
    if not found:
        raise BadInput(
            f"{study.data} lacks vehicles of the splits {' and '.join(splits)}. "
            "Name the folder that holds all of MSTAR's CDs."
        )
    return found


def factorisers(preset: Preset, seed: int) -> dict[str, LpINMF]:
    """Return the preset's estimator under each penalty, by the prefix of the method's name."""
    settings = {key: preset.engine[key] for key in LpINMF().get_params().keys() & preset.engine}
    basis = LpINMF(preset.engine["rank"], random_state=seed, **settings)
    return {
        "": clone(basis).set_params(p=None),
        "L1-": clone(basis).set_params(p=1.0, lam=L1_LAM),
        "L½-": basis.set_params(p=0.5),
    }


def classifier(preset: Preset) -> RbfSVM:
    return RbfSVM(preset.engine["C"], gamma=preset.engine["gamma"])


def predict(basis: LpINMF, svm: RbfSVM, train: LabelledVectors, test: LabelledVectors) -> Labels:
    """Project both sets through (WᵀW)⁻¹Wᵀ, train the SVM on one and label the other."""
    project = Embedding.standardised(basis.projection(), train.V)
    return svm.fit(project(train.V), train.labels).predict(project(test.V))
