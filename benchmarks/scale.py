"""The `sar` trainer as its samples grow: retraining, accuracy, model size and prediction."""

import resource
import statistics
import sys
import time
from itertools import islice

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.chips import grown, load
from benchmarks.harness import ratio, seconds, show
from sarstream.runtime.model import Model
from sarstream.runtime.presets import load_preset
from sarstream.runtime.trainer import Trainer

SIZES = (2747, 100_000)
NEW_LABELS = 15


def timed(work):
    start = time.perf_counter()
    result = work()
    return result, time.perf_counter() - start


class Stream:
    """A trainer, and the log from which another can be filled."""

    def __init__(self):
        self.preset = load_preset("sar")
        self.trainer = Trainer(self.preset)
        self.described, self.labels = [], []

    def add(self, chips):
        for image, label in chips:
            self.described += self.trainer.describe([image], [label])
            self.labels.append(label)
            self.trainer.add([len(self.labels)], self.described[-1:], [label])

    def replayed(self, checkpoint=None):
        trainer = Trainer(self.preset, checkpoint)
        trainer.add(range(1, len(self.labels) + 1), self.described, self.labels)
        return trainer.retrain()

    def learn(self, chips):
        self.add(chips)
        return self.trainer.retrain()

    def relabel(self, sample, label):
        self.trainer.relabel([sample], [label])
        return self.trainer.retrain()


def accuracy(model, split):
    images, labels = load(split)
    answers = [answer["label"] for answer in model.classify(images)]
    return 100 * np.mean(np.array(answers) == labels)


def measure(stream, chips, size):
    """Grow to `size`, and return the time from a label that moves the boundary to its model."""
    print(f"\n{size:,} samples")
    slowest = 0
    while missing := size - NEW_LABELS - len(stream.labels):
        stream.add(islice(chips, min(missing, max(len(stream.labels) // 2, 500))))
        slowest = max(slowest, timed(stream.trainer.retrain)[1])
    show("The slowest refresh on the way", slowest, "s")
    times = [timed(lambda: stream.learn([next(chips)]))[1] for _ in range(NEW_LABELS)]
    show("From a new chip to its model, median", statistics.median(times) * 1e3, "ms")
    moves = []
    for sample in range(1, 6):
        label = stream.labels[sample - 1]
        other = next(other for other in stream.labels if other != label)
        moves.append(timed(lambda s=sample, other=other: stream.relabel(s, other))[1])
        model = stream.relabel(sample, label)
    show("From a label that contradicts it to its model", statistics.median(moves) * 1e3, "ms")

    checkpoint = stream.trainer.checkpoint()
    show("Restart from a checkpoint", timed(lambda: stream.replayed(checkpoint))[1], "s")
    full, took = timed(stream.replayed)
    show("Full retrain", took, "s")
    for split in ("standard", "variants"):
        show(f"Accuracy, {split}: streamed", accuracy(model, split), "%")
        show(f"Accuracy, {split}: full retrain", accuracy(full, split), "%")

    data, vectors = model.to_bytes(), model.describe(load("standard")[0])
    show("Known test chips flagged unknown", 100 * np.mean(model.assess(vectors)[1] > 1), "%")
    show("Support vectors", model.support)
    show("Model file", len(data) / 1e6, "MB")
    show("Model.from_bytes", seconds(lambda: Model.from_bytes(data)) * 1e3, "ms")
    for count in (1, 16):
        took = seconds(lambda count=count: model.predictions(vectors[:count]), repeats=300)
        show(f"Model.predictions, a chip, in a batch of {count}", took / count * 1e6, "µs")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    show("Peak memory so far, with a second trainer and the chips", peak / 1e3, "MB")
    return statistics.median(moves)


def main(sizes=SIZES):
    stream, chips = Stream(), grown(sizes[-1])
    with threadpool_limits(1):
        first, *later = [measure(stream, chips, size) for size in sizes]
    print()
    for size, took in zip(sizes[1:], later, strict=True):
        work = f"From a label to its model, at {size:,} samples against {sizes[0]:,}"
        ratio(work, took / first, at_most=round(size / sizes[0], 1))


if __name__ == "__main__":
    main([int(size) for size in sys.argv[1:]] or SIZES)
