"""The classes that have samples: how each is spelled, and how many samples it has."""

from collections import Counter
from collections.abc import Iterable, Mapping

from sqlalchemy import Connection, bindparam, delete, insert, select, update

from sarstream.errors import BadInput
from sarstream.labels import class_key
from sarstream.limits import MAX_CLASSES
from sarstream.store import tables as t

_NAMES = select(t.classes.c.key, t.classes.c.label)
_COUNT = (
    update(t.classes)
    .where(t.classes.c.label == bindparam("of"))
    .values(samples=t.classes.c.samples + bindparam("by"))
)


def counts(connection: Connection) -> dict[str, int]:
    return dict(sorted(connection.execute(select(t.classes.c.label, t.classes.c.samples)).all()))


def spellings(connection: Connection) -> dict[str, str]:
    """Map each class's key to its label."""
    return dict(connection.execute(_NAMES).all())


def register(connection: Connection, known: dict[str, str], labels: Iterable[str]) -> list[str]:
    """Return each label in its class's spelling. New classes are added to the store and `known`."""
    keys, new = [], {}
    for label in labels:
        keys.append(key := class_key(label))
        if key not in known and key not in new:
            new[key] = label
            if len(known) + len(new) > MAX_CLASSES:
                raise BadInput(
                    f"The label {label!r} would be class number {MAX_CLASSES + 1}, one past the "
                    "limit. Check that labels name classes, or merge some classes."
                )
    if new:
        rows = [{"key": key, "label": label, "samples": 0} for key, label in new.items()]
        connection.execute(insert(t.classes), rows)
        known |= new
    return [known[key] for key in keys]


def count_in(connection: Connection, labels: Iterable[str]) -> None:
    _count(connection, Counter(labels))


def count_out(connection: Connection, labels: Iterable[str]) -> None:
    """Lower the counts. A class with no samples left disappears."""
    _count(connection, {label: -n for label, n in Counter(labels).items()})
    connection.execute(delete(t.classes).where(t.classes.c.samples == 0))


def _count(connection: Connection, steps: Mapping[str, int]) -> None:
    if steps:
        connection.execute(_COUNT, [{"of": label, "by": n} for label, n in steps.items()])
