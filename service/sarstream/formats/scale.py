"""Convert decibels and intensity to amplitude, and recognise them when no scale is stated."""

import math

import numpy as np

from sarstream.errors import BadInput
from sarstream.formats.raster import Array
from sarstream.records import Scale

STATE_THE_SCALE = "State the scale (?scale= or --scale): db, intensity or amplitude."

# Two independent pixels of single-look speckle differ more than threefold with probability
# 2/(1 + 3²) = 0.2 in amplitude, and 2/(1 + 3) = 0.5 in intensity. More looks lower both.
SURELY_INTENSITY = 0.45
PERHAPS_INTENSITY = 0.43
LAG = 3  # Pixels this far apart are independent, even in an oversampled image.
FEWEST_PAIRS, ENOUGH_PAIRS = 800, 16_384


def to_amplitude(values: Array, low: float, high: float, scale: Scale | None, radar: bool) -> Array:
    """Return nonnegative amplitudes, given the extremes of `values`."""
    if scale == "db":
        return _from_decibels(values, low, high)
    if low < 0:
        values = _without_negatives(values, low, high, scale) if radar else values - low
    if scale is None and radar:
        scale = _scale_of_speckle(values, low, high)
    return np.sqrt(values) if scale == "intensity" else values


def _from_decibels(values: Array, low: float, high: float) -> Array:
    if high == -np.inf:
        return np.zeros_like(values)
    stretched = high > 150 and high - float(np.median(values)) > 70
    if stretched or 0 <= low < high <= 2:
        raise BadInput(
            f"The scale is db, but pixels from {low:g} to {high:g} are not plain decibels. "
            "Undo the stretch that was applied to them, or state the scale amplitude."
        )
    amplitude: Array = np.exp((values - high) * (math.log(10) / 20))
    return amplitude


def _without_negatives(values: Array, low: float, high: float, scale: Scale | None) -> Array:
    """Clip negatives that come from rounding or, if a scale is stated, from filtering."""
    clipped: Array = np.maximum(values, 0)
    if -low <= 1e-6 * high or (scale and (clipped - values).sum() < 0.1 * clipped.sum()):
        return clipped
    cause = f"{np.mean(values < 0):.1%} of the pixels are negative, down to {low:g}"
    if scale:
        raise BadInput(
            f"{cause}, which {scale} cannot be. If they are decibels, state the scale db; "
            "if they are no-data, make them NaN."
        )
    raise BadInput(
        f"{cause}: they may be decibels, or no-data that should be NaN. {STATE_THE_SCALE}"
    )


def _scale_of_speckle(values: Array, low: float, high: float) -> Scale:
    """Recognise the scale from single-look speckle. A smooth image is taken as amplitude."""
    step = max(1, values.size // ENOUGH_PAIRS)
    a, b = values[LAG::step], values[:-LAG:step]
    steep, pairs = a > 3 * b, a.size
    if low <= 0:
        measured = np.minimum(a, b) > 0
        steep, pairs = steep & measured, int(np.count_nonzero(measured))
    if pairs < FEWEST_PAIRS:
        return "amplitude"
    rough = 2 * np.count_nonzero(steep) / pairs
    if rough > SURELY_INTENSITY:
        return "intensity"
    if rough > PERHAPS_INTENSITY:
        raise BadInput(
            f"The speckle is rough for amplitude, so this may be intensity. {STATE_THE_SCALE}"
        )
    if rough < 0.1 and 15 < high < 1000 and _looks_like_decibels(values):
        raise BadInput(
            f"The pixels are spread like decibels, not like amplitude. {STATE_THE_SCALE}"
        )
    return "amplitude"


def _looks_like_decibels(values: Array) -> bool:
    """In decibels, speckle has a median step of 4.8 at any gain, and deeper nulls than peaks."""
    if min(values.shape) <= 4 * LAG or (values == values.round()).all():
        return False
    inner, ends = slice(LAG, -LAG), (slice(-2 * LAG), slice(2 * LAG, None))
    around = [values[end, inner] for end in ends] + [values[inner, end] for end in ends]
    steps = values[inner, inner] - np.array(around)
    if not 3.5 < np.median(np.abs(steps[0])) < 7.5:
        return False
    # How far the nulls lie below their darkest neighbour, and the peaks above their brightest.
    nulls, peaks = np.maximum(-steps.max(axis=0), 0), np.maximum(steps.min(axis=0), 0)
    return bool(nulls.sum() > 1.3 * peaks.sum())
