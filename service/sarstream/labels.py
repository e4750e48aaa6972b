"""What a label may be, and when two labels name one class."""

import unicodedata

from sarstream.errors import BadInput

MAX_LABEL_LENGTH = 200


def clean_label(text: str) -> str:
    """Return the label as it is stored: composed, and without outer spaces."""
    label = unicodedata.normalize("NFC", text).strip()
    if not label:
        raise BadInput("The label is empty. Name the chip's class.")
    if len(label) > MAX_LABEL_LENGTH:
        raise BadInput(f"The label is longer than {MAX_LABEL_LENGTH} characters. Shorten it.")
    if not label.isprintable() and any(unicodedata.category(c) in ("Cc", "Cs") for c in label):
        raise BadInput(f"The label {label!r} holds a control character. Remove it.")
    return label


def class_key(label: str) -> str:
    """Return what labels share when they differ only in case, outer spaces or Unicode form."""
    return unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", label).casefold()).strip()
