"""The routes that take chips. FastAPI documents them, and the middleware calls them."""

from collections.abc import Awaitable, Callable, Sequence
from functools import cached_property, lru_cache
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
from sarstream.errors import BadInput, Forbidden
from sarstream.records import Added, Classified, Role, SampleDetails, Scale

router = APIRouter(tags=["chips"])


class _Options(BaseModel):
    scale: Scale | None = Field(None, description="What the pixels are, for chips that state none.")
    band: str | None = Field(None, description="Take one band, by name or by number from 1.")
    name: str | None = Field(None, description="The file's name, when the body is the file.")
    source: str | None = Field(None, description="Where the chips that are stored came from.")
    meta: Annotated[dict[str, str], WithJsonSchema({"type": "string"})] = Field(
        default_factory=dict,
        alias=META,
        description="Text to keep with the chips that are stored, under any key.",
    )

    @cached_property
    def details(self) -> SampleDetails:
        return SampleDetails(
            name=self.name, scale=self.scale, source=self.source, band=self.band, meta=self.meta
        )


class PoolOptions(_Options):
    wait: bool = Field(False, description=WAIT)


class AddOptions(PoolOptions):
    label: list[str] = Field([], description="Once for all, or once a chip.")
    role: Role = Field("train", description="A check sample scores versions, and is never learned.")


class ClassifyOptions(_Options):
    top: int = Field(5, ge=1, description="How many classes `scores` holds.")
    version: Id | None = Field(
        None, description="A kept version to ask, instead of the serving one."
    )
    explain: bool = Field(False, description="Add the nearest samples and the reconstruction.")
    keep: Literal["unsure"] | None = Field(
        None, description="Put the unknown and doubtful chips in the pool. It needs the write key."
    )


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
    return await _add(request, options, options.role, options.label)


@router.post("/pool", response_model=Added, openapi_extra=CHIPS_BODY, responses=accepted(Added))
async def add_to_pool(request: Request, options: Annotated[PoolOptions, Query()]) -> Response:
    """Store chips without labels, all or none. GET /pool/next says which to label."""
    return await _add(request, options, "pool", ())


async def _add(
    request: Request, options: PoolOptions, role: Role, labels: Sequence[str]
) -> Response:
    ops = operations_of(request)
    uploads = await bodies.read_uploads(request, options.details, ops.watcher.reader.bands, labels)
    receipts, done = await ops.add(request.scope["key"], uploads, role)
    outcome = await wait_if_asked(ops, done, options.wait)
    return outcome.answer(
        Added(samples=receipts, model_version=ops.watcher.serving(ops.watcher.state))
    )


_SURE = {"label": "T72", "confidence": 0.98, "unknown": False, "novelty": 0.12, "few_chips": False}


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
    ops, key = operations_of(request), request.scope["key"]
    if options.keep and key not in (None, "write"):
        raise Forbidden("keep=unsure stores chips, so it needs the write key.", keys=["write"])
    if not options.keep and (options.source is not None or options.meta):
        raise BadInput("`source` and `meta.KEY` are for chips that are stored. Add keep=unsure.")
    loaded = await ops.watcher.get(options.version)
    uploads = await bodies.read_uploads(request, options.details, loaded.model.reader.bands)
    answer = await ops.classify(loaded, uploads, options.top, explain=options.explain)
    if options.keep:
        await ops.pool.keep_unsure(key, uploads, answer["predictions"])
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
    "/pool": _direct(add_to_pool, PoolOptions),
    "/classify": _direct(classify, ClassifyOptions),
}
