"""A trial puts one set of MSTAR test chips to a model that has learned one lesson."""

from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from sarstream.datasets import mstar
from sarstream.errors import BadInput, SarstreamError
from sarstream.evaluation.experiments.alterations import Alteration, Image, unchanged
from sarstream.evaluation.stream import stream
from sarstream.formats import decode
from sarstream.runtime.model import Model
from sarstream.runtime.presets import Preset

BATCH = 250
FEW = 10

Labels = NDArray[np.str_]
Batches = list[NDArray[np.intp]]


class Chips(NamedTuple):
    """A split, in the rendering that is being learned unless another is named."""

    split: str
    alteration: Alteration = unchanged
    rendering: Path | None = None


class Lesson(NamedTuple):
    chips: Chips
    order: Callable[[Labels, int], Batches]  # Which of the chips arrive, and in what batches.


class Trial(NamedTuple):
    lesson: Lesson
    test: Chips
    batch: int = -1  # The model is the one that follows this batch.


class Answers(NamedTuple):
    names: Labels  # The same in every rendering.
    truth: Labels
    predicted: Labels
    confidence: NDArray[np.floating]
    novelty: NDArray[np.floating]
    counts: NDArray[np.intp]  # How many chips of each one's true class the model has learned.


def shuffled(labels: Labels, seed: int) -> Batches:
    return _batches(np.arange(len(labels)), seed)


def two_classes_at_a_time(labels: Labels, seed: int) -> Batches:
    rng = np.random.default_rng(seed)
    pairs = rng.permutation(np.unique(labels)).reshape(-1, 2)
    return [rng.permutation(np.flatnonzero(np.isin(labels, pair))) for pair in pairs]


def few_of_each(labels: Labels, seed: int) -> Batches:
    return _batches(_thinned(labels, np.unique(labels), seed), seed)


def few_of_some(labels: Labels, seed: int) -> Batches:
    """Thin every third class, so that over three seeds each class is rare once."""
    return _batches(_thinned(labels, np.unique(labels)[seed % 3 :: 3], seed), seed)


def _thinned(labels: Labels, rare: Labels, seed: int) -> NDArray[np.intp]:
    order = np.random.default_rng(seed).permutation(len(labels))
    surplus = [order[labels[order] == name][FEW:] for name in rare]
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


def load(chips: Chips, rendering: Path, step: int = 1) -> tuple[list[Image], list[str], list[str]]:
    """Return the images, labels and names of one chip in `step`, the same in every rendering."""
    images, labels, names = [], [], []
    for path, label in mstar.select(chips.rendering or rendering, chips.split):
        name = f"{label}/{mstar.chip_name(path)}"
        if crc32(name.encode()) % step == 0:
            images.append(read(path))
            labels.append(label)
            names.append(name)
    return chips.alteration(images, labels, np.random.default_rng(0)), labels, names


def read(path: Path, *, radar: bool = True) -> Image:
    try:
        return decode(path.read_bytes(), radar=radar).pixels
    except (OSError, SarstreamError) as error:
        raise BadInput(f"{path}: {error}") from error


def answer(
    model: Model, vectors: NDArray[np.float32], truth: Sequence[str], names: Sequence[str]
) -> Answers:
    scores, novelty = model.assess(vectors)
    predicted = np.array(model.classes)[scores.argmax(axis=1)]
    counts = np.array([model.counts.get(label, 0) for label in truth])
    return Answers(np.array(names), np.array(truth), predicted, scores.max(axis=1), novelty, counts)


def sit(
    preset: Preset, rendering: Path, trials: Sequence[Trial], seeds: range, step: int
) -> dict[Trial, list[Answers]]:
    """Learn the lesson that the trials share, once a seed, and answer each of them."""
    lesson = trials[0].lesson
    images, labels, _ = load(lesson.chips, rendering, step)
    results: dict[Trial, list[Answers]] = {trial: [] for trial in trials}

    @cache
    def described(test: Chips) -> tuple[NDArray[np.float32], list[str], list[str]]:
        images, truth, names = load(test, rendering, step)
        return models[-1].describe(images), truth, names

    for seed in seeds:
        models = list(stream(preset, images, labels, lesson.order(np.array(labels), seed), seed))
        for trial in trials:
            results[trial].append(answer(models[trial.batch], *described(trial.test)))
    return results
