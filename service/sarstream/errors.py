"""Failures that a user can act on. Each message names the cause and the fix."""

from typing import Any, ClassVar


class SarstreamError(Exception):
    """The base of them all: HTTP answers with `status`, and the CLI prints the message."""

    status: ClassVar[int] = 400

    def __init__(self, detail: str, **extra: Any) -> None:
        super().__init__(detail)
        self.extra = extra


class Unauthorized(SarstreamError):
    status = 401


class Forbidden(SarstreamError):
    status = 403


class NotFound(SarstreamError):
    status = 404


class Conflict(SarstreamError):
    status = 409


class TooLarge(SarstreamError):
    status = 413


class BadInput(SarstreamError):
    status = 422


class DamagedModel(BadInput):
    """A model version or checkpoint whose bytes are not what was written."""


class Unavailable(SarstreamError):
    status = 503


class StoreFull(SarstreamError):
    status = 507
