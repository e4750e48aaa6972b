"""The file that holds a model or a checkpoint: an .npz of plain arrays, with a JSON header."""

import io
import json
import zipfile
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np

from sarstream.errors import BadInput, DamagedModel, SarstreamError
from sarstream.runtime.engines.base import Arrays

FORMAT = 1


def pack(header: Mapping[str, Any], **parts: Arrays) -> bytes:
    arrays: dict[str, Any] = {"header": np.array(json.dumps({"format": FORMAT, **header}).encode())}
    for part, named in parts.items():
        arrays |= {f"{part}/{name}": array for name, array in named.items()}
    file = io.BytesIO()
    np.savez(file, allow_pickle=False, **arrays)
    return file.getvalue()


@contextmanager
def unpack(data: bytes, what: str) -> Iterator[tuple[dict[str, Any], Mapping[str, Arrays]]]:
    """Yield the header and the parts. Any failure to use them means that the file is damaged."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as file:
            header = json.loads(_read(file, "header.npy").item())
            if header["format"] > FORMAT:
                raise BadInput(f"The {what} was written by a newer sarstream. Upgrade to read it.")
            parts: dict[str, dict[str, Any]] = defaultdict(dict)
            for member in file.namelist():
                part, _, name = member.removesuffix(".npy").partition("/")
                parts[part][name] = _read(file, member)
        yield header, parts
    except SarstreamError:
        raise
    except Exception as error:
        raise DamagedModel(
            f"The {what} is damaged, or is not a sarstream {what}. Use another copy, or rebuild it."
        ) from error


def _read(file: zipfile.ZipFile, member: str) -> Any:
    """Read a member whole, so that its checksum is verified before it is parsed."""
    if file.getinfo(member).compress_type != zipfile.ZIP_STORED:
        raise ValueError("A compressed member could grow to any size.")
    return np.load(io.BytesIO(file.read(member)), allow_pickle=False)
