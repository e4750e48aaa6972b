"""Learning as the service does, a batch at a time, and without the service."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from numpy.typing import NDArray

from sarstream.runtime.model import Model
from sarstream.runtime.presets import Preset
from sarstream.runtime.trainer import Trainer


def stream(
    preset: Preset,
    images: Sequence[NDArray[Any]],
    labels: Sequence[str],
    batches: Iterable[Iterable[int]],
    seed: int = 0,
) -> Iterator[Model]:
    """Learn each batch of indices in turn, and yield a model after each once there can be one."""
    trainer = Trainer(preset, seed=seed)
    for batch in map(list, batches):
        trainer.learn([images[index] for index in batch], [labels[index] for index in batch])
        if model := trainer.retrain():
            yield model
