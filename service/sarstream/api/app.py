"""Put the application together. Each worker process calls `create_app`."""

import asyncio
import gc
import signal
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

from fastapi import Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi_offline import FastAPIOffline
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp

from sarstream import __version__, console, logs, processes
from sarstream.api import problems
from sarstream.api.middleware import RequestMiddleware
from sarstream.api.query import check_options
from sarstream.api.routes import chips, history, inference, model, monitoring, pool, samples
from sarstream.api.routes.common import PROBLEMS
from sarstream.errors import Conflict, SarstreamError
from sarstream.operations import Operations
from sarstream.runtime.warm_up import warm_up_features
from sarstream.settings import ServiceSettings

_ABOUT = """Learns to recognise objects in radar image chips while it runs.

Post labelled chips to `/samples`, and then others to `/classify`. A file's format comes from its
bytes. Errors are RFC 9457 problem documents. A service that has keys takes one as a bearer token.
"""


def create_app() -> ASGIApp:
    processes.end_with_parent(signal.SIGTERM)
    logs.configure()
    settings = ServiceSettings.load()

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[dict[str, Operations]]:
        operations = Operations(settings)
        if operations.watcher.current is None:
            with suppress(Conflict):  # The service starts even if this release lacks the preset.
                warm_up_features(operations.watcher.preset)
        processes.use_one_core()
        processes.unmap_large_blocks()
        gc.freeze()  # Otherwise a full collection would visit every module during a request.
        watching = asyncio.create_task(operations.watcher.watch())
        yield {"operations": operations}
        watching.cancel()

    app = FastAPIOffline(
        title="sarstream",
        version=__version__,
        description=_ABOUT,
        lifespan=lifespan,
        dependencies=[Depends(check_options)],
        redoc_url=None,
        responses=PROBLEMS,
        swagger_ui_parameters={"validatorUrl": None},
        exception_handlers=dict.fromkeys(
            (SarstreamError, RequestValidationError, HTTPException), _problem
        ),
    )
    for routes in (chips, samples, history, model, monitoring, pool, inference):
        app.include_router(routes.router)
    app.include_router(inference.model_router)
    console.mount(app)
    _complete_the_document(app)
    return RequestMiddleware(app, chips.DIRECT_ROUTES, settings)


async def _problem(request: Request, error: Any) -> Response:
    path = request.scope["path"]
    if isinstance(error, HTTPException):
        detail = f"{error.detail}. /docs describes the routes."
        return problems.answer(path, error.status_code, detail, error.headers)
    if isinstance(error, RequestValidationError):
        error = problems.invalid(error.errors())
    return problems.answer_error(path, error)


def _complete_the_document(app: FastAPI) -> None:
    """Add the middleware's keys and errors, which FastAPI cannot see, to the OpenAPI document."""
    generate = app.openapi

    def document() -> dict[str, Any]:
        found = generate()
        problem = problems.Problem.model_json_schema(ref_template="#/components/schemas/{model}")
        found["components"]["schemas"] |= problem.pop("$defs") | {"Problem": problem}
        found["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
        found["security"] = [{}, {"key": []}]
        return found

    app.openapi = document  # type: ignore[method-assign]
