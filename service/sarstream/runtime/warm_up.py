"""Compile or load numba's functions ahead of time, so that no request waits for them."""

import numpy as np

from sarstream.formats import Array, Chip
from sarstream.runtime.presets import Preset
from sarstream.runtime.trainer import Trainer


def warm_up_features(preset: Preset) -> None:
    """This is all that a server needs, since loading a model warms up the rest."""
    preset.make_features().transform(_noise(preset))


def warm_up_training(preset: Preset) -> None:
    trainer = Trainer(preset)
    chips = [Chip(pixels, preset.radar, bands=preset.input.bands) for pixels in _noise(preset)]
    trainer.learn(chips, ["a", "b", "a", "b"])
    trainer.retrain()


def _noise(preset: Preset) -> list[Array]:
    return list(
        np.random.default_rng(0).integers(1, 255, (4, *preset.chip_shape(64)), dtype=np.uint8)
    )
