"""A refresh that runs in the background, while new labels go on being learned."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from sarstream import Trainer, simulate
from tests.runtime.small import accuracy, answers, preset

IMAGES, LABELS = simulate(90, classes=4)
FIRST = 240


class Background(ThreadPoolExecutor):
    """Its work waits until `finish` is called."""

    def __init__(self):
        super().__init__(1)
        self._gate = threading.Event()
        self.submit(self._gate.wait)

    def finish(self):
        self._gate.set()
        self.submit(int).result()


@pytest.fixture
def background():
    with Background() as background:
        yield background
        background.finish()


@pytest.fixture
def trainer():
    trainer = Trainer(preset(weights={"object": 1.0}, gamma=2.0))
    trainer.learn(IMAGES[:FIRST], LABELS[:FIRST])
    return trainer


def add(trainer, count, step, background):
    """Add the next chips, some at a time, and return the last model."""
    for start in range(len(trainer), len(trainer) + count, step):
        trainer.learn(IMAGES[start : start + step], LABELS[start : start + step])
        model = trainer.retrain(background=background)
    return model


def test_labels_are_used_while_a_refresh_waits_and_the_refresh_loses_none(trainer, background):
    before = trainer.retrain(background=background)
    add(trainer, 30, 10, background)
    trainer.relabel([1], "odd")
    trainer.remove([2])
    during = trainer.retrain(background=background)
    assert during.embedding is before.embedding and not trainer.has_refreshed
    assert answers(during, IMAGES[:1]) == ["odd"]

    background.finish()
    assert trainer.has_refreshed
    after = trainer.retrain(background=background)
    assert after.embedding is not before.embedding
    assert after.counts == during.counts and 2 not in after.references.ids
    assert answers(after, IMAGES[:1]) == ["odd"]
    assert accuracy(after) >= accuracy(before) - 0.02


def test_the_basis_gets_the_chips_that_came_during_a_refresh(trainer, background):
    trainer.retrain()
    add(trainer, 50, 10, background)
    assert trainer.chips_in_basis == FIRST + 30
    background.finish()
    trainer.retrain(background=background)
    assert trainer.chips_in_basis == trainer.engine.basis.n_samples_seen_ == FIRST + 50


@pytest.mark.parametrize(("count", "step"), [(30, 30), (120, 10)], ids=["batch", "overdue"])
def test_a_large_change_is_not_left_to_the_background(trainer, background, count, step):
    before = trainer.retrain()
    assert add(trainer, count, step, background).embedding is not before.embedding
    background.finish()
    assert not trainer.has_refreshed


def test_a_restart_during_a_refresh_makes_it_again(trainer, background):
    before = trainer.retrain()
    add(trainer, 30, 10, background)
    count = len(trainer)
    restarted = Trainer(trainer.preset, trainer.checkpoint())
    vectors = restarted.describe(IMAGES[:count], LABELS[:count])
    restarted.add(range(1, count + 1), vectors, LABELS[:count])
    assert (restarted.retrain().embedding.offset != before.embedding.offset).any()


@pytest.mark.parametrize(("label", "refreshes"), [("new name", False), (LABELS[1], True)])
def test_merging_two_classes_brings_a_refresh_and_renaming_one_does_not(trainer, label, refreshes):
    before = trainer.retrain()
    trainer.relabel([id for id, own in trainer.labels.items() if own == LABELS[0]], label)
    after = trainer.retrain()
    assert (after.embedding is not before.embedding) == refreshes
    assert answers(after, IMAGES[:1]) == [label]
