"""Run the service: the worker processes that answer HTTP, and one learner."""

import os
import signal
import socket
import sys
from contextlib import ExitStack
from tempfile import TemporaryDirectory

import structlog
import uvicorn

from sarstream import logs
from sarstream.api.protocol import DeclineUpgrades
from sarstream.errors import BadInput
from sarstream.learner.supervisor import supervise
from sarstream.limits import MAX_WAIT_SECONDS
from sarstream.settings import ServiceSettings


def serve(settings: ServiceSettings) -> None:
    settings.check_exposure()
    _check_address(settings.host, settings.port)
    logs.configure()
    from sarstream.operations.startup import prepare_store, warm_up  # It is slow to import.

    now = prepare_store(settings)
    host = f"[{settings.host}]" if ":" in settings.host else settings.host
    structlog.get_logger().info("starting", url=f"http://{host}:{settings.port}", preset=now.preset)
    warm_up(now)
    supervise(settings)
    settings.export()
    # uvicorn finishes the requests in flight, and then raises the signal again.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    with ExitStack() as stack:
        if settings.workers > 1:  # prometheus-client reads this when a worker imports it.
            os.environ["PROMETHEUS_MULTIPROC_DIR"] = stack.enter_context(TemporaryDirectory())
        uvicorn.run(
            "sarstream.api.app:create_app",
            factory=True,
            host=settings.host,
            port=settings.port,
            workers=settings.workers,
            lifespan="on",
            http=DeclineUpgrades,
            ws="none",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            timeout_keep_alive=75,  # This is longer than proxies keep an idle connection.
            timeout_graceful_shutdown=MAX_WAIT_SECONDS + 10,
            timeout_worker_healthcheck=60,  # A worker's first start compiles numba's functions.
        )


def _check_address(host: str, port: int) -> None:
    """Fail early. uvicorn would find a busy port only after the slow part of starting."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        socket.create_server((host, port), family=family).close()
    except OSError as error:
        raise BadInput(
            f"Cannot listen on {host}:{port}: {error.strerror}. Choose another --host or --port."
        ) from None
