import numpy as np

from sarstream.datasets import mstar
from sarstream.formats import decode
from sarstream.runtime.presets import load_preset
from sarstream.runtime.trainer import Trainer


def test_nine_in_ten_flipped_labels_are_among_the_most_suspect_four_percent(data):
    paths, truth = zip(*mstar.select(data / "mstar" / "JPEG", "train"), strict=True)
    images, labels = [decode(path.read_bytes()).pixels for path in paths], list(truth)
    rng = np.random.default_rng(0)
    flipped = rng.choice(len(labels), round(0.02 * len(labels)), replace=False)
    for index in flipped:
        labels[index] = str(rng.choice(sorted(set(truth) - {truth[index]})))
    trainer = Trainer(load_preset("sar"))
    ids = trainer.learn(images, labels)
    model = trainer.retrain()

    scores, suggested = model.suspicion(ids, model.embedding(model.describe(images)), labels)

    most_suspect = np.argsort(-scores)[: int(0.04 * len(labels))]
    assert np.isin(flipped, most_suspect).mean() >= 0.9
    assert np.mean([suggested[index] == truth[index] for index in flipped]) >= 0.9
