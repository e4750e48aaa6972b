"""Add the samples of many requests in one transaction, each request whole or not at all."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, insert, select

from sarstream.errors import BadInput, Conflict, SarstreamError
from sarstream.labels import class_key
from sarstream.spacing import check_spacing
from sarstream.store import classes, state
from sarstream.store import tables as t


class NewSample(NamedTuple):
    data: bytes
    sha256: bytes
    label: str
    name: str | None = None
    source: str | None = None
    scale: str | None = None
    spacing: Sequence[float] | None = None


@dataclass(slots=True)
class Receipt:
    id: int
    label: str
    duplicate: bool


class Appended(NamedTuple):
    receipts: list[Receipt]
    position: int  # a version that has reached it has these samples, as they are labelled now


class _Stored(NamedTuple):
    id: int | None  # None for a chip that only the same request holds
    label: str
    scale: str | None


_FIND = select(t.samples.c.sha256, t.samples.c.id, t.samples.c.label, t.samples.c.scale).where(
    t.samples.c.sha256.in_(bindparam("digests", expanding=True))
)
_LABELS = select(t.changes.c.label).where(t.changes.c.sample == bindparam("id"))
_ADD_SAMPLES, _ADD_FILES = insert(t.samples), insert(t.files)
_LOOKUP = 5000  # digests a query, within both databases' limits on parameters


def append(
    connection: Connection, requests: Sequence[Sequence[NewSample]]
) -> list[Appended | SarstreamError]:
    """Return, for each request, where its samples are or why none was stored."""
    group = _Group(connection, [sample.sha256 for request in requests for sample in request])
    outcomes: list[Appended | SarstreamError] = []
    for request in requests:
        try:
            outcomes.append(group.admit(request))
        except SarstreamError as error:
            outcomes.append(error)
    group.insert()
    return outcomes


class _Group:
    """The log as it will be with the requests admitted so far."""

    def __init__(self, connection: Connection, digests: list[bytes]) -> None:
        self._connection = connection
        self._state = state.read(connection)
        self._spacing: Sequence[float] | None = self._state.spacing
        self._spellings = classes.spellings(connection)
        self._stored = {
            digest: _Stored(id, label, scale)
            for start in range(0, len(digests), _LOOKUP)
            for digest, id, label, scale in connection.execute(
                _FIND, {"digests": digests[start : start + _LOOKUP]}
            )
        }
        self._rows: list[dict[str, Any]] = []

    def admit(self, request: Sequence[NewSample]) -> Appended:
        fresh = self._fresh(request)
        spacing = self._one_spacing(request)
        labels = classes.spell(self._connection, self._spellings, (s.label for s in fresh))
        # Nothing refuses the request from here on.
        self._spacing, now = spacing, time.time()
        for sample, label in zip(fresh, labels, strict=True):
            id = self._state.position + len(self._rows) + 1
            self._stored[sample.sha256] = _Stored(id, label, sample.scale)
            self._rows.append(sample._asdict() | {"id": id, "label": label, "arrived": now})
        unseen = {sample.sha256 for sample in fresh}
        receipts = []
        for sample in request:
            stored = self._stored[sample.sha256]
            receipts.append(Receipt(stored.id or 0, stored.label, sample.sha256 not in unseen))
            unseen.discard(sample.sha256)
        return Appended(receipts, self._state.position + len(self._rows))

    def insert(self) -> None:
        if not self._rows:
            return
        connection, rows = self._connection, self._rows
        connection.execute(_ADD_FILES, [{"sample": r["id"], "data": r.pop("data")} for r in rows])
        connection.execute(_ADD_SAMPLES, rows)
        classes.count_in(connection, (row["label"] for row in rows))
        state.log(connection, self._state.position, [(row["id"], row["label"]) for row in rows])
        if self._spacing != self._state.spacing:
            state.write(connection, spacing=self._spacing)

    def _fresh(self, request: Sequence[NewSample]) -> list[NewSample]:
        """Return the samples that are not duplicates, or refuse those that contradict the log."""
        fresh: dict[bytes, NewSample] = {}
        conflicts: list[tuple[str, dict[str, Any]]] = []
        for position, sample in enumerate(request):
            if twin := fresh.get(sample.sha256):
                stored = _Stored(None, twin.label, twin.scale)
            elif sample.sha256 in self._stored:
                stored = self._stored[sample.sha256]
            else:
                fresh[sample.sha256] = sample
                continue
            if cause := self._contradiction(sample, stored):
                conflicts.append(
                    (cause, {"position": position, "id": stored.id, "label": stored.label})
                )
        if conflicts:
            cause, first = conflicts[0]
            error = Conflict(cause, conflicts=[conflict for _, conflict in conflicts])
            raise error.about(request[first["position"]].name, first["position"])
        return list(fresh.values())

    def _contradiction(self, sample: NewSample, stored: _Stored) -> str | None:
        if (sample.scale or "amplitude") != (stored.scale or "amplitude"):
            return (
                f"The same bytes are sample {stored.id}, with the scale "
                f"{stored.scale or 'amplitude'}. Delete that sample to send them with another."
            )
        key = class_key(sample.label)
        if key == class_key(stored.label):
            return None
        if stored.id is None:
            return f"The request holds the same bytes as {stored.label!r} too. Give them one label."
        if key in map(class_key, self._connection.scalars(_LABELS, {"id": stored.id}).all()):
            return None
        return (
            f"The same bytes are sample {stored.id}, labelled {stored.label!r}. "
            f"To change its label, use PATCH /samples/{stored.id}."
        )

    def _one_spacing(self, request: Sequence[NewSample]) -> Sequence[float] | None:
        spacing = self._spacing
        for position, sample in enumerate(request):
            try:
                check_spacing(sample.spacing, spacing)
            except BadInput as error:
                raise error.about(sample.name, position) from None
            spacing = spacing or sample.spacing
        return spacing
