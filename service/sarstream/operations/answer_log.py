"""An optional file with one JSON line for each chip that was classified."""

import hashlib
import os
import time
from collections.abc import Sequence
from functools import partial
from io import FileIO
from pathlib import Path

import msgspec
import structlog

from sarstream.errors import BadInput
from sarstream.formats import as_file
from sarstream.records import Classified, Upload
from sarstream.times import iso_time

_log = structlog.get_logger()


def check_answer_log(path: Path) -> None:
    try:
        _open(path).close()
    except OSError as error:
        raise BadInput(
            f"Cannot write to {path}: {error.strerror}. Name another --answer-log."
        ) from None


def log_answers(path: Path, uploads: Sequence[Upload], answer: Classified) -> None:
    """Append a request's lines in one write, so that those of several workers never mix."""
    shared = {"time": iso_time(time.time()), "version": answer["model_version"]}
    lines = [
        shared
        | {"name": upload["name"], "sha256": hashlib.sha256(as_file(upload["data"])).hexdigest()}
        | {key: value for key, value in prediction.items() if key != "explanation"}
        for upload, prediction in zip(uploads, answer["predictions"], strict=True)
    ]
    try:
        with _open(path) as file:  # Opening it each time lets another program rotate it.
            file.write(msgspec.json.Encoder().encode_lines(lines))
    except OSError as error:  # A full disk must not stop classifying.
        _log.error("answers not logged", chips=len(lines), error=str(error))


def _open(path: Path) -> FileIO:
    return FileIO(path, "a", opener=partial(os.open, mode=0o600))
