"""Take the bands that a model uses from an image: by name, by number, or all of them in order."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sarstream.errors import BadInput
from sarstream.formats import colour
from sarstream.formats.raster import Array, Raster

BRIGHTNESS = "brightness"  # The name under which a colour picture's grey can be asked for.
POLARISATIONS = {"hh", "hv", "vh", "vv", "rh", "rv"}
_NUMBERED = re.compile(r"((band|b|layer|channel)[ _]?\d+)?", re.IGNORECASE)


def select(
    raster: Raster, bands: Sequence[str], band: str | None, *, radar: bool, db: bool, stored: bool
) -> Raster:
    """Return H×W×B for `bands`. Otherwise return H×W, or H×W×3 for an optical image in colour.

    `db` says that the values were stated to be decibels, which have both signs as I and Q do.
    """
    if band is not None and len(bands) > 1:
        raise BadInput(f"Every chip here has the bands {_listed(bands)}. Leave out `band`.")
    if raster.values.ndim == 2:
        if band is None and not bands:
            return raster
        raster = replace(raster, values=raster.values[..., None])
    if len(bands) != 4:
        raster = colour.without_alpha(raster)
    if band is None and not bands:
        return _only_image(raster, radar, stored)
    if band == BRIGHTNESS and raster.values.shape[2] >= 3 and raster.values.dtype.kind != "c":
        raster = _merged(raster, colour.brightness(raster.values)[..., None])
    elif band is not None:
        raster = _one_band(raster, band, db)
    return _all_bands(raster, bands, db) if bands else _taken(raster, 0)


def words(name: str) -> set[str]:
    """Split a name such as Sigma0_VV_db into lower-case words."""
    return set(re.findall(r"[^\W_]+", name.casefold()))


def has_both_signs(values: Array) -> bool:
    """Tell whether each band is about as often negative as positive, as I and Q are."""
    if values.dtype.kind not in "if":
        return False
    below, above = (values < 0).sum(axis=(0, 1)), (values > 0).sum(axis=(0, 1))
    return bool(np.all((below > above / 2) & (above > below / 2)))


def _only_image(raster: Raster, radar: bool, stored: bool) -> Raster:
    values, count = raster.values, raster.values.shape[2]
    if raster.is_colour and count > 3:  # Such as near infrared, after red, green and blue.
        values = values[..., :3]
    if count == 1 or colour.is_grey(values):
        return _taken(raster, 0)
    if count == 2 and (has_both_signs(values) if stored else _is_pairs(raster)):
        return _taken(_paired(raster), 0)
    if raster.is_colour and count >= 3 and values.dtype.kind != "c":
        if not radar:
            return _merged(raster, values)
        if not stored:
            colour.check_no_colour_map(values)
        if stored or colour.is_tinted_grey(values):
            return _merged(raster, colour.brightness(values))
    raise BadInput(
        f"It has {_described(raster)}, and the model takes one. Choose it with ?band= or --band, "
        "by name or by number from 1."
        + (" To use them all, start the service with --bands." if radar else "")
        + (f" For one picture in colour, the band is {BRIGHTNESS}." if count == 3 else "")
    )


def _one_band(raster: Raster, band: str, db: bool) -> Raster:
    if not (band.isascii() and band.isdigit() and len(band) < 5):
        return _named(raster, band, db)
    pairs = not db and _is_pairs(raster)
    if not 1 <= int(band) <= raster.values.shape[2] // (1 + pairs):
        raise BadInput(f"It has {_described(raster)}, so there is no band {band}. Count from 1.")
    return _taken(_paired(raster) if pairs else raster, [int(band) - 1])


def _all_bands(raster: Raster, bands: Sequence[str], db: bool) -> Raster:
    names, count = _names(raster), raster.values.shape[2]
    # A lone band's description is a name only if it could be that of another polarisation.
    if names and (count > 1 or len(bands) > 1 or words(names[0]) & POLARISATIONS):
        parts = [_named(raster, name, db) for name in bands]
        if len({part.names for part in parts}) < len(parts):
            raise BadInput(f"It has {_described(raster)}, not one for each of {_listed(bands)}.")
        complex_ = [part.values.dtype.kind == "c" for part in parts]
        if any(complex_) != all(complex_):
            raise BadInput("Some of its bands are I and Q, and some are not. Save them alike.")
        return replace(
            raster,
            values=np.dstack([part.values for part in parts]),
            missing=None if raster.missing is None else np.dstack([_gaps(part) for part in parts]),
            scales=tuple(scale for part in parts for scale in part.scales),
        )
    if count == len(bands):
        return raster
    if count == 2 * len(bands) and not db and _is_pairs(raster):
        return _paired(raster)
    if len(bands) == 1 and colour.is_grey(raster.values):
        return _taken(raster, [0])
    raise BadInput(
        f"It has {_described(raster)}, but every chip here has {len(bands)}: {_listed(bands)}. "
        "Send those in one file, in that order, as real values, complex values or I and Q pairs."
    )


def _named(raster: Raster, wanted: str, db: bool) -> Raster:
    """Return the band with this name, or else the one whose name holds it, as Sigma0_VV does VV."""
    names = _names(raster)
    if not names:
        raise BadInput(
            f"It has {_described(raster)} without names, so none is known to be {wanted[:64]!r}. "
            "Choose the band by its number, from 1."
        )
    found = [k for k, name in enumerate(names) if name.casefold() == wanted.casefold()]
    if not found and (parts := words(wanted)):
        found = [k for k, name in enumerate(names) if parts <= words(name)]
    taken = _taken(raster, found)
    if len(found) == 2 and not db and _is_pairs(taken):
        return _paired(taken)
    if len(found) != 1:
        raise BadInput(
            f"It has {_described(raster)}, and {'several match' if found else 'none matches'} "
            f"{wanted[:64]!r}. Use a name that fits one band, or send a file that has it."
        )
    return taken


def _names(raster: Raster) -> tuple[str, ...]:
    """Return the bands' names, unless they tell no more than their numbers."""
    names = raster.names
    same = len(names) > 1 and len(set(names)) == 1 and not words(names[0]) & POLARISATIONS
    return () if same or all(_NUMBERED.fullmatch(name) for name in names) else names


