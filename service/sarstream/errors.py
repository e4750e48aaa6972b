"""Failures that a user can act on. Each message names the cause and the fix."""

from typing import Any, ClassVar, Self


class SarstreamError(Exception):
    """The base class of every error that sarstream raises for its user.

    The service answers with the class's HTTP `status`, and the client raises the same class again.

    Parameters
    ----------
    detail : str
        The message, which names the cause and the fix.
    **extra
        Further facts, kept in the attribute `extra`. `position` is the chip at fault, from 0.

    Examples
    --------
    >>> from sarstream import SarstreamError, read_chip
    >>> try:
    ...     read_chip(b"")
    ... except SarstreamError as error:
    ...     print(error.status, error)
    422 The file is empty. Send one of: ...
    """

    status: ClassVar[int] = 400

    def __init__(self, detail: str, **extra: Any) -> None:
        super().__init__(detail)
        self.extra = extra

    def about(self, name: str | None, position: int) -> Self:
        """Return this error with the chip's name and position, from 0, added to it."""
        subject = f"{name} (chip {position})" if name else f"Chip {position}"
        return type(self)(f"{subject}: {self}", **self.extra, position=position)


class Unauthorized(SarstreamError):
    """The service needs a key, and none or a wrong one was given."""

    status = 401


class Forbidden(SarstreamError):
    """The key, the host name or the browser's origin may not do this."""

    status = 403


class NotFound(SarstreamError):
    """There is no such sample, or the version is no longer kept."""

    status = 404


class Conflict(SarstreamError):
    """The request does not fit the service's state. For example, there is no model yet."""

    status = 409


class TooLarge(SarstreamError):
    """A chip or a request is over a limit."""

    status = 413


class BadInput(SarstreamError):
    """A chip, a label, an option or a setting is not valid."""

    status = 422


class UnreadableModel(BadInput):
    """A model or a checkpoint is damaged, or does not fit this release."""


class Unavailable(SarstreamError):
    """The service or its database is busy or cannot be reached. Try again later."""

    status = 503


class StoreFull(SarstreamError):
    """The store's disk is full."""

    status = 507
