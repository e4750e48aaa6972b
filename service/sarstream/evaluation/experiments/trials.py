"""A trial trains a model on some of MSTAR in some order, and tests it on one set of chips."""

from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from sarstream.datasets import mstar
from sarstream.errors import BadInput, SarstreamError
from sarstream.evaluation.experiments.alterations import Alteration, unchanged
from sarstream.evaluation.stream import stream
from sarstream.formats import Array, Chip, read_chip
from sarstream.runtime.model import Model
from sarstream.runtime.presets import Preset

BATCH, FEW_BATCHES = 250, 6
FEW = 10

Labels = NDArray[np.str_]
Batches = list[NDArray[np.intp]]


class ChipSet(NamedTuple):
    """A split, in the rendering that is being learned unless another is named."""

    split: str
    alteration: Alteration = unchanged
    rendering: Path | None = None


class Training(NamedTuple):
    chips: ChipSet
    order: Callable[[Labels, int], Batches]  # Which of the chips arrive, and in what batches.


class Trial(NamedTuple):
    training: Training
    test: ChipSet
    batch: int = -1  # The test uses the model as it was after this batch.


class Answers(NamedTuple):
    names: Labels  # The same in every rendering.
    truth: Labels
    predicted: Labels
    confidence: NDArray[np.floating]
    novelty: NDArray[np.floating]
    counts: NDArray[np.intp]  # How many chips of each one's true class the model has learned.


def shuffled(labels: Labels, seed: int) -> Batches:
    return _batches(np.arange(len(labels)), seed)


def in_few_batches(labels: Labels, seed: int) -> Batches:
    return np.array_split(np.random.default_rng(seed).permutation(len(labels)), FEW_BATCHES)


def two_classes_at_a_time(labels: Labels, seed: int) -> Batches:
    rng = np.random.default_rng(seed)
    pairs = rng.permutation(np.unique(labels)).reshape(-1, 2)
    return [rng.permutation(np.flatnonzero(np.isin(labels, pair))) for pair in pairs]


def few_of_each(labels: Labels, seed: int) -> Batches:
    return _batches(_thinned(labels, np.unique(labels), seed), seed)


def one_of_each(labels: Labels, seed: int) -> Batches:
    return _batches(_thinned(labels, np.unique(labels), seed, 1), seed)


def new_vehicle_last(labels: Labels, seed: int) -> Batches:
    """Learn the seven known vehicles, and then a few chips of one of the three withheld."""
    known = np.isin(labels, [view.label for view in mstar.SPLITS["unknown-train"]])
    new = np.flatnonzero(labels == np.unique(labels[~known])[seed % 3])
    return [
        *_batches(np.flatnonzero(known), seed),
        np.random.default_rng(seed).permutation(new)[:FEW],
    ]


def few_of_some(labels: Labels, seed: int) -> Batches:
    """Keep only a few chips of every third class, so each is rare for one seed in three."""
    return _batches(_thinned(labels, np.unique(labels)[seed % 3 :: 3], seed), seed)


def _thinned(labels: Labels, rare: Labels, seed: int, count: int = FEW) -> NDArray[np.intp]:
    order = np.random.default_rng(seed).permutation(len(labels))
    surplus = [order[labels[order] == name][count:] for name in rare]
    return np.setdiff1d(order, np.concatenate(surplus))


def _batches(indices: NDArray[np.intp], seed: int) -> Batches:
    order = np.random.default_rng(seed).permutation(indices)
    return np.array_split(order, -(-len(order) // BATCH))


def renderings(data: Path) -> dict[Path, str]:
    """Return the folder and the name of each rendering of MSTAR in `data`."""
    return {
        folder: "-".join(folder.relative_to(data).parts) or folder.resolve().name
        for folder in mstar.renderings(data)
    }


def load(
    chips: ChipSet, rendering: Path, step: int = 1
) -> tuple[list[Array], list[str], list[str]]:
    """Return the images, labels and names of one chip in every `step`, chosen by name."""
    images, labels, names = [], [], []
    for path, label in mstar.select(chips.rendering or rendering, chips.split):
        name = f"{label}/{mstar.chip_name(path)}"
        if crc32(name.encode()) % step == 0:
            images.append(read(path))
            labels.append(label)
            names.append(name)
    altered = chips.alteration(images, labels, np.random.default_rng(0))
    rounds = len(altered) // max(len(images), 1)
    return altered, labels * rounds, names * rounds


def read(path: Path, *, radar: bool = True) -> Array:
    try:
        return read_chip(path, radar=radar).pixels
    except SarstreamError as error:
        raise BadInput(f"{path}: {error}") from error


def answer(
    model: Model, vectors: NDArray[np.float32], truth: Sequence[str], names: Sequence[str]
) -> Answers:
    scores, novelty = model.assess(vectors)
    predicted = np.array(model.classes)[scores.argmax(axis=1)]
    counts = np.array([model.counts.get(label, 0) for label in truth])
    return Answers(np.array(names), np.array(truth), predicted, scores.max(axis=1), novelty, counts)


def run_trials(
    preset: Preset, rendering: Path, trials: Sequence[Trial], seeds: range, step: int
) -> dict[Trial, list[Answers]]:
    """Run trials that share their training. The model is trained once for each seed."""
    training = trials[0].training
    images, labels, _ = load(training.chips, rendering, step)
    chips = [Chip(image, radar=True) for image in images]
    results: dict[Trial, list[Answers]] = {trial: [] for trial in trials}

    @cache
    def described(test: ChipSet) -> tuple[NDArray[np.float32], list[str], list[str]]:
        images, truth, names = load(test, rendering, step)
        return preset.make_features().transform(images), truth, names

    for seed in seeds:
        models = list(stream(preset, chips, labels, training.order(np.array(labels), seed), seed))
        for trial in trials:
            results[trial].append(answer(models[trial.batch], *described(trial.test)))
    return results
