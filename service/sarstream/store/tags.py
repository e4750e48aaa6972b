"""The index by which samples are found from their names and metadata."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from typing import Any

from sqlalchemy import Connection, Select, bindparam, delete, insert, select

from sarstream.store import tables as t

_g = t.tags.c
_ADD = insert(t.tags)
_REMOVE = delete(t.tags).where(_g.digest == bindparam("digest"), _g.sample == bindparam("sample"))


def of(name: str | None, meta: Mapping[str, str] | None) -> dict[str, str]:
    """Return a name and metadata as the conditions that find them."""
    tags = {f"meta.{key}": value for key, value in (meta or {}).items()}
    return tags if name is None else {"name": name} | tags


def add(connection: Connection, samples: Iterable[Mapping[Any, Any]]) -> None:
    if rows := _rows(samples):
        connection.execute(_ADD, rows)


def remove(connection: Connection, samples: Iterable[Mapping[Any, Any]]) -> None:
    if rows := _rows(samples):
        connection.execute(_REMOVE, rows)


def samples_with(condition: str, value: str) -> Select[int]:
    return select(_g.sample).where(_g.digest == _digest(condition, value))


def _rows(samples: Iterable[Mapping[Any, Any]]) -> list[dict[str, Any]]:
    return [
        {"sample": sample["id"], "digest": _digest(*tag)}
        for sample in samples
        for tag in of(sample["name"], sample["meta"]).items()
    ]


def _digest(condition: str, value: str) -> bytes:
    return hashlib.sha256(json.dumps([condition, value]).encode()).digest()[:16]
