"""The three ways in which a request carries chips."""

import asyncio
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle
from typing import Any, TypeVar

import msgspec
import numpy as np
from multipart import MultipartError, PushMultipartParser, parse_options_header
from starlette.requests import Request

from sarstream.api import json_input
from sarstream.api.json_input import parse_array, parse_json
from sarstream.errors import BadInput, SarstreamError, TooLarge
from sarstream.formats import Array
from sarstream.limits import MAX_JSON_BYTES, MIB
from sarstream.operations.threads import ONE_AT_A_TIME
from sarstream.operations.uploads import check_count, check_meta_count, split_stacks
from sarstream.records import SampleDetails, Scale, Upload, upload

T = TypeVar("T")
_INLINE_BYTES, _LARGE_BYTES = 2**17, 32 * MIB
_NULL = msgspec.Raw(b"null")
_PARSER = ThreadPoolExecutor(1)  # Parsing holds the GIL, so more threads would gain nothing.


class _Details(msgspec.Struct, forbid_unknown_fields=True):
    """What one chip may state for itself."""

    label: str | None = None
    name: str | None = None
    source: str | None = None
    scale: Scale | None = None
    band: str | int | None = None
    meta: dict[str, str] = {}
    arrived: str | None = None

    def upload(self, data: bytes | Array) -> Upload:
        check_meta_count(self.meta)
        band = None if self.band is None else str(self.band)
        more: dict[str, Any] = {"band": band, "meta": self.meta, "arrived": self.arrived}
        return upload(data, self.name, self.label, self.scale, self.source, **more)


class _JsonChip(_Details):
    data: bytes | None = None
    pixels: msgspec.Raw = _NULL  # Parsed later, after its size is checked.


class _JsonBody(msgspec.Struct, forbid_unknown_fields=True):
    chips: list[_JsonChip]


async def read_uploads(
    request: Request, details: SampleDetails, bands: Sequence[str], labels: Sequence[str] = ()
) -> list[Upload]:
    """Return one upload for each chip, in the request's order. `details` come from the query.

    The body leaves the request, so that it is freed once its chips have been copied out.
    """
    body, kind = request.scope.pop("body"), request.scope["header"].get(b"content-type", b"")
    return await run_parser(_uploads, body, kind, details, bands, labels)


async def run_parser(parse: Callable[..., T], body: bytes, *args: object) -> T:
    """Parse a small body at once, and a large one in a thread, where it delays no small one."""
    if len(body) <= _INLINE_BYTES:
        return parse(body, *args)
    thread = _PARSER if len(body) <= _LARGE_BYTES else ONE_AT_A_TIME
    return await asyncio.get_running_loop().run_in_executor(thread, parse, body, *args)


def _uploads(
    body: bytes, kind: bytes, details: SampleDetails, bands: Sequence[str], labels: Sequence[str]
) -> list[Upload]:
    name = details["name"]
    check_meta_count(details["meta"])
    if kind[:19].lower() == b"multipart/form-data":
        files, in_form = _form(body, kind.decode("latin-1"))
        if labels and in_form:
            raise BadInput("Both the form and the query have `label`. Give it in one of them.")
        labels = labels or in_form
    elif json_input.OBJECT.match(body) or (kind.startswith(b"application/json") and body.isascii()):
        files = _json(body)
    else:
        files = [upload(body, name)] if body else []
        name = None
    if name is not None:
        raise BadInput(
            "`name` in the query is for a body that is one file. Name each chip instead."
        )
    for file in files:  # The query gives what a chip does not state itself.
        file["scale"] = file["scale"] or details["scale"]
        file["source"] = file["source"] or details["source"]
        file["band"] = file["band"] or details["band"]
        file["meta"] = details["meta"] | file["meta"]
    uploads = split_stacks(files, bands)
    if len(labels) not in (0, 1, len(uploads)):
        raise BadInput(
            f"The request has {len(labels)} labels for {len(uploads)} chips. "
            "Give `label` once for all, or once a chip."
        )
    for chip, label in zip(uploads, cycle(labels or [None])):
        if chip["label"] is None:
            chip["label"] = label
    return uploads


def _form(body: bytes, kind: str) -> tuple[list[Upload], list[str]]:
    files: list[Upload] = []
    labels: list[str] = []
    details: list[Upload] = []
    text_bytes = 0
    try:
        with PushMultipartParser(parse_options_header(kind)[1].get("boundary", "")) as parser:
            for event in parser.parse(body):
                if isinstance(event, bytes):
                    content = event  # It is the whole part, since the parser has the whole body.
                elif event is not None:
                    part, content = event, b""
                    check_count(max(len(files), len(labels), len(details)))
                elif part.name == "files":
                    files.append(upload(content, part.filename or None))
                elif (text_bytes := text_bytes + len(content)) > MAX_JSON_BYTES:
                    raise TooLarge(
                        f"The form's labels and details are over {MAX_JSON_BYTES // MIB} MiB. "
                        "Send it in several requests."
                    )
                elif part.name == "label":
                    labels.append(content.decode())
                elif part.name == "details":
                    details.append(parse_json(content, _Details, "a chip's details").upload(b""))
                else:
                    raise BadInput(
                        f"The form has a field {part.name!r}. Chips go in `files`, labels in "
                        "`label`, and options in the query."
                    )
    except UnicodeDecodeError:
        raise BadInput("A label is not UTF-8 text. Send it as UTF-8.") from None
    except MultipartError as error:
        if isinstance(undecoded := error.args[-1], UnicodeDecodeError):
            line = bytes(undecoded.object[:200]).decode(errors="replace")
            raise BadInput(
                f"A file's name is not UTF-8 text ({line}). Rename it, or send the name as UTF-8."
            ) from None
        raise BadInput(f"The multipart body is malformed: {error.args[0]}.") from None
    if len(details) not in (0, len(files)):
        raise BadInput(
            f"The form has {len(details)} `details` for {len(files)} files. Give one each."
        )
    if details:
        files = [
            {**stated, "data": file["data"]} for stated, file in zip(details, files, strict=True)
        ]
    return files, labels


def _json(body: bytes) -> list[Upload]:
    expected = '{"chips": [{"data": "<base64 file>"} or {"pixels": [[...]]}]}'
    given = parse_json(body, _JsonBody, expected).chips
    check_count(len(given))
    files = []
    for position, chip in enumerate(given):
        try:
            if (chip.data is None) == (chip.pixels == _NULL):
                raise BadInput("It needs either `data` or `pixels`. Give exactly one.")
            data = parse_array(chip.pixels, np.float64) if chip.data is None else chip.data
            files.append(chip.upload(data))
        except SarstreamError as error:
            raise error.about(chip.name, position) from None
    return files
