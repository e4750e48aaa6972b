"""What the routes share."""

from typing import Annotated, Any

from fastapi import Depends, Path, Query, Request, Response
from pydantic import Field

from sarstream.api import problems
from sarstream.operations.service import Service

_LARGEST_ID = 2**63 - 1
NO_NUL = r"^[^\x00]*$"
WAIT = "Answer once a version has the change; or with 202 after a minute or a failed retrain."


def service_of(request: Request) -> Service:
    service: Service = request.scope["state"]["service"]
    return service


async def _service(request: Request) -> Service:
    return service_of(request)


TheService = Annotated[Service, Depends(_service)]
Id = Annotated[int, Field(ge=0, le=_LARGEST_ID)]
PathId = Annotated[Id, Path()]
Wait = Annotated[bool, Query(description=WAIT)]


async def settle(service: Service, position: int, wait: bool, response: Response) -> None:
    if wait and not await service.serving.wait_for(position):
        response.status_code = 202


def late(model: Any) -> dict[int | str, dict[str, Any]]:
    return {202: {"model": model, "description": "Stored, but not yet learned."}}


def binary(media_type: str) -> dict[int | str, dict[str, Any]]:
    return {200: {"content": {media_type: {"schema": {"type": "string", "format": "binary"}}}}}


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
