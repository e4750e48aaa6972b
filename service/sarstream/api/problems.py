"""Errors as RFC 9457 problem documents."""

from collections.abc import Iterable, Mapping
from http import HTTPStatus
from typing import Any

import msgspec
from pydantic import BaseModel, Field
from starlette.responses import Response

from sarstream.errors import BadInput, SarstreamError
from sarstream.records import KeyKind

MEDIA_TYPE = "application/problem+json"
_HEADERS = {
    401: {"WWW-Authenticate": "Bearer"},
    408: {"Connection": "close"},
    503: {"Retry-After": "1"},
}


class ConflictingChip(BaseModel):
    position: int
    id: int | None
    label: str


class Problem(BaseModel):
    type: str = "about:blank"
    title: str = Field(examples=["Unprocessable Entity"])
    status: int = Field(examples=[422])
    detail: str = Field(examples=["tank.png (chip 0): It has no label."])
    position: int | None = Field(None, description="The chip at fault, counting from 0.")
    conflicts: list[ConflictingChip] | None = None
    keys: list[KeyKind] | None = Field(None, description="The service's keys that would do.")


def answer(
    path: str, status: int, detail: str, headers: Mapping[str, str] | None = None, **extra: Any
) -> Response:
    detail = detail.encode(errors="replace").decode()
    body = {"type": "about:blank", "title": HTTPStatus(status).phrase, "status": status}
    body |= {"detail": detail, **extra}
    if path.startswith("/v2"):  # The Open Inference Protocol's clients read this field.
        body["error"] = detail
    return Response(msgspec.json.encode(body), status, headers or _HEADERS.get(status), MEDIA_TYPE)


def answer_error(path: str, error: SarstreamError) -> Response:
    return answer(path, error.status, str(error), **error.extra)


def invalid(errors: Iterable[Mapping[str, Any]]) -> BadInput:
    """Report pydantic's first error, without repeating the input."""
    first = next(iter(errors))
    return BadInput(f"`{'.'.join(map(str, first['loc']))}` is wrong: {first['msg']}.")
