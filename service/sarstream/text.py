"""Users' text, made safe to print."""

JOINERS = "\u200c\u200d\u00a0\u3000"  # Not printable to Python, but part of ordinary writing.


def plain(text: object) -> str:
    """Spell out the characters that a terminal would obey or cannot show."""
    return "".join(c if c.isprintable() or c in JOINERS else ascii(c)[1:-1] for c in str(text))
