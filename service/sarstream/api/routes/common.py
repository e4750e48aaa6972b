"""What the routes share."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any

import msgspec
from fastapi import Depends, Path, Query, Request, Response
from pydantic import Field

from sarstream.api import problems
from sarstream.operations import Operations
from sarstream.operations.samples import Done
from sarstream.operations.watcher import held_back
from sarstream.records import KeyKind, Waited

_LARGEST_ID = 2**63 - 1
NO_NUL = r"^[^\x00]*$"
WAIT = (
    "Wait until a version includes the change. After a minute, after a failed retrain, or if that "
    "version is held back, answer 202."
)
OPERATION = "Sarstream-Operation"  # The header that gives the id of the operation to undo.


def operations_of(request: Request) -> Operations:
    operations: Operations = request.scope["state"]["operations"]
    return operations


async def _operations(request: Request) -> Operations:
    return operations_of(request)


async def _key(request: Request) -> KeyKind | None:
    key: KeyKind | None = request.scope["key"]
    return key


Key = Annotated[KeyKind | None, Depends(_key)]
Ops = Annotated[Operations, Depends(_operations)]
Id = Annotated[int, Field(ge=0, le=_LARGEST_ID)]
PathId = Annotated[Id, Path()]
Limit = Annotated[int, Query(ge=1, le=1000)]
Cursor = Annotated[Id | None, Query(description="The previous page's `next`.")]
Wait = Annotated[bool, Query(description=WAIT)]


@dataclass(frozen=True, slots=True)
class Outcome:
    """What every answer to a change says, apart from its own record."""

    done: Done
    status: int
    extra: Waited

    def answer(self, record: Mapping[str, Any]) -> Response:
        response = json_response({**record, **self.extra}, self.status)
        if self.done.operation:
            response.headers[OPERATION] = str(self.done.operation["id"])
        return response


async def wait_if_asked(ops: Operations, done: Done, wait: bool) -> Outcome:
    if wait and not await ops.watcher.wait_for(done.position):
        return Outcome(done, 202, {})
    now = ops.watcher.state
    if wait and now.pinned is None and (notice := held_back(now)):
        return Outcome(done, 202, {"held_back": notice})
    return Outcome(done, 200, {})


def accepted(model: Any) -> dict[int | str, dict[str, Any]]:
    return {202: {"model": model, "description": "Stored, but not in use yet."}}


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
