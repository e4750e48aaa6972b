"""Add the samples of many requests in one transaction, each request whole or not at all."""

import time
from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, insert, select

from sarstream.errors import BadInput, Conflict, SarstreamError
from sarstream.formats.spacing import Spacing, check_spacing
from sarstream.labels import class_key
from sarstream.records import Receipt, SampleDetails
from sarstream.store import changes, classes, state
from sarstream.store import tables as t


class NewSample(SampleDetails):
    """An upload that has passed its checks, ready to be stored."""

    label: str
    data: bytes
    sha256: bytes
    spacing: Spacing | None


class Appended(NamedTuple):
    receipts: list[Receipt]
    position: int  # A version that has reached it includes these samples, with their labels.


class _Stored(NamedTuple):
    id: int | None  # None if it is not stored yet, but comes earlier in the same request.
    label: str
    scale: str | None


_FIND = select(t.samples.c.sha256, t.samples.c.id, t.samples.c.label, t.samples.c.scale).where(
    t.samples.c.sha256.in_(bindparam("digests", expanding=True))
)
_LABELS = select(t.changes.c.label).where(t.changes.c.sample == bindparam("id"))
_ADD_SAMPLES, _ADD_FILES = insert(t.samples), insert(t.files)
_LOOKUP = 5000  # Digests in one query. Both databases limit the number of parameters.


def append(
    connection: Connection, requests: Sequence[Sequence[NewSample]]
) -> list[Appended | SarstreamError]:
    """Return, for each request, where its samples are or why none was stored."""
    group = _Group(connection, [sample["sha256"] for request in requests for sample in request])
    outcomes: list[Appended | SarstreamError] = []
    for request in requests:
        try:
            outcomes.append(group.admit(request))
        except SarstreamError as error:
            outcomes.append(error)
    group.insert()
    return outcomes


class _Group:
    """The log as it will be once the requests admitted so far are inserted."""

    def __init__(self, connection: Connection, digests: list[bytes]) -> None:
        self._connection = connection
        self._state = state.read(connection)
        self._spacing: Spacing | None = self._state.spacing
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
        new = self._new_samples(request)
        spacing = self._spacing_after(request)
        labels = classes.register(self._connection, self._spellings, (s["label"] for s in new))
        # The request can no longer be refused.
        self._spacing, now = spacing, time.time()
        for sample, label in zip(new, labels, strict=True):
            id = self._state.position + len(self._rows) + 1
            self._stored[sample["sha256"]] = _Stored(id, label, sample["scale"])
            self._rows.append({**sample, "id": id, "label": label, "arrived": now})
        unseen = {sample["sha256"] for sample in new}
        receipts = []
        for sample in request:
            stored = self._stored[sample["sha256"]]
            duplicate = sample["sha256"] not in unseen
            receipts.append(Receipt(id=stored.id or 0, label=stored.label, duplicate=duplicate))
            unseen.discard(sample["sha256"])
        return Appended(receipts, self._state.position + len(self._rows))

    def insert(self) -> None:
        if not self._rows:
            return
        connection, rows = self._connection, self._rows
        connection.execute(_ADD_FILES, [{"sample": r["id"], "data": r.pop("data")} for r in rows])
        connection.execute(_ADD_SAMPLES, rows)
        classes.count_in(connection, (row["label"] for row in rows))
        changes.log(connection, self._state.position, [(row["id"], row["label"]) for row in rows])
        if self._spacing != self._state.spacing:
            state.write(connection, spacing=self._spacing)

    def _new_samples(self, request: Sequence[NewSample]) -> list[NewSample]:
        """Return the samples that are not duplicates, or refuse those that contradict the log."""
        new: dict[bytes, NewSample] = {}
        conflicts: list[tuple[str, dict[str, Any]]] = []
        for position, sample in enumerate(request):
            if earlier := new.get(sample["sha256"]):
                stored = _Stored(None, earlier["label"], earlier["scale"])
            elif sample["sha256"] in self._stored:
                stored = self._stored[sample["sha256"]]
            else:
                new[sample["sha256"]] = sample
                continue
            if cause := self._contradiction(sample, stored):
                conflicts.append(
                    (cause, {"position": position, "id": stored.id, "label": stored.label})
                )
        if conflicts:
            cause, first = conflicts[0]
            error = Conflict(cause, conflicts=[conflict for _, conflict in conflicts])
            raise error.about(request[first["position"]]["name"], first["position"])
        return list(new.values())

    def _contradiction(self, sample: NewSample, stored: _Stored) -> str | None:
        if (sample["scale"] or "amplitude") != (stored.scale or "amplitude"):
            return (
                f"The same bytes are sample {stored.id}, with the scale "
                f"{stored.scale or 'amplitude'}. Delete that sample to send them with another."
            )
        key = class_key(sample["label"])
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

    def _spacing_after(self, request: Sequence[NewSample]) -> Spacing | None:
        """Check the spacing inside the transaction, since another request may just have set it."""
        spacing = self._spacing
        for position, sample in enumerate(request):
            try:
                check_spacing(sample["spacing"], spacing)
            except BadInput as error:
                raise error.about(sample["name"], position) from None
            spacing = spacing or sample["spacing"]
        return spacing
