"""Run the service: the workers that answer HTTP, and beside them one learner."""

import os
import signal
import socket
import sys
from contextlib import ExitStack
from tempfile import TemporaryDirectory

import structlog
import uvicorn

from sarstream import logs
from sarstream.errors import BadInput
from sarstream.learner import supervisor
from sarstream.limits import MAX_WAIT_SECONDS
from sarstream.runtime import stored
from sarstream.runtime.presets import read_overrides
from sarstream.settings import Settings
from sarstream.store import Database


def serve(settings: Settings) -> None:
    settings.check_exposure()
    _check_address(settings.host, settings.port)
    overrides = read_overrides(settings.settings) if settings.settings else None
    logs.configure()
    database = Database.open(settings.store)
    preset = stored.adopt(database, settings.preset, overrides)
    settings.export()
    # uvicorn finishes the requests in flight, and then raises the signal again.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    with ExitStack() as stack:
        if settings.workers > 1:  # prometheus-client reads this when a worker imports it
            os.environ["PROMETHEUS_MULTIPROC_DIR"] = stack.enter_context(TemporaryDirectory())
        supervisor.supervise(settings, database, preset)
        host = f"[{settings.host}]" if ":" in settings.host else settings.host
        structlog.get_logger().info(
            "starting", url=f"http://{host}:{settings.port}", preset=preset.name
        )
        uvicorn.run(
            "sarstream.api.app:create_app",
            factory=True,
            host=settings.host,
            port=settings.port,
            workers=settings.workers,
            lifespan="on",
            ws="none",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            timeout_keep_alive=75,  # longer than proxies keep an idle connection
            timeout_graceful_shutdown=MAX_WAIT_SECONDS + 10,
            timeout_worker_healthcheck=60,  # a worker's first start compiles kernels
        )


def _check_address(host: str, port: int) -> None:
    """uvicorn would find this out only after the slow part of starting."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        socket.create_server((host, port), family=family).close()
    except OSError as error:
        raise BadInput(
            f"Cannot listen on {host}:{port}: {error.strerror}. Choose another --host or --port."
        ) from None
