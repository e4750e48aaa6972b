"""Health checks and metrics."""

from fastapi import APIRouter, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from sarstream.api import metrics
from sarstream.api.routes.common import TheService

router = APIRouter(tags=["monitoring"])
OPEN: dict[str, list[object]] = {"security": [{}]}


@router.get("/health/live", openapi_extra=OPEN)
async def live() -> dict[str, str]:
    """The process answers."""
    return {"status": "live"}


@router.get("/health/ready", openapi_extra=OPEN)
async def ready() -> dict[str, str]:
    """Requests are taken, with or without a model. Classifying needs no database."""
    return {"status": "ready"}


@router.get("/metrics", response_class=PlainTextResponse)
def get_metrics(service: TheService) -> Response:
    """Prometheus text."""
    return Response(metrics.render(service.serving), media_type=CONTENT_TYPE_PLAIN_0_0_4)
