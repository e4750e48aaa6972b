"""Make users' text safe to print."""

JOINERS = "\u200c\u200d\u00a0\u3000"  # Not printable to Python, but part of ordinary writing.


def printable(text: object) -> str:
    """Escape the characters that a terminal would treat as commands or cannot show."""
    return "".join(c if c.isprintable() or c in JOINERS else ascii(c)[1:-1] for c in str(text))


def cell(text: str) -> str:
    """Return a CSV cell that a spreadsheet will not run as a formula."""
    text = printable(text)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
