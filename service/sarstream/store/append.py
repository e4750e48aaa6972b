"""Add the samples of many requests in one transaction, each request whole or not at all."""

import time
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, insert, select

from sarstream.errors import BadInput, Conflict, SarstreamError
from sarstream.formats.spacing import Spacing, check_spacing
from sarstream.labels import class_key
from sarstream.records import KeyKind, Receipt, Role, SampleDetails, Scale
from sarstream.store import classes, edits, files, history, pool, state, tags
from sarstream.store import tables as t
from sarstream.store.changes import ABSENT, Standing
from sarstream.store.history import Done, NewOperation
from sarstream.store.samples import by_id


class NewSample(SampleDetails):
    """An upload that has passed its checks, ready to be stored."""

    label: str | None
    data: bytes
    sha256: bytes
    spacing: Spacing | None
    read_as: Scale | None
    arrived: float | None


class AddRequest(NamedTuple):
    samples: Sequence[NewSample]
    role: Role = "train"
    key: KeyKind | None = None
    kept: bool = False


class Appended(NamedTuple):
    receipts: list[Receipt]
    done: Done


class _Stored(NamedTuple):
    id: int | None  # None if it is not stored yet, but comes earlier in the same request.
    label: str | None
    role: Role
    scale: Scale | None
    read_as: Scale | None
    band: str | None


_s = t.samples.c
_FIND = select(_s.sha256, *(_s[name] for name in _Stored._fields)).where(
    _s.sha256.in_(bindparam("digests", expanding=True))
)
_LABELS = select(t.changes.c.label).where(
    t.changes.c.sample == bindparam("id"), t.changes.c.label.is_not(None)
)
_ADD_SAMPLES = insert(t.samples)
# Stored bytes that are sent again take the new role only if it comes later here.
_ROLES = ("pool", "train", "check")


def append(
    connection: Connection, requests: Sequence[AddRequest]
) -> list[Appended | SarstreamError]:
    """Return, for each request, where its samples are or why none was stored."""
    group = _Group(connection, [s["sha256"] for request in requests for s in request.samples])
    outcomes: list[list[Receipt] | SarstreamError] = []
    for request in requests:
        try:
            outcomes.append(group.admit(request))
        except SarstreamError as error:
            outcomes.append(error)
    done = iter(group.insert())
    group.displace()
    return [o if isinstance(o, SarstreamError) else Appended(o, next(done)) for o in outcomes]


