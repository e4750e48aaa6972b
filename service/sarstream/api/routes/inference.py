"""The Open Inference Protocol v2 over REST."""

from enum import Enum
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Header, Request, Response

from sarstream import __version__
from sarstream.api import bodies, metrics, tensors
from sarstream.api.routes.common import Ops, PathId
from sarstream.api.routes.monitoring import OPEN
from sarstream.api.tensors import ChipParameters
from sarstream.errors import NotFound
from sarstream.records import Scale

NAME = "sarstream"
_TAGS: list[str | Enum] = ["Open Inference Protocol"]
router = APIRouter(prefix="/v2", tags=_TAGS)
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


async def _stated(scale: Scale | None = None, band: str | None = None) -> ChipParameters:
    return ChipParameters(scale, band)


_Stated = Annotated[ChipParameters, Depends(_stated)]
model_router = APIRouter(
    prefix="/v2/models/{model}", tags=_TAGS, dependencies=[Depends(_the_model)]
)


@router.get("")
async def server_metadata() -> dict[str, Any]:
    return {"name": NAME, "version": __version__, "extensions": ["binary_tensor_data"]}


@router.get("/health/live", openapi_extra=OPEN)
async def server_live() -> dict[str, bool]:
    return {"live": True}


@router.get("/health/ready", openapi_extra=OPEN)
async def server_ready() -> dict[str, bool]:
    return {"ready": True}


@model_router.get("")
async def model_metadata(ops: Ops) -> dict[str, Any]:
    """`chips` may also be BYTES, which holds files, or any other numeric type."""
    return {
        "name": NAME,
        "versions": list(map(str, await ops.versions.kept())),
        "platform": NAME,
        "inputs": [{"name": tensors.INPUT, "datatype": "FP32", "shape": [-1, -1, -1]}],
        "outputs": [{"name": n, "datatype": t, "shape": [-1]} for n, t in tensors.OUTPUTS.items()],
    }


@model_router.get("/versions/{version}")
async def version_metadata(ops: Ops, version: PathId) -> dict[str, Any]:
    await ops.watcher.get(version)
    return await model_metadata(ops)


@model_router.get("/ready")
async def model_ready(ops: Ops) -> dict[str, Any]:
    await ops.watcher.get()
    return {"name": NAME, "ready": True}


@model_router.get("/versions/{version}/ready")
async def version_ready(ops: Ops, version: PathId) -> dict[str, Any]:
    await ops.watcher.get(version)
    return {"name": NAME, "ready": True}


@model_router.post("/infer", openapi_extra=_BODY)
async def infer(ops: Ops, request: Request, stated: _Stated, length: _Length = None) -> Response:
    return await _infer(ops, request, stated, length, None)


@model_router.post("/versions/{version}/infer", openapi_extra=_BODY)
async def infer_with_version(
    ops: Ops, request: Request, version: PathId, stated: _Stated, length: _Length = None
) -> Response:
    return await _infer(ops, request, stated, length, version)


async def _infer(
    ops: Ops, request: Request, stated: ChipParameters, length: int | None, asked: int | None
) -> Response:
    loaded = await ops.watcher.get(asked)
    bands = loaded.model.reader.bands
    inference, uploads = await bodies.run_parser(
        tensors.read, request.scope.pop("body"), length, stated, bands
    )
    answer = await ops.classify(loaded, uploads, top=1)
    metrics.count_predictions(answer["predictions"])
    header, binary = tensors.write(
        inference,
        answer["predictions"],
        model_name=NAME,
        model_version=str(answer["model_version"]),
    )
    if not binary:
        return Response(header, media_type="application/json")
    headers = {tensors.HEADER_LENGTH: str(len(header))}
    return Response(header + binary, headers=headers, media_type="application/octet-stream")
