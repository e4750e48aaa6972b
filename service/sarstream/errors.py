"""Failures that a user can act on. Each message names the cause and the fix."""

from typing import Any, ClassVar, Self


class SarstreamError(Exception):
    """The base of them all: HTTP answers with `status`, and the CLI prints the message."""

    status: ClassVar[int] = 400

    def __init__(self, detail: str, **extra: Any) -> None:
        super().__init__(detail)
        self.extra = extra

    def about(self, name: str | None, position: int) -> Self:
        """Return this error as one about a request's chip, which counts from 0."""
        subject = f"{name} (chip {position})" if name else f"Chip {position}"
        return type(self)(f"{subject}: {self}", **self.extra, position=position)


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
