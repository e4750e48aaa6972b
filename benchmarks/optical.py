"""The optical presets on UC Merced: describing, coding a query, and adding images."""

import warnings
from copy import deepcopy
from functools import partial

import numpy as np
from sklearn.decomposition import sparse_encode
from threadpoolctl import threadpool_limits

from benchmarks.harness import DATA, ratio, seconds, show
from sarstream.evaluation.experiments.optical_data import DescribedImages
from sarstream.evaluation.experiments.sun import BASELINES
from sarstream.evaluation.report import accuracy
from sarstream.formats import decode
from sarstream.learning import KernelSRC
from sarstream.learning.dictionary.support import pairwise_squared_distances
from sarstream.runtime.presets import load_preset
from sarstream.runtime.trainer import Trainer

QUERIES = 128
ADDED = 100
SPLITS = 5


def describe(preset, turns):
    paths = sorted((DATA / "ucmerced").glob("*/*.*"))
    images = [decode(path.read_bytes(), radar=False).pixels for path in paths]
    features = preset.make_features()
    each = seconds(lambda: features.transform(images[::42])) / len(images[::42])
    show(f"{preset.name}: describe an image of 256 x 256", each * 1e3, "ms")
    return DescribedImages(
        features.transform([np.rot90(image, turn) for image in images for turn in range(turns)]),
        np.repeat([path.parent.name for path in paths], turns),
        np.repeat([hash(image.tobytes()) for image in images], turns),
    )


def coding(preset, data, cheaper):
    """Time whole predictions against kernel SRC, and the lasso alone against scikit-learn.

    Kernel SRC runs under our kernel and penalty, and again with sparser codes, as `cheaper`.
    """
    train, test = data.by_image(0)
    X, y = data.vectors[train], data.labels[train]
    queries = data.vectors[np.random.default_rng(0).choice(test, QUERIES, replace=False)]
    ours = preset.make_engine(0, {}).classifier.fit(X, y)
    took = seconds(lambda: ours.predict(queries))
    show(f"{preset.name}: classify a descriptor, {len(X)} samples", took / QUERIES * 1e6, "us")
    for peer, few, target in (KernelSRC(ours.lam, ours.gamma), 16, 20), (cheaper, QUERIES, None):
        each = seconds(partial(peer.fit(X, y).predict, queries[:few]), 3) / few
        name = f"  against kernel SRC, gamma {peer.gamma:g}, lambda {peer.lam:g}"
        ratio(name, each / (took / QUERIES), at_least=target)

    atoms = ours.dictionary_
    products = atoms.products(
        pairwise_squared_distances(queries - ours.centre_, ours.support_vectors_)
    )
    took = seconds(lambda: atoms.codes(products))
    # Explicit atoms and signals that have this Gram matrix and these products.
    D = np.linalg.cholesky(atoms.gram.astype(float))
    signals = np.linalg.solve(D, products.T).T
    for algorithm in "lasso_cd", "lasso_lars":
        peer = partial(sparse_encode, signals, D, algorithm=algorithm, alpha=ours.lam / 2)
        ratio(f"  against sparse_encode, {algorithm}", seconds(peer, 1) / took, at_least=2)
        gap = np.abs(peer() - atoms.codes(products)).max()
        show("    largest difference between the codes", gap)


def adding(preset, data):
    """Time a retrain after new images against learning them all afresh, features in hand."""
    rows = list(data.vectors[:, None].astype(np.float16))

    def learn(trainer, chosen):
        ids = range(len(trainer), len(trainer) + len(chosen))
        trainer.add(ids, [rows[i] for i in chosen], data.labels[chosen])
        return trainer.retrain()

    def timed(trainer, chosen):
        twins = iter([deepcopy(trainer) for _ in range(4)])
        return seconds(lambda: learn(next(twins), chosen), 3)

    scores = []
    for seed in range(SPLITS):
        train, test = data.by_image(seed)
        train = np.random.default_rng(seed).permutation(train)
        grown = Trainer(preset)
        learn(grown, train[:-ADDED])
        if seed == 0:
            warm, cold = timed(grown, train[-ADDED:]), timed(Trainer(preset), train)
        models = learn(grown, train[-ADDED:]), learn(Trainer(preset), train)
        answers = ([p["label"] for p in model.predictions(data.vectors[test])] for model in models)
        scores.append([accuracy(data.labels[test], labels) for labels in answers])
    show(f"{preset.name}: add {ADDED} images to {len(train) - ADDED}", warm * 1e3, "ms")
    ratio("  against fitting again", cold / warm, at_least=5)
    for name, score in zip(("adding", "fitting again"), np.mean(scores, axis=0), strict=True):
        show(f"  accuracy after {name}, mean of {SPLITS} splits", score, "%")

    learn(grown, test[:-1])
    show(f"  one new label at {len(grown)} samples", timed(grown, test[-1:]) * 1e3, "ms")


def main():
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        optical, paper = load_preset("optical"), load_preset("optical-paper")
        data = describe(optical, 1)
        coding(optical, data, KernelSRC(0.01, optical.engine["gamma"]))
        adding(optical, data)
        coding(paper, describe(paper, 3), BASELINES["Kernel SRC"])


if __name__ == "__main__":
    main()
