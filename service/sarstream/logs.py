"""Logs are JSON lines on standard error, the libraries' included."""

import logging
import sys

import structlog

from sarstream.records import Operation

_log = structlog.get_logger()


def configure() -> None:
    stamp: list[structlog.typing.Processor] = [
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper(fmt="iso"),
        structlog.processors.format_exc_info,  # It leaves out locals, and so pixels.
    ]
    render = structlog.processors.JSONRenderer()
    structlog.configure(
        processors=[*stamp, render],
        logger_factory=structlog.WriteLoggerFactory(sys.stderr),
        cache_logger_on_first_use=True,
    )
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(structlog.stdlib.ProcessorFormatter(render, foreign_pre_chain=stamp))
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.captureWarnings(True)


def log_operation(operation: Operation | None) -> None:
    if operation:
        _log.info("operation", **operation)
