"""Search a folder for the files that hold chips."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from sarstream import formats
from sarstream.datasets.file_index import absolute
from sarstream.datasets.found import FoundChips
from sarstream.errors import BadInput, SarstreamError
from sarstream.formats import phoenix

# An unreadable file with one of these endings is a failure. Any other is only skipped.
IMAGE_ENDINGS = {ending for known in formats.FORMATS for ending in known.extensions} | {".npz"}
OTHER_IMAGE_ENDINGS = {
    *(".gif", ".webp", ".jp2", ".j2k", ".jxl", ".heic", ".avif", ".pgm", ".ppm", ".exr"),
    *(
        ".img",
        ".bil",
        ".bip",
        ".bsq",
        ".raw",
        ".grd",
        ".slc",
        ".cos",
        ".h5",
        ".hdf",
        ".hdf5",
        ".nc",
    ),
}
PHOENIX_ENDING = re.compile(r"\.\d{3}")
SIDECARS = (".ovr", ".msk")  # GDAL's overviews and masks, which are TIFF files too.
HIDDEN = (".", "__MACOSX", "@eaDir", "$RECYCLE.BIN")


def chip_files(root: Path, found: FoundChips) -> dict[Path, str | None]:
    """Map each chip in a file or a folder to its header's label. Note the other files in `found`.

    A file that an earlier search has seen is left out.
    """
    headers: dict[Path, str | None] = {}
    whole = root.is_dir()
    for path in _walk(root, found) if whole else [root]:
        if (key := absolute(path)) not in found.seen:
            found.seen.add(key)
            _inspect(path, headers, found, named=not whole)
    _drop_previews(headers, found)
    return headers


def _walk(root: Path, found: FoundChips) -> Iterator[Path]:
    """Yield the visible files in order, following links but never in a loop."""

    def unreadable(error: OSError) -> None:
        found.failed.append((error.filename, f"It cannot be read: {error.strerror}."))

    visited = {root.resolve()}
    for parent, folders, files in os.walk(root, onerror=unreadable, followlinks=True):
        here, hidden = Path(parent), {name for name in folders + files if name.startswith(HIDDEN)}
        found.skipped += [(here / name, "It is hidden.") for name in sorted(hidden)]
        below, folders[:] = sorted(set(folders) - hidden), []
        for name in sorted(below, key=lambda name: (here / name).is_symlink()):
            real = (here / name).resolve()
            if (here / name).is_symlink() and (
                real in visited or root.resolve().is_relative_to(real)
            ):
                found.skipped.append((here / name, "It links to a folder that is searched anyway."))
            else:
                visited.add(real)
                folders.append(name)
        yield from (here / name for name in sorted(set(files) - hidden))


def _inspect(path: Path, headers: dict[Path, str | None], found: FoundChips, named: bool) -> None:
    """Record a file as a chip with its header's label, or as skipped, or as failed."""
    ending = path.suffix.lower()
    try:
        head = _head(path)
        kind = formats.identify(head)
        if kind and (named or ending not in SIDECARS):
            headers[path] = phoenix.read_label(head) if kind.module == "phoenix" else None
        elif not kind and (ending in OTHER_IMAGE_ENDINGS or _has_envi_header(path)):
            raise BadInput(
                "Its format is not read. Convert it to TIFF, as `gdal_translate IN OUT.tif` does."
            )
        elif named or ending in IMAGE_ENDINGS or PHOENIX_ENDING.fullmatch(ending):
            formats.decode(head)  # It raises an error that names the cause.
        else:
            found.skipped.append((path, "It is not a chip."))
    except OSError as error:
        found.failed.append((path, f"It cannot be read: {error.strerror}."))
    except SarstreamError as error:
        found.failed.append((path, str(error)))


def _has_envi_header(path: Path) -> bool:
    """ENVI's pixels are in a file of any name, which a .hdr file beside it describes."""
    pixels = path.suffix.lower() in ("", ".dat", ".bin")
    return pixels and (path.with_suffix(".hdr").is_file() or Path(f"{path}.hdr").is_file())


def _head(path: Path) -> bytes:
    if path.exists() and not path.is_file():
        return b"?"  # Opening a pipe would wait forever.
    with path.open("rb") as file:
        return file.read(phoenix.MAX_HEADER_BYTES)


def _drop_previews(headers: dict[Path, str | None], found: FoundChips) -> None:
    """MSTAR's CDs keep a picture of each Phoenix chip beside it."""
    raw = {
        path for path, label in headers.items() if label and PHOENIX_ENDING.fullmatch(path.suffix)
    }
    stems = {(path.parent, path.stem.casefold()) for path in raw}
    for path in [path for path, label in headers.items() if stems and label is None]:
        if (path.parent, path.name.partition(".")[0].casefold()) in stems:
            del headers[path]
            found.skipped.append((path, "It is a preview of the Phoenix chip beside it."))
