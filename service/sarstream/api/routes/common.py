"""What the routes share."""

from typing import Annotated, Any

import msgspec
from fastapi import Depends, Path, Query, Request, Response
from pydantic import Field

from sarstream.api import problems
from sarstream.operations import Operations

_LARGEST_ID = 2**63 - 1
NO_NUL = r"^[^\x00]*$"
WAIT = "Wait until a version includes the change. After a minute or a failed retrain, answer 202."


def operations_of(request: Request) -> Operations:
    operations: Operations = request.scope["state"]["operations"]
    return operations


async def _operations(request: Request) -> Operations:
    return operations_of(request)


Ops = Annotated[Operations, Depends(_operations)]
Id = Annotated[int, Field(ge=0, le=_LARGEST_ID)]
PathId = Annotated[Id, Path()]
Wait = Annotated[bool, Query(description=WAIT)]


async def wait_if_asked(ops: Operations, position: int, wait: bool, response: Response) -> None:
    if wait and not await ops.watcher.wait_for(position):
        response.status_code = 202


def accepted(model: Any) -> dict[int | str, dict[str, Any]]:
    return {202: {"model": model, "description": "Stored, but not yet learned."}}


def binary(media_type: str) -> dict[int | str, dict[str, Any]]:
    return {200: {"content": {media_type: {"schema": {"type": "string", "format": "binary"}}}}}


def json_response(content: object, status: int = 200) -> Response:
    """Encode a record with msgspec, which is faster than FastAPI and writes bytes as base64."""
    return Response(msgspec.json.encode(content), status, media_type="application/json")


def download(data: bytes, name: str) -> Response:
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    headers["X-Content-Type-Options"] = "nosniff"
    return Response(data, headers=headers, media_type="application/octet-stream")


_PROBLEM = {problems.MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
PROBLEMS: dict[int | str, dict[str, Any]] = {
    "4XX": {"description": "The request was refused, and nothing changed.", "content": _PROBLEM},
    "5XX": {
        "description": "The service is busy (503) or its disk full (507).",
        "content": _PROBLEM,
    },
}
