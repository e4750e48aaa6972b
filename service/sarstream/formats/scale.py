"""Convert decibels and intensity to amplitude, and refuse pixels that contradict their scale."""

import math

import numpy as np

from sarstream.errors import BadInput
from sarstream.formats.bands import has_both_signs
from sarstream.formats.raster import Array
from sarstream.records import Scale

STATE_THE_SCALE = "State the scale (?scale= or --scale): db, intensity or amplitude."

# Two independent pixels of single-look speckle differ more than threefold with probability
# 2/(1 + 3²) = 0.2 in amplitude, and 2/(1 + 3) = 0.5 in intensity. More looks lower both.
TOO_ROUGH = 0.43
LAG = 3  # Pixels this far apart are independent, even in an oversampled image.
FEWEST_PAIRS, ENOUGH_PAIRS = 800, 16_384


def to_amplitude(values: Array, low: float, scale: Scale | None, radar: bool) -> Array:
    """Return nonnegative amplitudes, given the lowest of `values`."""
    if scale == "db":
        return np.asarray(np.exp(values * (math.log(10) / 20)))
    if low < 0:
        values = np.maximum(values, 0) if radar else values - low
    return np.sqrt(values) if scale == "intensity" else values


def check(values: Array, low: float, high: float, scale: Scale | None, radar: bool) -> None:
    """Refuse pixels that cannot have their scale or, if none is stated, cannot be amplitude."""
    if scale == "db":
        if not _may_be_decibels(values, low, high):
            raise BadInput(
                f"The scale is db, but pixels from {low:g} to {high:g} are not plain decibels. "
                + _advice(values, low, high)
            )
    elif radar and -low > 1e-6 * high:  # Smaller negatives come from rounding.
        if scale is None or not _has_slight_negatives(values):
            raise BadInput(
                f"{np.mean(values < 0):.1%} of the pixels are negative, down to {low:g}, "
                f"which {scale or 'amplitude'} cannot be. {_advice(values, low, high)}"
            )
    elif radar and scale is None:
        _check_speckle(values, low, high)


def _advice(values: Array, low: float, high: float) -> str:
    """Name only the scales under which these pixels would be read."""
    advice = []
    if has_both_signs(values):
        advice.append(
            "If they are the I or the Q of a complex chip, save both together, "
            "as complex values or with I and Q on the last axis (H×W×2)."
        )
    if _may_be_decibels(values, low, high):
        advice.append("If they are decibels, state the scale db (?scale= or --scale).")
    elif not advice:
        advice.append("If they were stretched, undo that.")
    if low >= 0 or _has_slight_negatives(values):
        advice.append("If they are amplitude or intensity, state that scale.")
    return " ".join(advice) + (" No-data must be NaN." if low < 0 else "")


def _may_be_decibels(values: Array, low: float, high: float) -> bool:
    stretched = high > 150 and high - float(np.median(values)) > 70
    return not (stretched or 0 <= low < high <= 2)


def _has_slight_negatives(values: Array) -> bool:
    """Filtering and noise removal leave some."""
    below, above = np.minimum(values, 0), np.maximum(values, 0)
    return bool(-below.sum(dtype=np.float64) < 0.1 * above.sum(dtype=np.float64))


def _check_speckle(values: Array, low: float, high: float) -> None:
    """Refuse the single-look speckle of intensity or decibels. A smooth image tells nothing."""
    if (rough := _roughness(values, low)) is None:
        return
    # Rows of containers or buildings are rough in one direction, and speckle is in both.
    if rough > TOO_ROUGH and (_roughness(values.T, low) or rough) > TOO_ROUGH:
        raise BadInput(
            f"The speckle is rough for amplitude, so this may be intensity. {STATE_THE_SCALE}"
        )
    if rough < 0.1 and 15 < high < 1000 and _looks_like_decibels(values):
        raise BadInput(
            f"The pixels are spread like decibels, not like amplitude. {STATE_THE_SCALE}"
        )


def _roughness(values: Array, low: float) -> float | None:
    """Return how often pixels of a column differ more than threefold, if there are enough."""
    step = max(1, values.size // ENOUGH_PAIRS)
    a, b = values[LAG::step], values[:-LAG:step]
    steep, pairs = a > 3 * b, a.size
    if low <= 0:
        measured = np.minimum(a, b) > 0
        steep, pairs = steep & measured, int(np.count_nonzero(measured))
    return 2 * int(np.count_nonzero(steep)) / pairs if pairs >= FEWEST_PAIRS else None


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
