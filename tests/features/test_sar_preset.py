"""The features with the rest of the default preset."""

import numpy as np

from sarstream.evaluation.experiments import alterations
from sarstream.evaluation.experiments.trials import ChipSet, load
from sarstream.runtime.presets import load_preset
from sarstream.runtime.trainer import Trainer


def learn(images, labels):
    trainer = Trainer(load_preset("sar"))
    trainer.learn(images, labels)
    return trainer.retrain()


def accuracy(model, images, labels):
    return np.mean(np.array([p["label"] for p in model.classify(images)]) == labels)


def test_a_third_of_mstar_is_enough_for_shifted_chips_in_another_rendering(data):
    model = learn(*load(ChipSet("train"), data / "mstar" / "JPEG", step=3)[:2])
    test = load(ChipSet("standard", alterations.shifted), data / "mstar" / "JPEG-e", step=3)
    assert accuracy(model, *test[:2]) > 0.96


def test_classes_that_mirror_each_other_are_not_confused_by_the_augmentations():
    rng = np.random.default_rng(0)
    y, x = np.indices((64, 64)) - 31.5
    bar = 1 + 5 * ((abs(x - y) < 6) & (abs(x + y) < 28))
    labels = ["falling", "rising"] * 40
    images = [(bar, bar[:, ::-1])[i % 2] * rng.rayleigh(size=bar.shape) for i in range(80)]
    assert accuracy(learn(images[:40], labels[:40]), images[40:], labels[40:]) > 0.95
