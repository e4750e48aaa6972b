"""A radar chip's pixel spacing decides how large its object looks, so one log holds one spacing."""

import math
from collections.abc import Sequence

from sarstream.errors import BadInput

TOLERANCE = 0.1


def check_spacing(stated: Sequence[float] | None, stored: Sequence[float] | None) -> None:
    """Refuse a chip whose spacing, in metres a row and a column, is not the stored samples'."""
    if stated is None or stored is None:
        return
    if not all(math.isclose(a, b, rel_tol=TOLERANCE) for a, b in zip(stated, stored, strict=True)):
        raise BadInput(
            f"Its pixel spacing is {stated[0]:.3g} × {stated[1]:.3g} m, but the stored samples' "
            f"is {stored[0]:.3g} × {stored[1]:.3g} m. Resample the chip to theirs."
        )
