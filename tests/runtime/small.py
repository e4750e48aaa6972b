"""Simulated chips, and trainers that learn them quickly."""

from functools import cache

import numpy as np

from sarstream.evaluation.simulator import simulate
from sarstream.runtime.presets import load_preset
from sarstream.runtime.trainer import Trainer


def preset(training=(), **engine):
    settings = {"engine": {"rank": 24, "max_iter": 5, "C": 1000.0, **engine}}
    return load_preset("sar", settings | {"training": {"rows_per_class": 100, **dict(training)}})


@cache
def chips(per_class=40, seed=0):
    return simulate(per_class, classes=4, seed=seed)


def trained(training=(), **engine):
    """Return a trainer that holds `chips()` under the ids 1, 2, 3 and so on."""
    trainer = Trainer(preset(training, **engine))
    trainer.learn(*chips())
    return trainer


def answers(model, images):
    return np.array([prediction["label"] for prediction in model.classify(images)])


def accuracy(model):
    images, labels = chips(25, seed=1)
    return np.mean(answers(model, images) == labels)
