"""The Open Inference Protocol v2 over REST."""

from importlib.metadata import version as release
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Header, Request, Response

from sarstream.api import bodies, metrics, tensors
from sarstream.api.routes.common import PathId, TheService
from sarstream.api.routes.monitoring import OPEN
from sarstream.errors import NotFound
from sarstream.store import versions

NAME = "sarstream"
router = APIRouter(prefix="/v2", tags=["Open Inference Protocol"])
_Length = Annotated[int | None, Header(alias=tensors.HEADER_LENGTH, ge=0)]
_EXAMPLE = {
    "inputs": [{"name": "chips", "datatype": "FP32", "shape": [1, 8, 8], "data": [*range(64)]}]
}
_BODY = {
    "requestBody": {
        "required": True,
        "content": {"application/json": {"schema": {"type": "object"}, "example": _EXAMPLE}},
    }
}


async def _the_model(model: str) -> None:
    if model != NAME:
        raise NotFound(f"There is no model {model!r}. This service's is {NAME!r}.")


_named = APIRouter(prefix="/models/{model}", dependencies=[Depends(_the_model)])


@router.get("")
async def server_metadata() -> dict[str, Any]:
    return {"name": NAME, "version": release(NAME), "extensions": ["binary_tensor_data"]}


@router.get("/health/live", openapi_extra=OPEN)
async def server_live() -> dict[str, bool]:
    return {"live": True}


@router.get("/health/ready", openapi_extra=OPEN)
async def server_ready() -> dict[str, bool]:
    return {"ready": True}


@_named.get("")
async def model_metadata(service: TheService) -> dict[str, Any]:
    """`chips` may also be BYTES, which holds files, or any other numeric type."""
    kept = await service.read(lambda c: versions.history(c, kept=True))
    return {
        "name": NAME,
        "versions": [str(row["version"]) for row in reversed(kept)],
        "platform": NAME,
        "inputs": [{"name": tensors.INPUT, "datatype": "FP32", "shape": [-1, -1, -1]}],
        "outputs": [{"name": n, "datatype": t, "shape": [-1]} for n, t in tensors.OUTPUTS.items()],
    }


@_named.get("/versions/{version}")
async def version_metadata(service: TheService, version: PathId) -> dict[str, Any]:
    await service.serving.get(version)
    return await model_metadata(service)


@_named.get("/ready")
async def model_ready(service: TheService) -> dict[str, Any]:
    await service.serving.get()
    return {"name": NAME, "ready": True}


@_named.get("/versions/{version}/ready")
async def version_ready(service: TheService, version: PathId) -> dict[str, Any]:
    await service.serving.get(version)
    return {"name": NAME, "ready": True}


@_named.post("/infer", openapi_extra=_BODY)
async def infer(service: TheService, request: Request, length: _Length = None) -> Response:
    return await _infer(service, request, length, None)


@_named.post("/versions/{version}/infer", openapi_extra=_BODY)
async def infer_with_version(
    service: TheService, request: Request, version: PathId, length: _Length = None
) -> Response:
    return await _infer(service, request, length, version)


async def _infer(
    service: TheService, request: Request, length: int | None, asked: int | None
) -> Response:
    inference, chips = await bodies.parsed(tensors.read, request.scope["body"], length)
    version, model = await service.serving.get(asked)
    predictions = await service.classifier.classify(model, chips, inference.parameters.scale, top=1)
    metrics.count_predictions(predictions)
    header, binary = tensors.write(
        inference, predictions, model_name=NAME, model_version=str(version)
    )
    if not binary:
        return Response(header, media_type="application/json")
    headers = {tensors.HEADER_LENGTH: str(len(header))}
    return Response(header + binary, headers=headers, media_type="application/octet-stream")


router.include_router(_named)
