"""The file that holds a model or a checkpoint: an .npz of plain arrays, with a JSON header."""

import io
import json
import zipfile
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib.metadata import version
from typing import Any

import numpy as np

from sarstream.errors import BadInput, DamagedModel
from sarstream.runtime.engines.base import Arrays

FORMAT = 1
RELEASE = version("sarstream")
MISFITS = (LookupError, TypeError, ValueError, AttributeError)


def pack(header: Mapping[str, Any], **parts: Arrays) -> bytes:
    text = json.dumps({"format": FORMAT, "release": RELEASE, **header})
    arrays: dict[str, Any] = {"header": np.array(text.encode())}
    for part, named in parts.items():
        arrays |= {f"{part}/{name}": array for name, array in named.items()}
    file = io.BytesIO()
    np.savez(file, allow_pickle=False, **arrays)
    return file.getvalue()


@contextmanager
def unpack(data: bytes, what: str) -> Iterator[tuple[dict[str, Any], Mapping[str, Arrays]]]:
    """Yield the header and the parts, and explain a failure to read them or to use them."""
    damaged = DamagedModel(
        f"The {what} is damaged, or is not a sarstream {what}. Use another copy, or rebuild it."
    )
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as file:
            header = json.loads(_read(file, "header.npy").item())
            release = header["release"]
            foreign = BadInput(
                f"The {what} was written by sarstream {release}, in a form that this release "
                "cannot read. Upgrade to that release."
            )
            if header["format"] > FORMAT:
                raise foreign
            parts: dict[str, dict[str, Any]] = defaultdict(dict)
            for member in file.namelist():
                part, _, name = member.removesuffix(".npy").partition("/")
                parts[part][name] = _read(file, member)
    except (zipfile.BadZipFile, EOFError, RuntimeError, *MISFITS) as error:
        raise damaged from error
    try:
        yield header, parts
    except MISFITS as error:
        # The checksums held, so a file from another release is whole, and must not be thrown away.
        raise (damaged if release == RELEASE else foreign) from error


def _read(file: zipfile.ZipFile, member: str) -> Any:
    """Read a member whole, so that its checksum is verified before it is parsed."""
    if file.getinfo(member).compress_type != zipfile.ZIP_STORED:
        raise ValueError("A compressed member could grow to any size.")
    return np.load(io.BytesIO(file.read(member)), allow_pickle=False)
