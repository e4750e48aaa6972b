"""What happens to every request: access control, limits, error answers, metrics and logs."""

import itertools
import secrets
import time
from collections.abc import Awaitable, Callable, Mapping

import structlog
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from sarstream import limits
from sarstream.api import metrics, problems
from sarstream.api.access import AccessControl
from sarstream.api.receiver import BodyReceiver
from sarstream.errors import BadInput, SarstreamError, Unavailable
from sarstream.settings import ServiceSettings

Handler = Callable[[Request], Awaitable[Response]]
_log = structlog.get_logger()


class RequestMiddleware:
    """ASGI middleware around the FastAPI application.

    It passes POSTs on the `direct` paths straight to their handlers, because FastAPI's routing and
    dependencies take longer than classifying a chip.
    """

    def __init__(
        self, app: ASGIApp, direct: Mapping[str, Handler], settings: ServiceSettings
    ) -> None:
        self._app, self._direct = app, direct
        self._access = AccessControl(settings)
        self._log_all = settings.access_log
        self._ids = map(f"{secrets.token_hex(4)}-%x".encode().__mod__, itertools.count(1))
        self._bodies = BodyReceiver()
        self._requests = 0  # In flight.

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        start, id, status = time.perf_counter(), next(self._ids), 0
        method, path = scope["method"], scope["path"]
        if method == "HEAD":  # uvicorn leaves out the body, by the method in its own scope.
            scope = {**scope, "method": "GET"}
        direct = self._direct.get(path) if method == "POST" else None

        def send_with_id(message: Message) -> Awaitable[None]:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message["headers"], (b"x-request-id", id)]
            return send(message)

        detail = None
        self._requests += 1
        try:
            await self._answer(scope, receive, send_with_id, direct)
        except ClientDisconnect:
            status = 499
        except SarstreamError as error:
            detail = str(error)
            await problems.answer_error(path, error)(scope, receive, send_with_id)
        except Exception:
            _log.exception("request failed", request_id=id.decode())
            detail = f"The service failed. Its log has the cause, under {id.decode()}."
            if not status:
                await problems.answer(path, 500, detail)(scope, receive, send_with_id)
        finally:
            self._requests -= 1
            self._bodies.release(scope)
        seconds = time.perf_counter() - start
        route = path if direct else getattr(scope.get("route"), "path", "other")
        metrics.count_request(route, method, status, seconds)
        if (
            self._log_all
            or status >= 400
            or not (direct or scope["method"] == "GET" or route.startswith("/v2"))
        ):
            fields = {
                "method": method,
                "path": path,
                "status": status,
                "seconds": round(seconds, 6),
            }
            _log.info("request", request_id=id.decode(), **fields, detail=detail)

    async def _answer(
        self, scope: Scope, receive: Receive, send: Send, direct: Handler | None
    ) -> None:
        headers = scope["header"] = dict(scope["headers"])
        scope["key"] = self._access.check(scope["method"], scope["path"], headers)
        if self._requests > limits.MAX_REQUESTS_IN_FLIGHT and scope["path"] != "/health/live":
            raise Unavailable(
                f"{limits.MAX_REQUESTS_IN_FLIGHT:,} requests are in flight. Try again shortly."
            )
        if headers.get(b"content-encoding", b"identity") != b"identity":
            raise BadInput("The body has a Content-Encoding. Send it uncompressed.")
        takes_chips = direct or scope["path"].endswith("/infer")
        most = limits.MAX_BODY_BYTES if takes_chips else limits.MAX_SMALL_BODY_BYTES
        scope["body"] = await self._bodies.read(scope, receive, most)
        if direct:
            await (await direct(Request(scope)))(scope, receive, send)
            return
        # A route that takes chips takes the body out of the scope, and nothing else may hold it.
        unread = [{"type": "http.request", "body": b"" if takes_chips else scope["body"]}]

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        await self._app(scope, replay, send)
