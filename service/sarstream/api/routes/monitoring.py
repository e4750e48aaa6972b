"""Health checks and metrics."""

from fastapi import APIRouter, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from sarstream.api import metrics
from sarstream.api.routes.common import Ops

router = APIRouter(tags=["monitoring"])
OPEN: dict[str, list[object]] = {"security": [{}]}


@router.get("/health/live", openapi_extra=OPEN)
async def live() -> dict[str, str]:
    """Answer while the process runs."""
    return {"status": "live"}


@router.get("/health/ready", openapi_extra=OPEN)
async def ready() -> dict[str, str]:
    """Answer once requests are accepted, even without a model or the database."""
    return {"status": "ready"}


@router.get("/metrics", response_class=PlainTextResponse)
def get_metrics(ops: Ops) -> Response:
    """The metrics, in Prometheus's text format."""
    return Response(metrics.render(ops), media_type=CONTENT_TYPE_PLAIN_0_0_4)
