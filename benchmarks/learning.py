"""The basis update and the SVM's prediction, against scikit-learn's, on MSTAR and one thread."""

import copy

import numpy as np
from scipy.optimize import nnls
from sklearn.decomposition import IncrementalPCA, MiniBatchNMF
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from benchmarks.chips import load
from benchmarks.harness import ratio, seconds, show
from sarstream.features import CentreCrop
from sarstream.learning import LpINMF, RbfSVM
from sarstream.runtime.presets import load_preset
from sarstream.runtime.trainer import Trainer

RANK = 40
FIRST, BATCH = 497, 250  # The paper's stream.


def streamed(estimator, V):
    for batch in np.split(V, range(FIRST, len(V), BATCH)):
        estimator.partial_fit(batch)
    return estimator


def update_time(estimator, batch):
    """Time one more batch, each time from the same state."""
    copies = [copy.deepcopy(estimator) for _ in range(32)]
    return seconds(lambda: copies.pop().partial_fit(batch), repeats=31)


def held_out_error(atoms, V):
    """Return ‖V − WH‖ / ‖V‖ for the best H ≥ 0, so that only the basis is judged."""
    W = atoms.T.astype(np.float64)
    Q, R = np.linalg.qr(W)
    H = np.array([nnls(R, target)[0] for target in V @ Q])
    return np.linalg.norm(V - H @ W.T) / np.linalg.norm(V)


def basis_update():
    V, unseen = (CentreCrop().transform(load(split)[0]) for split in ("train", "standard"))
    batch = unseen[:BATCH]
    ours = streamed(LpINMF(RANK), V)
    peer = streamed(MiniBatchNMF(RANK, init="nndsvda", batch_size=BATCH, random_state=0), V)
    pca = IncrementalPCA(RANK).partial_fit(V[:FIRST])
    times = [update_time(estimator, batch) for estimator in (ours, peer, pca)]
    for name, time in zip(("LpINMF", "MiniBatchNMF", "IncrementalPCA"), times, strict=True):
        show(f"{name}.partial_fit, {BATCH} chips of 64x64, rank {RANK}", time * 1e3, "ms")
    ratio("Basis update, against MiniBatchNMF", times[1] / times[0], at_least=8)
    ratio("Basis update, against IncrementalPCA", times[2] / times[0], at_least=10)
    errors = [held_out_error(estimator.components_, unseen) for estimator in (ours, peer)]
    show("Held-out error, LpINMF", errors[0])
    show("Held-out error, MiniBatchNMF", errors[1])
    ratio("Held-out error, against MiniBatchNMF", errors[0] / errors[1], at_most=1)

    basis = LpINMF(RANK).partial_fit(V[:FIRST]).partial_fit(V[FIRST:1000])
    young = update_time(basis, batch)
    while basis.n_samples_seen_ < 100_000:
        basis.partial_fit(V[: 100_000 - basis.n_samples_seen_])
    old = update_time(basis, batch)
    ratio("Basis update after 100,000 samples, against after 1,000", old / young, at_most=1.2)


def svm_prediction():
    preset = load_preset("sar")
    trainer = Trainer(preset)
    images, labels = load()
    trainer.learn(images, labels)
    model = trainer.retrain()
    X, unseen = (model.embedding(model.describe(load(split)[0])) for split in ("train", "standard"))
    settings = {"C": preset.engine["C"], "gamma": model.scorer.gamma}
    ours, peer = RbfSVM(**settings).fit(X, labels), SVC(**settings).fit(X, labels)
    times = [seconds(lambda svm=svm: svm.predict(unseen), repeats=3) for svm in (ours, peer)]
    for name, time in zip(("RbfSVM", "SVC"), times, strict=True):
        show(f"{name}.predict, {len(unseen):,} chips", time * 1e3, "ms")
    ratio("SVM prediction, against SVC", times[1] / times[0], at_least=10)
    show("Labels that differ from SVC's", (ours.predict(unseen) != peer.predict(unseen)).sum())

    vectors = model.describe(images[:16])
    for count in (1, 16):
        time = seconds(lambda count=count: model.predictions(vectors[:count]), repeats=500)
        show(f"Model.predictions, a chip, in a batch of {count}", time / count * 1e6, "µs")


def main():
    with threadpool_limits(1):
        basis_update()
        svm_prediction()


if __name__ == "__main__":
    main()
