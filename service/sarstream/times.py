"""Times are stored as Unix seconds, and given and shown as ISO 8601."""

import re
from contextlib import suppress
from datetime import UTC, datetime

from sarstream.errors import BadInput

# Python alone would also take any character for the T, and a fraction of an hour for a second's.
_ISO = re.compile(
    r"(\d{4}-\d\d-\d\d|\d{8})([T ]\d\d(:?\d\d(:?\d\d([.,]\d+)?)?)?(Z|[+-]\d\d(:?\d\d)?)?)?"
)


def iso_time(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat().replace("+00:00", "Z")


def parse_time(text: str) -> datetime:
    """Read a date, or a date and a time. Without an offset, it is UTC."""
    if _ISO.fullmatch(text.upper()):
        with suppress(ValueError, OverflowError):
            found = datetime.fromisoformat(text.upper())
            return found.replace(tzinfo=found.tzinfo or UTC).astimezone(UTC)
    raise BadInput(
        f"{text[:80]!r} is not an ISO 8601 time. Write it like 2027-01-02 or 2027-01-02T09:30Z. "
        "In a URL, the + of an offset is %2B."
    )
