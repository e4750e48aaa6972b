"""Parse JSON in memory that its length bounds. Python's objects can be fifty times their text."""

import codecs
import math
import re
from typing import Any, TypeVar

import msgspec
import numpy as np
from numpy.typing import DTypeLike, NDArray

from sarstream.errors import BadInput, TooLarge
from sarstream.limits import MAX_CHIPS, MAX_JSON_BYTES, MAX_JSON_PIXELS, MIB

T = TypeVar("T")
# Windows programs start text with a byte-order mark.
OBJECT = re.compile(rb"(?:\xef\xbb\xbf)?\s*+\{|(?:\xff\xfe|\xfe\xff)[\s\0]*+\{")
_SMALL = 2**17  # Text this short needs no precautions.
_MOST_OBJECTS, _MOST_QUOTES = 10 * MAX_CHIPS, 200 * MAX_CHIPS
_MOST_AXES = 5
_ALL_BUT_PUNCTUATION = bytes(set(range(256)) - set(b"[],"))
_FLOATS = msgspec.json.Decoder(list[float | None])
_INTEGERS = msgspec.json.Decoder(list[int | float])


def parse_json(text: bytes, type: type[T], expected: str) -> T:
    if len(text) > MAX_JSON_BYTES or (len(text) > _SMALL and _has_too_many_parts(text)):
        raise TooLarge(
            f"The JSON is over {MAX_JSON_BYTES // MIB} MiB or {MAX_CHIPS:,} chips. "
            "Send it in several requests."
        )
    try:
        if text.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            text = text.decode("utf-16").encode()
        start = len(codecs.BOM_UTF8) if text.startswith(codecs.BOM_UTF8) else 0
        return msgspec.json.decode(memoryview(text)[start:], type=type)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise BadInput(f"The JSON is not {expected}: {error}.") from None


def _has_too_many_parts(text: bytes) -> bool:
    quotes = text.count(b'"')
    if quotes > _MOST_QUOTES:
        quotes -= text.count(b'\\"')
    return quotes > _MOST_QUOTES or text.count(b"{") > _MOST_OBJECTS


def parse_array(raw: msgspec.Raw, dtype: DTypeLike) -> NDArray[Any]:
    """Read nested lists of numbers, which msgspec has found to be valid JSON. null becomes NaN.

    The shape comes from the brackets and commas. The numbers are read a piece at a time, so few of
    them are Python objects at once, and other threads get their turn.
    """
    text = bytes(raw)
    shape = _shape(text.translate(None, _ALL_BUT_PUNCTUATION))
    text = text.translate(None, b"[]")
    values = np.empty(math.prod(shape), dtype)
    decoder = _FLOATS if values.dtype.kind == "f" else _INTEGERS
    start = count = 0
    while start < len(text):
        end = text.find(b",", start + _SMALL) % (len(text) + 1)
        try:
            piece = decoder.decode(b"[%b]" % text[start:end])
        except msgspec.DecodeError as error:
            cause = str(error).partition(" - at ")[0]
            raise BadInput(f"The JSON is not an array of pixels: {cause}.") from None
        values[count : count + len(piece)] = np.fromiter(piece, dtype, len(piece))
        start, count = end + 1, count + len(piece)
    if count != len(values):
        raise BadInput("The array of pixels has an empty list. Send a number for each pixel.")
    return values.reshape(shape)


def _shape(punctuation: bytes) -> list[int]:
    if punctuation.count(b",") > MAX_JSON_PIXELS:
        raise TooLarge(f"A JSON array holds over {MAX_JSON_PIXELS:,} values. Send binary data.")
    axes = len(punctuation) - len(punctuation.lstrip(b"["))
    if not 0 < axes <= _MOST_AXES:
        raise BadInput("The JSON is not an array of pixels. Send a list of rows of numbers.")
    shape: list[int] = []
    item = b""
    for axis in range(1, axes + 1):  # From the innermost, by the first list at each depth.
        first = punctuation[axes - axis : punctuation.find(b"]" * axis) + axis]
        shape.insert(0, (len(first) - 1) // (len(item) + 1))
        item = b"[%b%b]" % ((item + b",") * (shape[0] - 1), item)
    if item != punctuation:
        raise BadInput("The rows of pixels differ in length. Send a rectangle.")
    return shape
