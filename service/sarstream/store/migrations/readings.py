"""Write down how release 0.1.0 read its samples, since it guessed what must now be stated.

Migration 0002 calls this, so it names the columns of that schema and not those of `tables`.
"""

import io
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import JSON, Connection, LargeBinary, column, func, select, table, update

from sarstream.errors import BadInput
from sarstream.formats import Array, ChipReader, decode, identify
from sarstream.formats.bands import BRIGHTNESS
from sarstream.records import Scale

_Json = JSON(none_as_null=True)
_state = table(
    "state",
    column("preset"),
    column("overrides", _Json),
    column("spacing", _Json),
    column("sent_scale"),
)
_samples = table(
    "samples",
    *map(column, ("id", "scale", "band", "read_as")),
    column("spacing", _Json),
)
_files = table("files", column("sample"), column("data", LargeBinary))

_RADAR_PRESETS = "sar", "sar-paper"
_HEAD_BYTES = 1024
_EIGHT_BIT_JPEG = re.compile(rb"\xff[\xc0-\xc2]\x00[\x0b\x11]\x08")
_DESCRIPTION = re.compile(r'<Item name="description"[^<>]{0,128}>([^<]{0,128})</Item>', re.I)
_DESCRIBED: dict[Scale, set[str]] = {
    "db": {"db", "decibel", "decibels"},
    "amplitude": {"amplitude", "magnitude"},
    "intensity": {"intensity"},
}


class _Reading(NamedTuple):
    stated: Scale | None = None  # By the sender or the file's tags.
    assumed: Scale | None = None  # By 0.1.0, if nothing states or fixes the scale.
    is_asked: bool = False  # Whether the same file would now be refused for want of a scale.
    is_deep: bool = False  # Whether it has over 8 bits.
    changes: dict[str, Any] | None = None  # Its band and spacing. None for a plain picture.


def keep_readings(connection: Connection) -> None:
    """Keep each sample's reading, and let the store go on taking files like its samples."""
    preset, overrides = connection.execute(select(_state.c.preset, _state.c.overrides)).one()
    if preset not in _RADAR_PRESETS:  # Nothing was guessed.
        return
    s = _samples.c
    readings = dict(_readings(connection))
    stated = [reading.stated for _, reading in sorted(readings.items())]
    sent = next((scale for scale in stated if scale in ("intensity", "db")), None)
    unstated = [r for r in readings.values() if r.assumed]
    assumed = {r.assumed for r in unstated}
    is_needed = any(
        r.is_asked or r.assumed != "amplitude" or (sent and r.is_deep) for r in unstated
    )
    common = assumed.pop() if is_needed and len(assumed) == 1 else None
    if common:
        connection.execute(
            update(_state).values(overrides=overrides | {"input": {"scale": common}})
        )

    connection.execute(update(_samples).where(s.scale.is_not(None)).values(read_as=s.scale))
    for id, reading in readings.items():
        if reading.changes is None:
            continue
        fields = reading.changes | {"read_as": reading.stated}
        if reading.assumed in ("intensity", "db") or (reading.is_asked and not common):
            fields["scale"] = reading.assumed
        connection.execute(update(_samples).where(s.id == id), fields)
    oldest = select(s.spacing).where(s.spacing.is_not(None)).order_by(s.id).limit(1)
    connection.execute(update(_state).values(sent_scale=sent, spacing=connection.scalar(oldest)))


def _readings(connection: Connection) -> Iterator[tuple[int, _Reading]]:
    s, f = _samples.c, _files.c
    head = func.substr(f.data, 1, _HEAD_BYTES, type_=LargeBinary)
    listing = select(s.id, s.scale, head).join_from(_samples, _files, s.id == f.sample)
    others = []
    with connection.execute(listing.execution_options(yield_per=1000)) as rows:
        for id, scale, start in rows:
            if _is_plain_picture(start or b""):
                yield id, _Reading(scale, None if scale else "amplitude")
            else:
                others.append((id, scale))
    for id, scale in others:
        data = connection.scalar(select(f.data).where(f.sample == id))
        with suppress(Exception):  # The learner reports a damaged file, as it did before.
            yield id, _reading(data, scale)


def _is_plain_picture(head: bytes) -> bool:
    """Tell from a file's start that it has 8 bits, one band and no tags."""
    if head.startswith(b"\xff\xd8\xff"):
        return bool(_EIGHT_BIT_JPEG.search(head))
    return head.startswith(b"\x89PNG") and head[24:26] == b"\x08\x00"  # Grey.


def _reading(data: bytes, sent: Scale | None) -> _Reading:
    reader, band = ChipReader(radar=True), None
    try:
        plain = reader.decode(data, "amplitude", None, stored=True)
    except BadInput:  # 0.1.0 took any three or four bands for colours.
        band = BRIGHTNESS
        plain = reader.decode(data, "amplitude", band, stored=True)
    changes: dict[str, Any] = {"band": band, "spacing": plain.spacing}
    kind = getattr(identify(data), "name", None)
    if plain.scale is None:  # The format fixes it.
        return _Reading(changes=changes)
    if sent:
        return _Reading(sent, changes=changes)
    if kind == "TIFF" and (tagged := reader.decode(data, None, band, stored=True).scale):
        return _Reading(tagged, changes=changes)
    words = _description(data) if kind == "TIFF" else set()
    described = next((scale for scale, spellings in _DESCRIBED.items() if words & spellings), None)
    if described is None and "power" in words:
        # It may be a power plant. Keep the reading, and ask about the chips that follow.
        return _Reading("intensity", changes=changes | {"scale": "intensity"})
    is_deep = plain.pixels.dtype != np.uint8
    guessed: Scale = "intensity" if is_deep and _is_rough(plain.pixels) else "amplitude"
    is_asked = not _is_taken(data, None, band) and _is_taken(data, "amplitude", band)
    return _Reading(None, described or guessed, is_asked, is_deep, changes=changes)


def _is_taken(data: bytes, scale: Scale | None, band: str | None) -> bool:
    with suppress(BadInput):
        decode(data, scale, band=band)
        return True
    return False


def _description(data: bytes) -> set[str]:
    """Return the words of a GeoTIFF's description, in which 0.1.0 looked for a scale."""
    from tifffile import TiffFile

    with TiffFile(io.BytesIO(data)) as file:
        found = _DESCRIPTION.search(str(file.pages.first.tags.valueof("GDAL_METADATA", "")))
    return set(re.split("[^a-z]+", found[1].lower() if found else ""))


def _is_rough(values: Array) -> bool:
    """Return 0.1.0's guess that a chip has the speckle of single-look intensity."""
    step = max(1, values.size // 16_384)
    a, b = values[3::step], values[:-3:step]
    measured = np.minimum(a, b) > 0
    pairs = np.count_nonzero(measured)
    return bool(pairs >= 800 and 2 * np.count_nonzero((a > 3 * b) & measured) / pairs > 0.45)
