"""The file that holds a model or a checkpoint: an .npz of plain arrays, with a JSON header.

Users keep these files, so the names inside them are fixed for as long as `FORMAT` is.
"""

import io
import json
import zipfile
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import ValidationError

from sarstream import __version__
from sarstream.errors import UnreadableModel
from sarstream.runtime.engines.base import Arrays

FORMAT = 2
_SPARSE = 0.7  # A matrix is sparse if a smaller share of its entries is nonzero.


def pack(header: Mapping[str, Any], **parts: Arrays) -> bytes:
    text = json.dumps({"format": FORMAT, "release": __version__, **header})
    arrays: dict[str, Any] = {"header": np.array(text.encode())}
    for part, named in parts.items():
        for name, array in named.items():
            arrays |= _without_zeros(f"{part}/{name}", array)
    file = io.BytesIO()
    np.savez(file, allow_pickle=False, **arrays)
    return file.getvalue()


@contextmanager
def unpack(data: bytes, what: str) -> Iterator[tuple[dict[str, Any], Mapping[str, Arrays]]]:
    """Yield the header and the parts.

    A failure to read them, or to use them inside the `with` block, raises UnreadableModel.
    """
    with (
        _explained(
            f"The {what} is damaged, or is not a sarstream {what} ({{cause}}). "
            "Use another copy, or rebuild it."
        ),
        zipfile.ZipFile(io.BytesIO(data)) as file,
    ):
        header = json.loads(_read(file, "header.npy").item())
        release, is_newer = header["release"], header["format"] > FORMAT
        parts: dict[str, dict[str, Any]] = defaultdict(dict)
        for member in () if is_newer else file.namelist():
            part, _, name = member.removesuffix(".npy").partition("/")
            parts[part][name] = _read(file, member)
        for arrays in parts.values():
            _restore_zeros(arrays)
    # The checksums were right, so from here on the file is whole.
    with _explained(
        f"The {what} was written by sarstream {release}, and this release cannot use it "
        "({cause}). Upgrade sarstream, or rebuild it."
    ):
        if is_newer:
            raise ValueError("its format is newer")
        yield header, parts


def _without_zeros(name: str, array: NDArray[Any]) -> Arrays:
    """Store a sparse matrix as its nonzero values, and a bit for each entry that says where."""
    if array.ndim != 2 or np.count_nonzero(array) >= _SPARSE * array.size:
        return {name: array}
    mask = array != 0
    return {
        name: array[mask],
        f"{name}.mask": np.packbits(mask),
        f"{name}.shape": np.array(array.shape),
    }


def _restore_zeros(arrays: dict[str, Any]) -> None:
    for name in [name.removesuffix(".mask") for name in arrays if name.endswith(".mask")]:
        shape, values = arrays.pop(f"{name}.shape"), arrays[name]
        mask = np.unpackbits(arrays.pop(f"{name}.mask"))[: shape.prod()].reshape(shape)
        arrays[name] = np.zeros(mask.shape, values.dtype)
        arrays[name][mask.view(bool)] = values


@contextmanager
def _explained(message: str) -> Iterator[None]:
    """Turn any error into UnreadableModel, with its cause in place of `{cause}` in the message."""
    try:
        yield
    except MemoryError:
        raise  # That is no fault of the file, and may pass.
    except Exception as error:
        if isinstance(error, ValidationError):
            first = error.errors()[0]
            cause = f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
        elif isinstance(error, KeyError):
            cause = f"{error} is missing or unknown"
        else:
            cause = str(error).partition("\n")[0]
        raise UnreadableModel(message.replace("{cause}", cause[:200].rstrip("."))) from error


def _read(file: zipfile.ZipFile, member: str) -> Any:
    """Read a member whole, so that its checksum is verified before it is parsed."""
    if file.getinfo(member).compress_type != zipfile.ZIP_STORED:
        raise ValueError("it is compressed")  # It could unpack to any size.
    return np.load(io.BytesIO(file.read(member)), allow_pickle=False)
