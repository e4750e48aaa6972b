"""How the OpenAPI document describes the bodies that `bodies` reads."""

from typing import Any, get_args

from sarstream.records import Scale

_TEXT = {"type": "string", "examples": ["T72"]}
_FILE = {"type": "string", "format": "binary"}
_NUMBERS = {"type": "array", "items": {"type": "number"}}
_PIXEL = {"anyOf": [{"type": ["number", "null"]}, _NUMBERS]}
_CHIP = {
    "type": "object",
    "description": "Has either `data` or `pixels`.",
    "additionalProperties": False,
    "properties": {
        "data": {"type": "string", "format": "byte", "description": "A file, in base64."},
        "pixels": {"type": "array", "items": {"type": "array", "items": _PIXEL}},
        "label": _TEXT,
        "name": {"type": "string"},
        "source": {"type": "string"},
        "scale": {"enum": list(get_args(Scale))},
        "band": {"type": ["string", "integer"]},
        "meta": {"type": "object", "additionalProperties": {"type": "string"}},
        "arrived": {"type": "string", "format": "date-time", "description": "If not now."},
    },
}
_DETAILS = {"type": "string", "description": "A JSON chip without its data, for each file."}
_BLOB = [[9 if 2 < row < 5 and 1 < column < 6 else 1 for column in range(8)] for row in range(8)]
CHIPS_BODY: dict[str, Any] = {
    "requestBody": {
        "required": True,
        "content": {
            "multipart/form-data": {
                "schema": {
                    "type": "object",
                    "required": ["files"],
                    "additionalProperties": False,
                    "properties": {
                        "files": {"type": "array", "items": _FILE, "minItems": 1},
                        "label": {"type": "array", "items": _TEXT},
                        "details": {"type": "array", "items": _DETAILS},
                    },
                },
                "encoding": {"label": {"style": "form", "explode": True}},
            },
            "application/octet-stream": {"schema": _FILE},
            "application/json": {
                "schema": {
                    "type": "object",
                    "required": ["chips"],
                    "additionalProperties": False,
                    "properties": {"chips": {"type": "array", "items": _CHIP, "minItems": 1}},
                },
                "example": {"chips": [{"pixels": _BLOB, "label": "T72"}]},
            },
        },
    }
}