def _is_pairs(raster: Raster) -> bool:
    """Tell whether the bands are I, Q, I, Q and so on. VV and VH are never one pair."""
    named = [words(name) & POLARISATIONS for name in raster.names]
    is_even = raster.values.shape[2] % 2 == 0
    return is_even and named[::2] == named[1::2] and has_both_signs(raster.values)


def _paired(raster: Raster) -> Raster:
    """Join the bands I, Q, I, Q and so on into complex ones."""
    missing = None if raster.missing is None else _gaps(raster)
    return replace(
        raster,
        values=np.ascontiguousarray(raster.values, np.float64).view(np.complex128),
        missing=None if missing is None else missing[..., ::2] & missing[..., 1::2],
        names=raster.names[::2],
        scales=(),
    )


def _taken(raster: Raster, which: int | list[int]) -> Raster:
    """Return some of the bands. One index, and not a list, also removes the axis."""
    indices = [which] if isinstance(which, int) else which
    return replace(
        raster,
        values=raster.values[..., which],
        missing=None if raster.missing is None else _gaps(raster)[..., indices],
        names=raster.names and tuple(raster.names[k] for k in indices),
        scales=raster.scales and tuple(raster.scales[k] for k in indices),
    )


def _merged(raster: Raster, values: Array) -> Raster:
    """Return one picture that was made from the colours. A pixel is no-data if all of them are."""
    missing = None if raster.missing is None else raster.missing[..., :3].min(2, keepdims=True)
    return replace(raster, values=values, missing=missing, names=(), scales=raster.scales[:1])


def _gaps(raster: Raster) -> Array:
    return np.broadcast_to(False if raster.missing is None else raster.missing, raster.values.shape)


def _described(raster: Raster) -> str:
    count, names = raster.values.shape[2], _names(raster)
    if not names and _is_pairs(raster):
        return f"{count // 2} band{'s' * (count > 2)} of I and Q"
    return f"{count} band{'s' * (count > 1)}" + (f" ({_listed(names)})" if names else "")


def _listed(names: Sequence[str]) -> str:
    return ", ".join(ascii(name[:64])[1:-1] for name in names)
