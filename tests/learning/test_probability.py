import pickle

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.datasets import make_blobs

from sarstream.learning import KernelDictionaryClassifier, RbfSVM

each_classifier = pytest.mark.parametrize(
    "classifier", [RbfSVM(10), KernelDictionaryClassifier(max_iter=3)], ids=["svm", "dictionary"]
)


@each_classifier
@pytest.mark.parametrize(("classes", "spread"), [(2, 8), (6, 3), (6, 8)])
def test_confidence_matches_accuracy_and_the_top_class_is_the_prediction(
    classifier, classes, spread
):
    X, y = make_blobs(2400, 6, centers=classes, cluster_std=spread, random_state=0)
    fitted = clone(classifier).fit(X[:400], y[:400])
    probabilities = fitted.predict_proba(X[400:])
    assert probabilities.sum(axis=1) == pytest.approx(1)
    assert np.array_equal(probabilities.argmax(axis=1), fitted.predict(X[400:]))
    confidence = probabilities.max(axis=1).mean()
    assert confidence == pytest.approx(fitted.score(X[400:], y[400:]), abs=0.05)


@each_classifier
def test_a_class_of_one_sample_has_a_probability_also_after_pickling(classifier):
    X, y = [[0.0], [0.1], [0.2], [5.0]], ["a", "a", "a", "b"]
    fitted = pickle.loads(pickle.dumps(clone(classifier).fit(X, y)))
    [[a, b]] = fitted.predict_proba([[5.0]])
    assert 0 < a < b < 1
