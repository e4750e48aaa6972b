"""Pixel spacing decides how large an object looks, so a model's radar chips must share one."""

import math
from collections.abc import Sequence
from typing import Any

from sarstream.errors import BadInput

Spacing = Sequence[float]  # The metres between rows, and between columns.
TOLERANCE = 0.1


def parse_spacing(row: Any, column: Any) -> tuple[float, float] | None:
    """Return the spacing that a file states, or None if it is missing or a placeholder."""
    try:
        spacing = abs(float(row)), abs(float(column))
    except (TypeError, ValueError):
        return None
    return spacing if all(0 < step < math.inf for step in spacing) else None


def check_spacing(stated: Spacing | None, expected: Spacing | None) -> None:
    """Refuse a chip whose stated spacing differs from that of the training samples."""
    if stated is None or expected is None:
        return
    pairs = zip(stated, expected, strict=True)
    if not all(math.isclose(a, b, rel_tol=TOLERANCE) for a, b in pairs):
        raise BadInput(
            f"Its pixel spacing is {stated[0]:.3g} × {stated[1]:.3g} m, but the stored samples' "
            f"is {expected[0]:.3g} × {expected[1]:.3g} m. Resample the chip to their spacing."
        )
