"""Compile or load numba's functions ahead of time, so that no request waits for them."""

import numpy as np

from sarstream.formats import Array, Chip
from sarstream.runtime.model import Model
from sarstream.runtime.presets import Preset


def warm_up_features(preset: Preset) -> None:
    """This is for a server that has no model yet. Loading one warms up all that it needs."""
    preset.make_features().transform(_noise(preset))


def warm_up_training(preset: Preset) -> None:
    from sarstream.runtime.trainer import Trainer  # A server does without scikit-learn.

    trainer = Trainer(preset)
    chips = [Chip(pixels, preset.radar, bands=preset.input.bands) for pixels in _noise(preset)]
    trainer.learn(chips, ["a", "b", "a", "b"])
    if model := trainer.retrain():
        Model.from_bytes(model.to_bytes())  # The servers then find its code in numba's cache.


def _noise(preset: Preset) -> list[Array]:
    return list(
        np.random.default_rng(0).integers(1, 255, (4, *preset.chip_shape(64)), dtype=np.uint8)
    )
