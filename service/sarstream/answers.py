"""The shapes of answers that both the service and its client know."""

from typing_extensions import TypedDict  # pydantic needs this one before Python 3.12


class Prediction(TypedDict):
    label: str
    confidence: float
    unknown: bool
    novelty: float
    scores: dict[str, float]


class Status(TypedDict):
    version: int | None
    latest: int | None
    pinned: bool
    error: str | None
    preset: str
    samples: int
    pending: int
    classes: dict[str, int]
    accuracy: float | None
