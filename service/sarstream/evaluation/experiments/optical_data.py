"""What the optical experiments share: loading class folders, splitting them, and training."""

import hashlib
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.model_selection import StratifiedGroupKFold
from sklearn.utils import gen_batches

from sarstream.datasets import folders
from sarstream.errors import BadInput
from sarstream.evaluation.experiments import trials
from sarstream.evaluation.experiments.study import Study
from sarstream.evaluation.experiments.trials import Answers, Labels
from sarstream.formats import Array
from sarstream.learning.sampling import Indices
from sarstream.runtime.presets import Preset
from sarstream.runtime.trainer import Trainer

REPEATS = 10
FOLDS = 5  # One of them is the test part: 80/20.
QUICK_IMAGES = 10  # Of each class.

Split = tuple[Indices, Indices]
Describe = Callable[[Array], NDArray[np.float32]]  # The vectors (n, d) of an image's n versions.


class DescribedImages(NamedTuple):
    """One row for each version of each image, such as its rotations."""

    vectors: NDArray[np.float32]
    labels: Labels
    images: Labels  # A hash of the image's pixels, shared by its versions and duplicates.

    def by_image(self, seed: int) -> Split:
        """Return training and test rows that have no image in common."""
        _, first, groups = np.unique(self.images, return_index=True, return_inverse=True)
        folds = StratifiedGroupKFold(FOLDS, shuffle=True, random_state=seed)
        split: Split = next(folds.split(self.labels, self.labels, first[groups]))
        return split


def load(study: Study, describe: Describe) -> DescribedImages:
    """Describe the images in the study's class folders."""
    found = folders.find([study.data])
    if found.failed:
        raise BadInput("{}: {}".format(*found.failed[0]))
    counts: Counter[str] = Counter()
    entries = []
    for path, label in ((chip.path, str(chip.label)) for chip in found.chips):
        counts[label] += 1
        if not study.quick or counts[label] <= QUICK_IMAGES:
            entries.append((describe, path, label))
    if len(counts) < 2 or min(counts.values()) < FOLDS:
        raise BadInput(
            f"{study.data} must hold two or more class folders of at least {FOLDS} images each. "
            "Name the folder of UC Merced that holds agricultural/, airplane/ and so on."
        )
    study.report.note(f"{len(entries)} images of {len(counts)} classes.")
    return DescribedImages(
        *map(np.concatenate, zip(*study.map(_rows, entries, "Describing"), strict=True))
    )


def _rows(describe: Describe, path: Path, label: str) -> tuple[NDArray[Any], ...]:
    image = trials.read(path, radar=False)
    vectors = describe(image)
    digest = hashlib.sha256(image.tobytes()).hexdigest()
    return vectors, np.full(len(vectors), label), np.full(len(vectors), digest)


def answer(
    preset: Preset, data: DescribedImages, split: Split, batch: int | None = None
) -> Answers:
    """Learn the training rows as the service would, `batch` at a time, and answer the test rows."""
    train, test = split
    trainer = Trainer(preset)
    for part in gen_batches(len(train), batch or len(train)):
        described = list(data.vectors[train[part], None].astype(np.float16))
        trainer.add(range(part.start, part.stop), described, data.labels[train[part]].tolist())
        model = trainer.retrain()
    if model is None:
        raise BadInput("The training part holds one class. Add class folders.")
    truth, names = data.labels[test].tolist(), data.images[test].tolist()
    return trials.answer(model, data.vectors[test], truth, names)
