"""An analyst labels the pool chips that the trainer asks for, and each model is tested."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sarstream.evaluation.experiments import trials
from sarstream.evaluation.experiments.trials import Answers, Labels
from sarstream.runtime.model import Model
from sarstream.runtime.presets import Preset
from sarstream.runtime.trainer import Trainer

BATCH = 5  # Labels are asked for this many at a time.
TOP_SUSPECTS = 10


class Chips(NamedTuple):
    """`Chip`s, or else an array of their feature vectors."""

    data: Sequence[Any] | NDArray[Any]
    labels: Labels

    def take(self, index: NDArray[Any]) -> "Chips":
        data = self.data
        part = data[index] if isinstance(data, np.ndarray) else [data[k] for k in index]
        return Chips(part, self.labels[index])

    def vectors(self, trainer: Trainer) -> NDArray[Any]:
        if isinstance(self.data, np.ndarray):
            return self.data
        return np.asarray(trainer.features.transform([chip.pixels for chip in self.data]))

    def add_to(self, trainer: Trainer, first_id: int, *, labelled: bool) -> range:
        labels = self.labels.tolist()
        if not isinstance(self.data, np.ndarray):
            return trainer.learn(self.data, labels) if labelled else trainer.pool(self.data)
        ids, rows = range(first_id, first_id + len(labels)), self.data[:, None].astype(np.float16)
        trainer.add(ids, list(rows), labels if labelled else [None] * len(ids))
        return ids


class Task(NamedTuple):
    preset: Preset
    pool: Chips
    test: Chips
    budget: int = 100  # The number of labels.
    taught: Chips | None = None  # These are learned beforehand.
    wrong: int = 0  # This many of the labels are wrong.
    never_labelled: tuple[str, ...] = ()  # The analyst skips the chips of these classes.


class Outcome(NamedTuple):
    answers: list[Answers | None]  # After each batch. None while there is no model.
    inferred: int = 0
    wrong_among_suspects: int = 0


Method = Callable[[Task, int], Outcome]


def asked(task: Task, seed: int) -> Outcome:
    rng, trainer, test = _start(task, seed)
    pool = task.pool.take(rng.permutation(len(task.pool.labels)))
    ids = pool.add_to(trainer, len(trainer) + 1, labelled=False)
    truth = dict(zip(ids, pool.labels.tolist(), strict=True))
    mistakes = set(rng.choice(task.budget, task.wrong, replace=False).tolist())
    given: dict[int, str] = {}
    skipped: set[int] = set()
    answers, model = [], None
    for goal in range(BATCH, task.budget + 1, BATCH):
        while len(given) < goal and (batch := trainer.suggest(goal - len(given), skipped)):
            for id in (suggestion["id"] for suggestion in batch):
                if truth[id] in task.never_labelled:
                    skipped.add(id)
                    continue
                others = sorted({*truth.values()} - {truth[id]})
                given[id] = str(rng.choice(others)) if len(given) in mistakes else truth[id]
                trainer.relabel([id], given[id])
        answers.append(test(model := trainer.retrain()))
    found = 0
    if model and task.wrong:
        vectors = pool.take(np.array(list(given)) - ids.start).vectors(trainer)
        suspicion, _ = model.suspicion(list(given), model.embedding(vectors), list(given.values()))
        suspects = np.array(list(given))[np.argsort(-suspicion)[:TOP_SUSPECTS]]
        found = sum(given[id] != truth[id] for id in suspects.tolist())
    return Outcome(answers, len(trainer.inferred), found)


def at_random(task: Task, seed: int) -> Outcome:
    """Label as many chips at random, and use no pool."""
    rng, trainer, test = _start(task, seed)
    order, answers = rng.permutation(len(task.pool.labels)), []
    for start in range(0, task.budget, BATCH):
        task.pool.take(order[start : start + BATCH]).add_to(
            trainer, len(trainer) + 1, labelled=True
        )
        answers.append(test(trainer.retrain()))
    return Outcome(answers)


def _start(
    task: Task, seed: int
) -> tuple[np.random.Generator, Trainer, Callable[[Model | None], Answers | None]]:
    trainer = Trainer(task.preset, seed=seed)
    if task.taught:
        task.taught.add_to(trainer, 1, labelled=True)
        trainer.retrain()
    vectors, truth = task.test.vectors(trainer), task.test.labels.tolist()

    def test(model: Model | None) -> Answers | None:
        return trials.answer(model, vectors, truth, truth) if model else None

    return np.random.default_rng(seed), trainer, test
