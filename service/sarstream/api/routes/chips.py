"""The two routes that take chips. FastAPI documents them, and the middleware calls them."""

from collections.abc import Awaitable, Callable
from functools import lru_cache
from typing import Annotated, TypeVar
from urllib.parse import parse_qs

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, Field, ValidationError

from sarstream.api import bodies, metrics, problems
from sarstream.api.body_schema import CHIPS_BODY
from sarstream.api.middleware import Handler
from sarstream.api.routes.common import NO_NUL, WAIT, Id, accepted, json_response, operations_of
from sarstream.errors import BadInput
from sarstream.limits import MAX_TEXT_LENGTH
from sarstream.records import Added, Classified, SampleDetails, Scale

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
        name=options.name, scale=options.scale, source=options.source, band=None, meta={}
    )
    receipts, position = await ops.add(await bodies.read_uploads(request, details, options.label))
    in_time = not options.wait or await ops.watcher.wait_for(position)
    added = Added(samples=receipts, model_version=ops.watcher.serving(ops.watcher.state))
    return json_response(added, 200 if in_time else 202)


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
    details = SampleDetails(name=options.name, scale=options.scale, source=None, band=None, meta={})
    uploads = await bodies.read_uploads(request, details)
    answer = await operations_of(request).classify(
        uploads, options.version, options.top, explain=options.explain
    )
    metrics.count_predictions(answer["predictions"])
    return json_response(answer)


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


DIRECT_ROUTES = {
    "/samples": _direct(add_samples, AddOptions),
    "/classify": _direct(classify, ClassifyOptions),
}
