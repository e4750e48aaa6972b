"""Learn a batch at a time, as the service does, but in this process."""

from collections.abc import Iterable, Iterator, Sequence

from sarstream.formats import Source
from sarstream.runtime.model import Model
from sarstream.runtime.presets import Preset
from sarstream.runtime.trainer import Trainer


def stream(
    preset: Preset,
    chips: Sequence[Source],
    labels: Sequence[str],
    batches: Iterable[Iterable[int]],
    seed: int = 0,
) -> Iterator[Model]:
    """Learn each batch of indices in turn, and yield a model whenever there is one."""
    trainer = Trainer(preset, seed=seed)
    for batch in map(list, batches):
        trainer.learn([chips[index] for index in batch], [labels[index] for index in batch])
        if model := trainer.retrain():
            yield model
