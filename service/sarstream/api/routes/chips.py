"""The two routes that take chips. FastAPI documents them, and the gate calls them directly."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated, NotRequired, TypeVar, cast
from urllib.parse import parse_qs

import msgspec
from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, Field, ValidationError

from sarstream.answers import Prediction
from sarstream.api import bodies, metrics, problems
from sarstream.api.body_schema import CHIPS
from sarstream.api.middleware import Handler
from sarstream.api.routes.common import NO_NUL, WAIT, Id, late, service_of
from sarstream.errors import BadInput
from sarstream.formats import Scale
from sarstream.limits import MAX_TEXT_LENGTH
from sarstream.operations.review import Explanation
from sarstream.store.append import Receipt

router = APIRouter(tags=["chips"])


class _Options(BaseModel):
    scale: Scale | None = Field(None, description="What the pixels are, if the file does not say.")
    name: str | None = Field(None, description="The file's name, when the body is the file.")


class AddOptions(_Options):
    label: list[str] = Field([], description="Once for all, or once a chip.")
    source: str | None = Field(
        None, max_length=MAX_TEXT_LENGTH, pattern=NO_NUL, description="Where the chips came from."
    )
    wait: bool = Field(False, description=WAIT)


class ClassifyOptions(_Options):
    top: int = Field(5, ge=1, description="How many classes `scores` holds.")
    version: Id | None = Field(
        None, description="A kept version to ask, instead of the serving one."
    )
    explain: bool = Field(False, description="Add the nearest samples and the reconstruction.")


@dataclass
class Added:
    samples: list[Receipt]
    model_version: int | None


class Explained(Prediction):
    explanation: NotRequired[Explanation]


@dataclass
class Classified:
    model_version: int
    predictions: list[Explained]


def _example(**value: object) -> dict[int | str, dict[str, object]]:
    return {200: {"content": {"application/json": {"example": value}}}}


@router.post(
    "/samples",
    response_model=Added,
    openapi_extra=CHIPS,
    responses=late(Added)
    | _example(samples=[{"id": 17, "label": "T72", "duplicate": False}], model_version=6),
)
async def add_samples(request: Request, options: Annotated[AddOptions, Query()]) -> Response:
    """Store labelled chips, all or none. The answer comes once they are on disk."""
    service = service_of(request)
    chips = await bodies.chips(request, options.name, options.label)
    receipts, position = await service.ingest.add(chips, options.scale, options.source)
    in_time = not options.wait or await service.serving.wait_for(position)
    return _json(Added(receipts, service.serving.state.serving), 200 if in_time else 202)


_SURE = {"label": "T72", "confidence": 0.98, "unknown": False, "novelty": 0.12}


@router.post(
    "/classify",
    response_model=Classified,
    openapi_extra=CHIPS,
    responses=_example(
        model_version=6, predictions=[_SURE | {"scores": {"T72": 0.98, "T62": 0.02}}]
    ),
)
async def classify(request: Request, options: Annotated[ClassifyOptions, Query()]) -> Response:
    """Name each chip's class, with a calibrated confidence, and say if it is unlike any learned."""
    service = service_of(request)
    chips = await bodies.chips(request, options.name)
    version, model = await service.serving.get(options.version)
    whys: list[Explanation] = []
    if options.explain:  # first, since it has the lower limit on chips
        whys = await asyncio.to_thread(service.review.explain, model, chips, options.scale)
    predictions = await service.classifier.classify(model, chips, options.scale, options.top)
    for prediction, why in zip(predictions, whys, strict=False):
        cast(Explained, prediction)["explanation"] = why
    metrics.count_predictions(predictions)
    return _json({"model_version": version, "predictions": predictions})


def _json(content: object, status: int = 200) -> Response:
    return Response(msgspec.json.encode(content), status, media_type="application/json")


Options = TypeVar("Options", bound=BaseModel)


def _direct(
    route: Callable[[Request, Options], Awaitable[Response]], schema: type[Options]
) -> Handler:
    @lru_cache(256)
    def parse(query: bytes) -> Options:
        try:
            fields = parse_qs(query.decode(), keep_blank_values=True, errors="strict")
            return schema.model_validate(
                {k: v if k == "label" else v[-1] for k, v in fields.items()}
            )
        except UnicodeDecodeError:
            raise BadInput("The query is not UTF-8 text. Percent-encode it as UTF-8.") from None
        except ValidationError as error:
            raise problems.invalid(error.errors()) from None

    return lambda request: route(request, parse(request.scope["query_string"]))


HOT = {
    "/samples": _direct(add_samples, AddOptions),
    "/classify": _direct(classify, ClassifyOptions),
}
