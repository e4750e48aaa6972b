"""The two routes that take chips. FastAPI documents them, and the middleware calls them."""

from collections.abc import Awaitable, Callable
from functools import lru_cache
from typing import Annotated, Literal, TypeVar

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, Field, ValidationError, WithJsonSchema

from sarstream.api import bodies, metrics, problems
from sarstream.api.body_schema import CHIPS_BODY
from sarstream.api.middleware import Handler
from sarstream.api.query import META, read_query
from sarstream.api.routes.common import (
    WAIT,
    Id,
    accepted,
    json_response,
    operations_of,
    wait_if_asked,
)
from sarstream.records import Added, Classified, SampleDetails, Scale

router = APIRouter(tags=["chips"])


class _Options(BaseModel):
    scale: Scale | None = Field(None, description="What the pixels are, for chips that state none.")
    band: str | None = Field(None, description="Take one band, by name or by number from 1.")
    name: str | None = Field(None, description="The file's name, when the body is the file.")


class AddOptions(_Options):
    label: list[str] = Field([], description="Once for all, or once a chip.")
    role: Literal["train", "check"] = Field(
        "train", description="A check sample scores each version, and is never learned."
    )
    source: str | None = Field(None, description="Where the chips came from.")
    meta: Annotated[dict[str, str], WithJsonSchema({"type": "string"})] = Field(
        default_factory=dict,
        alias=META,
        description="Text to keep with the samples, under any key.",
    )
    wait: bool = Field(False, description=WAIT)


class ClassifyOptions(_Options):
    top: int = Field(5, ge=1, description="How many classes `scores` holds.")
    version: Id | None = Field(
        None, description="A kept version to ask, instead of the serving one."
    )
    explain: bool = Field(False, description="Add the nearest samples and the reconstruction.")


def _example(**value: object) -> dict[int | str, dict[str, object]]:
    return {200: {"content": {"application/json": {"example": value}}}}


@router.post(
    "/samples",
    response_model=Added,
    openapi_extra=CHIPS_BODY,
    responses=accepted(Added)
    | _example(samples=[{"id": 17, "label": "T72", "duplicate": False}], model_version=6),
)
async def add_samples(request: Request, options: Annotated[AddOptions, Query()]) -> Response:
    """Store labelled chips, all or none. The answer comes once they are on disk."""
    ops = operations_of(request)
    details = SampleDetails(
        name=options.name,
        scale=options.scale,
        source=options.source,
        band=options.band,
        meta=options.meta,
    )
    uploads = await bodies.read_uploads(request, details, ops.watcher.reader.bands, options.label)
    receipts, done = await ops.add(request.scope["key"], uploads, options.role)
    outcome = await wait_if_asked(ops, done, options.wait)
    return outcome.answer(
        Added(samples=receipts, model_version=ops.watcher.serving(ops.watcher.state))
    )


_SURE = {"label": "T72", "confidence": 0.98, "unknown": False, "novelty": 0.12}


@router.post(
    "/classify",
    response_model=Classified,
    openapi_extra=CHIPS_BODY,
    responses=_example(
        model_version=6, predictions=[_SURE | {"scores": {"T72": 0.98, "T62": 0.02}}]
    ),
)
async def classify(request: Request, options: Annotated[ClassifyOptions, Query()]) -> Response:
    """Give each chip's class and confidence, and say whether it is unlike everything learned."""
    details = SampleDetails(
        name=options.name, scale=options.scale, source=None, band=options.band, meta={}
    )
    ops = operations_of(request)
    loaded = await ops.watcher.get(options.version)
    uploads = await bodies.read_uploads(request, details, loaded.model.reader.bands)
    answer = await ops.classify(loaded, uploads, options.top, explain=options.explain)
    metrics.count_predictions(answer["predictions"])
    return json_response(answer)


Options = TypeVar("Options", bound=BaseModel)


def _direct(
    route: Callable[[Request, Options], Awaitable[Response]], schema: type[Options]
) -> Handler:
    known = [field.alias or name for name, field in schema.model_fields.items()]

    @lru_cache(256)
    def parse(query: bytes) -> Options:
        try:
            return schema.model_validate(read_query(query, known, lists=["label"]))
        except ValidationError as error:
            raise problems.invalid(error.errors()) from None

    return lambda request: route(request, parse(request.scope["query_string"]))


DIRECT_ROUTES = {
    "/samples": _direct(add_samples, AddOptions),
    "/classify": _direct(classify, ClassifyOptions),
}
