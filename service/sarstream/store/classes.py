"""The classes that have samples: how each is spelled, its size, and what it used to be called."""

from collections import Counter
from collections.abc import Callable, Iterable

from sqlalchemy import Connection, bindparam, delete, insert, select, update

from sarstream.errors import BadInput
from sarstream.labels import class_key
from sarstream.limits import MAX_CLASSES
from sarstream.records import Role
from sarstream.store import tables as t
from sarstream.store.changes import Standing

_k = t.classes.c
_NAMES = select(_k.key, _k.label)
_r = t.renames.c
_STILL_A_CLASS = (_k.samples > 0) | _r.merged
_RENAMED = select(_r.old, _r.new).where(
    ~select(_k.key).where(_k.label == _r.old, _STILL_A_CLASS).exists()
)
_COUNT = (
    update(t.classes)
    .where(_k.label == bindparam("of"))
    .values(samples=_k.samples + bindparam("train"), checks=_k.checks + bindparam("check"))
)


def counts(connection: Connection, role: Role = "train") -> dict[str, int]:
    """Return the number of training or check samples in each class that has any."""
    size = _k.checks if role == "check" else _k.samples
    return dict(sorted(connection.execute(select(_k.label, size).where(size > 0)).all()))


def spellings(connection: Connection) -> dict[str, str]:
    """Map each class's key to its label."""
    return dict(connection.execute(_NAMES).all())


def register(
    connection: Connection, known: dict[str, str], standings: Iterable[Standing]
) -> list[Standing]:
    """Give each label its class's spelling. New classes are added to the store and to `known`."""
    spelled: list[Standing] = []
    new: dict[str, str] = {}
    for label, role in standings:
        if label is not None:
            key = class_key(label)
            label = known.get(key) or new.setdefault(key, label)
            if len(known) + len(new) > MAX_CLASSES:
                raise BadInput(
                    f"The label {label!r} would be class number {MAX_CLASSES + 1}, one past the "
                    "limit. Check that labels name classes, or merge some classes."
                )
        spelled.append(Standing(label, role))
    if new:
        rows = [{"key": key, "label": name, "samples": 0, "checks": 0} for key, name in new.items()]
        connection.execute(insert(t.classes), rows)
        known |= new
    return spelled


def count_in(connection: Connection, standings: Iterable[Standing]) -> None:
    _count(connection, Counter(standings), 1)


def count_out(connection: Connection, standings: Iterable[Standing]) -> None:
    """Lower the counts. A class with no samples left disappears."""
    _count(connection, Counter(standings), -1)
    connection.execute(delete(t.classes).where(_k.samples + _k.checks == 0))


def record_rename(connection: Connection, old: str, new: str, *, merged: bool) -> None:
    connection.execute(delete(t.renames).where(_r.old.in_([old, new])))
    connection.execute(insert(t.renames), {"old": old, "new": new, "merged": merged})


def names_today(connection: Connection) -> Callable[[str], str]:
    """Return a function that follows a label through the renames and merges of its class.

    Older versions and check samples may still have the old name. A merge is not followed while
    the check set tells the two classes apart.
    """
    renamed = dict(connection.execute(_RENAMED).all())

    def today(label: str) -> str:
        while label in renamed:
            label = renamed[label]
        return label

    return today


def _count(connection: Connection, sizes: Counter[Standing], sign: int) -> None:
    if pooled := sizes[Standing(None, "pool")]:
        connection.execute(update(t.state).values(pooled=t.state.c.pooled + sign * pooled))
    steps = [
        {"of": label, "train": 0, "check": 0, str(role): sign * size}
        for (label, role), size in sizes.items()
        if label is not None
    ]
    if steps:
        connection.execute(_COUNT, steps)
