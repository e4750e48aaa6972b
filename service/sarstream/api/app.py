"""Put the application together. Each worker process calls `create_app`."""

import asyncio
import gc
import signal
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi_offline import FastAPIOffline
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp

from sarstream import console, logs
from sarstream.api import problems
from sarstream.api.middleware import Gate
from sarstream.api.routes import chips, inference, model, monitoring, samples
from sarstream.api.routes.common import PROBLEMS
from sarstream.errors import SarstreamError
from sarstream.operations.service import Service
from sarstream.runtime import processes
from sarstream.settings import Settings
from sarstream.store import Database

_ABOUT = """Learns to recognise objects in radar image chips while it runs.

Post labelled chips to `/samples`, and then others to `/classify`. A file's format comes from its
bytes. Errors are RFC 9457 problem documents. A service that has keys takes one as a bearer token.
"""


def create_app() -> ASGIApp:
    processes.end_with_parent(signal.SIGTERM)
    logs.configure()
    settings = Settings.load()

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[dict[str, Service]]:
        service = Service(Database.open(settings.store), has_peers=settings.has_peers)
        processes.warm_up(service.serving.preset, learning=False)
        gc.freeze()  # a full collection would otherwise walk every imported module mid-request
        watching = asyncio.create_task(service.serving.watch())
        yield {"service": service}
        watching.cancel()

    app = FastAPIOffline(
        title="sarstream",
        version=version("sarstream"),
        description=_ABOUT,
        lifespan=lifespan,
        redoc_url=None,
        responses=PROBLEMS,
        swagger_ui_parameters={"validatorUrl": None},
        exception_handlers=dict.fromkeys(
            (SarstreamError, RequestValidationError, HTTPException), _problem
        ),
    )
    for routes in (chips, samples, model, monitoring, inference):
        app.include_router(routes.router)
    console.mount(app)
    _complete_the_document(app)
    return Gate(app, chips.HOT, settings)


async def _problem(request: Request, error: Any) -> Response:
    path = request.scope["path"]
    if isinstance(error, HTTPException):
        detail = f"{error.detail}. /docs describes the routes."
        return problems.answer(path, error.status_code, detail, error.headers)
    if isinstance(error, RequestValidationError):
        error = problems.invalid(error.errors())
    return problems.answer_error(path, error)


def _complete_the_document(app: FastAPI) -> None:
    """Add what the gate does, which FastAPI cannot see."""
    generate = app.openapi

    def document() -> dict[str, Any]:
        found = generate()
        problem = problems.Problem.model_json_schema(ref_template="#/components/schemas/{model}")
        found["components"]["schemas"] |= problem.pop("$defs") | {"Problem": problem}
        found["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
        found["security"] = [{}, {"key": []}]
        return found

    app.openapi = document  # type: ignore[method-assign]