class _Group:
    """The log as it will be once the requests admitted so far are inserted."""

    def __init__(self, connection: Connection, digests: list[bytes]) -> None:
        self._connection = connection
        self._state = now = state.read(connection)
        self._position, self._sent_scale = now.position, now.sent_scale
        self._spacing: Spacing | None = now.spacing
        self._spellings = classes.spellings(connection)
        self._stored = {
            digest: _Stored(*rest)
            for chunk in t.chunks(digests)
            for digest, *rest in connection.execute(_FIND, {"digests": chunk})
        }
        self._pooled, self._displacing = now.pooled, False
        self._wanted: list[int | None] = []  # Sent to the pool on purpose, so never displaced.
        self._operations: list[NewOperation] = []
        self._rows: list[dict[str, Any]] = []
        # The stored samples that take a new role: how they stood, and how they will.
        self._before: dict[int, Standing] = {}
        self._after: dict[int, Standing] = {}

    def admit(self, request: AddRequest) -> list[Receipt]:
        changing = self._changing(request)
        if request.role == "pool":
            changing = changing[: self._room(request, len(changing))]
        spacing = self._spacing_after(request.samples)
        standings = classes.register(
            self._connection, self._spellings, (self._standing(s, request.role) for s in changing)
        )
        # The request can no longer be refused.
        self._spacing, now = spacing, time.time()
        unseen = {sample["sha256"] for sample in changing} - self._stored.keys()
        changes = {
            self._put(s, to, now, request.kept): to
            for s, to in zip(changing, standings, strict=True)
        }
        self._operations.append(_operation(request, changes))
        if request.role == "pool":
            self._pooled += len(changes)
            self._displacing = self._displacing or request.kept
            if not request.kept:
                self._wanted += (self._stored[sample["sha256"]].id for sample in request.samples)
        receipts = []
        for sample in request.samples:
            if (stored := self._stored.get(sample["sha256"])) is None:  # There was no room for it.
                receipts.append(Receipt(id=0, label=None, duplicate=False))
                continue
            duplicate = sample["sha256"] not in unseen
            receipts.append(Receipt(id=stored.id or 0, label=stored.label, duplicate=duplicate))
            unseen.discard(sample["sha256"])
        return receipts

    def insert(self) -> list[Done]:
        connection, rows, now = self._connection, self._rows, self._state
        if rows:
            files.add(connection, {row["id"]: row.pop("data") for row in rows})
            connection.execute(_ADD_SAMPLES, rows)
            tags.add(connection, rows)
            classes.count_in(connection, (Standing(row["label"], row["role"]) for row in rows))
        if self._after:
            edits.move(connection, self._before, self._after)
        if (self._spacing, self._sent_scale) != (now.spacing, now.sent_scale):
            state.write(connection, spacing=self._spacing, sent_scale=self._sent_scale)
        return history.record_all(connection, now, self._operations)

    def displace(self) -> None:
        """Erase the oldest kept chips, to make room for those that were just kept."""
        connection = self._connection
        pool.protect(connection, self._wanted)
        if self._displacing and (excess := self._pooled - self._state.max_pool) > 0:
            edits.remove(connection, None, by_id(*pool.oldest_kept(connection, excess)), erase=True)

    def _room(self, request: AddRequest, wanted: int) -> int:
        """Return how many new chips the pool can take. Only kept chips may be left out."""
        room = self._state.max_pool - self._pooled
        if wanted > room and request.kept:
            room += len(pool.oldest_kept(self._connection, wanted - room))
        elif wanted > max(room, 0):
            raise Conflict(
                f"The pool has room for {max(room, 0):,} more chips, of {self._state.max_pool:,}. "
                "Label or delete some, or start the service with a larger --max-pool."
            )
        return max(room, 0)

    def _put(self, sample: NewSample, to: Standing, now: float, kept: bool) -> int:
        """Note that a sample is new or takes a new role, and return its id."""
        self._position += 1
        if (stored := self._stored.get(sample["sha256"])) and stored.id:
            self._before.setdefault(stored.id, Standing(stored.label, stored.role))
            self._after[stored.id] = to
        else:
            stored = _as_stored(sample, self._position)
            arrived, meta = sample["arrived"] or now, sample["meta"] or None
            self._rows.append(
                {
                    **sample,
                    **to._asdict(),
                    "id": stored.id,
                    "arrived": arrived,
                    "meta": meta,
                    "kept": kept,
                }
            )
            if sample["read_as"] != "amplitude":
                self._sent_scale = self._sent_scale or sample["read_as"]
        self._stored[sample["sha256"]] = stored._replace(**to._asdict())
        return stored.id or 0

    def _standing(self, sample: NewSample, role: Role) -> Standing:
        """A stored sample keeps its label, which may have been corrected since it was sent."""
        stored = self._stored.get(sample["sha256"], ABSENT)
        return Standing(stored.label or sample["label"], role)

    def _changing(self, request: AddRequest) -> list[NewSample]:
        """Return the samples that are new or take a new role. Refuse contradictions."""
        changing: dict[bytes, NewSample] = {}
        conflicts: list[tuple[str, dict[str, Any]]] = []
        for position, sample in enumerate(request.samples):
            earlier, stored = changing.get(sample["sha256"]), self._stored.get(sample["sha256"])
            if earlier and not (stored and stored.label):
                stored = _as_stored(earlier, None)
            elif stored is None or _ROLES.index(stored.role) < _ROLES.index(request.role):
                changing[sample["sha256"]] = sample
            if stored and (cause := self._contradiction(sample, stored)):
                conflicts.append(
                    (cause, {"position": position, "id": stored.id, "label": stored.label})
                )
        if conflicts:
            cause, first = conflicts[0]
            error = Conflict(cause, conflicts=[conflict for _, conflict in conflicts])
            raise error.about(request.samples[first["position"]]["name"], first["position"])
        return list(changing.values())

    def _contradiction(self, sample: NewSample, stored: _Stored) -> str | None:
        which = f"sample {stored.id}" if stored.id else "earlier in the request"
        default = self._state.overrides.get("input", {}).get("scale") or "amplitude"
        scale = stored.scale or stored.read_as or default
        if sample["scale"] != stored.scale and (sample["read_as"] or default) != scale:
            return (
                f"The same bytes are {which}, with the scale {scale}. "
                "Delete that sample to send them with another."
            )
        if (sample["band"] or "").casefold() != (stored.band or "").casefold():
            return (
                f"The same bytes are {which}, with the band {stored.band or 'not stated'}. "
                "Delete that sample to send them with another."
            )
        if sample["label"] is None or stored.label is None:
            return None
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

    def _spacing_after(self, samples: Sequence[NewSample]) -> Spacing | None:
        """Check the spacing inside the transaction, since another request may just have set it."""
        spacing = self._spacing
        for position, sample in enumerate(samples):
            try:
                check_spacing(sample["spacing"], spacing)
            except BadInput as error:
                raise error.about(sample["name"], position) from None
            spacing = spacing or sample["spacing"]
        return spacing


def _as_stored(sample: NewSample, id: int | None) -> _Stored:
    return _Stored(id, sample["label"], "train", sample["scale"], sample["read_as"], sample["band"])


def _operation(request: AddRequest, changes: dict[int, Standing]) -> NewOperation:
    sources = {sample["source"] for sample in request.samples}
    conditions = {"source": sources.pop()} if len(sources) == 1 and None not in sources else {}
    if request.role != "train":
        conditions["role"] = request.role
    labels = Counter(label for label, _ in changes.values() if label is not None)
    return NewOperation("add", request.key, changes, conditions, {"classes": dict(labels)})
