"""The second classifier, for chips on brighter, darker or noisier ground."""

from dataclasses import replace

import numpy as np
import pytest

from sarstream import Model, Trainer, simulate
from sarstream.evaluation.experiments import alterations
from sarstream.runtime.presets import load_preset

PRESET = load_preset("sar", {"engine": {"weights": {"object": 1.0}, "gamma": 2.0}})
IMAGES, LABELS = simulate(60, classes=4)
TESTS, TRUTH = simulate(25, classes=4, seed=1)


def accuracy(model, images):
    return np.mean([a["label"] == t for a, t in zip(model.classify(images), TRUTH, strict=True)])


@pytest.fixture
def trainer():
    trainer = Trainer(PRESET)
    trainer.learn(IMAGES, LABELS)
    return trainer


def test_it_helps_on_other_ground_and_costs_nothing_on_the_usual(trainer):
    model = Model.from_bytes(trainer.retrain().to_bytes())
    alone, rng = replace(model, other_ground=None), np.random.default_rng(0)
    assert accuracy(model, TESTS) >= accuracy(alone, TESTS)
    changed = [
        change(TESTS, TRUTH, rng) for change in (alterations.darker_ground, alterations.noisy)
    ]
    gains = [accuracy(model, chips) - accuracy(alone, chips) for chips in changed]
    assert min(gains) >= 0
    assert max(gains) > 0.05


def test_it_follows_relabels_and_removals_and_a_restart(trainer):
    trainer.retrain()
    trainer.relabel(range(1, 4), "bus")
    trainer.remove(range(4, 30))
    references = (model := trainer.retrain()).other_ground.references
    assert {model.classes[k] for k in references.y[references.ids < 4]} == {"bus"}
    assert not np.isin(references.ids, range(4, 30)).any()

    restarted = Trainer(PRESET, trainer.checkpoint())
    ids, labels = list(trainer.labels), list(trainer.labels.values())
    restarted.add(ids, Trainer(PRESET).describe([IMAGES[id - 1] for id in ids], labels), labels)
    assert np.array_equal(restarted.retrain().other_ground.references.ids, references.ids)


def test_a_class_without_rows_on_other_ground_is_learned_from_its_own(trainer):
    [rows] = trainer.describe(TESTS[:1], ["bus"])
    trainer.add([1000], [rows[:1]], ["bus"])
    assert 1000 in trainer.retrain().other_ground.references.ids


def test_small_classes_have_none():
    trainer = Trainer(PRESET)
    trainer.learn(*simulate(10, classes=2))
    assert trainer.retrain().other_ground is None
