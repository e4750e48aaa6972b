"""Prometheus metrics. Each worker counts its own requests; the rest is read from the store."""

import os
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from http import HTTPMethod
from typing import Any

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector

from sarstream.limits import MAX_CLASSES
from sarstream.operations import Operations
from sarstream.operations.monitoring import RECENT, StoreHealth
from sarstream.records import Prediction

SHARED_FOLDER = "PROMETHEUS_MULTIPROC_DIR"
_UNKNOWN_WINDOW = 1000
_FIGURES = {
    "update_seconds": "Time spent on features and the basis for the latest version.",
    "retrain_seconds": "Time spent retraining the classifier for the latest version.",
    "reconstruction_error": "The basis's relative error on recent samples.",
    "support_vectors": "Support vectors in the latest version.",
    "skipped": "Samples that the learner could not read under this preset.",
}

_own = CollectorRegistry()
_requests = Counter(
    "sarstream_requests", "Requests answered.", ["route", "method", "status"], registry=_own
)
_latency = Histogram(
    "sarstream_request_seconds",
    "Time to answer a request.",
    ["route"],
    buckets=(0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.25, 1, 5, 30),
    registry=_own,
)
_predictions = Counter("sarstream_predictions", "Chips classified.", ["class"], registry=_own)
_confidence = Histogram(
    "sarstream_confidence",
    "Confidence of predictions.",
    buckets=(0.3, 0.5, 0.7, 0.8, 0.9, 0.95, 0.99),
    registry=_own,
)
_unknown = Counter("sarstream_unknown", "Chips flagged as unknown.", registry=_own)
_unknown_rate = Gauge(
    "sarstream_unknown_rate",
    f"Share flagged as unknown, of about the last {_UNKNOWN_WINDOW} chips classified.",
    multiprocess_mode="mostrecent",
    registry=_own,
)


def count_request(route: str, method: str, status: int, seconds: float) -> None:
    requests, latency = _series(route, method, status)
    requests.inc()
    latency.observe(seconds)


@cache
def _series(route: str, method: str, status: int) -> tuple[Counter, Histogram]:
    method = method if method in HTTPMethod.__members__ else "other"
    return _requests.labels(route, method, status), _latency.labels(route)


class _PredictionCounter:
    def __init__(self) -> None:
        self._by_class: dict[str, Counter] = {}
        self._window, self._rate = 0, 0.0

    def __call__(self, predictions: Iterable[Prediction]) -> None:
        for prediction in predictions:
            label = prediction["label"]
            (self._by_class.get(label) or self._new_class(label)).inc()
            _confidence.observe(prediction["confidence"])
            if prediction["unknown"]:
                _unknown.inc()
            self._window = min(self._window + 1, _UNKNOWN_WINDOW)
            self._rate += (prediction["unknown"] - self._rate) / self._window
        _unknown_rate.set(self._rate)

    def _new_class(self, label: str) -> Counter:
        if len(self._by_class) >= 2 * MAX_CLASSES:  # A renamed class leaves its old series behind.
            return _predictions.labels("(other)")
        return self._by_class.setdefault(label, _predictions.labels(label))


count_predictions = _PredictionCounter()


class _StoreCollector(Collector):
    def __init__(self, operations: Operations) -> None:
        self._operations = operations

    def collect(self) -> Iterator[Metric]:
        watcher, health = self._operations.watcher, self._operations.health()
        current, unreadable = watcher.current, watcher.unreadable(watcher.state)
        yield _gauge(
            "model_version", "The version serving, or 0.", current.version if current else 0
        )
        about = "The version that should be serving but cannot be read here, or 0."
        yield _gauge("unreadable_version", about, unreadable["version"] if unreadable else 0)
        yield _gauge("store_up", "Whether the store answers.", health is not None)
        if health:
            yield from _health_metrics(health)


def _health_metrics(health: StoreHealth) -> Iterator[Metric]:
    by_class = GaugeMetricFamily("sarstream_samples", "Samples stored.", labels=["class"])
    for label, count in health.classes.items():
        by_class.add_metric([label], count)
    yield by_class
    yield _gauge("pending_changes", "Changes that the latest version lacks.", health.pending)
    yield _gauge("pending_age_seconds", "Age of the oldest pending change.", health.pending_seconds)
    yield _gauge("store_bytes", "The store's size on disk.", health.size)
    yield CounterMetricFamily("sarstream_learner_failures", "Learner failures.", health.failures)
    if health.accuracy is not None:
        about = f"Accuracy on the last {RECENT} samples, before they were learned."
        yield _gauge("accuracy", about, health.accuracy)
    yield _gauge(
        "held_back_version", "The latest version if held back, or 0.", health.held_back or 0
    )
    yield _gauge("pool_samples", "Unlabelled samples in the pool.", health.pooled)
    yield _gauge("pool_inferred", "Pool samples learned under inferred labels.", health.inferred)
    yield _gauge("check_samples", "Samples in the check set.", health.check["samples"])
    if (checked := health.check["accuracy"]) is not None:
        yield _gauge("check_accuracy", "The serving version's accuracy on the check set.", checked)
    about = "Share of a source's recent labels that the model did not predict."
    by_source = GaugeMetricFamily("sarstream_source_disagreement", about, labels=["source"])
    for row in health.sources:
        by_source.add_metric([row["source"] or ""], row["disagreement"])
    yield by_source
    if health.latest:
        figures: Mapping[str, Any] = health.latest
        yield from (_gauge(name, about, figures[name]) for name, about in _FIGURES.items())


def _gauge(name: str, about: str, value: float) -> Metric:
    return GaugeMetricFamily(f"sarstream_{name}", about, value)


def render(operations: Operations) -> bytes:
    shared = SHARED_FOLDER in os.environ
    counted = MultiProcessCollector(None) if shared else _own  # type: ignore[no-untyped-call]
    return generate_latest(counted) + generate_latest(_StoreCollector(operations))
