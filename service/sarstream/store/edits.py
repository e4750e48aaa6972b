"""Relabel samples, delete them, and undo operations."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

from sqlalchemy import Connection, delete, update

from sarstream.errors import BadInput, Conflict
from sarstream.labels import class_key
from sarstream.records import KeyKind, OperationKind
from sarstream.store import changes, classes, history, readings, samples, state, trash, versions
from sarstream.store import tables as t
from sarstream.store.changes import ABSENT, Standing
from sarstream.store.history import Done, NewOperation
from sarstream.store.samples import SampleFilter, by_id


def relabel(connection: Connection, key: KeyKind | None, which: SampleFilter, label: str) -> Done:
    """Move samples to a class. A pool sample becomes a training sample."""
    conditions, taught = which.conditions, classes.counts(connection)
    spellings = classes.spellings(connection)
    # The old name, if these are all the training samples of one class.
    old = None
    if which.label and replace(which, role=which.role or "train") == SampleFilter(
        label=which.label
    ):
        old = spellings.get(class_key(which.label))
    if old and class_key(old) == class_key(label):  # A class has one spelling, in every role.
        which = replace(which, role=None)
    else:
        label = spellings.get(class_key(label), label)
    before = {id: s for id, s in samples.standings(connection, which).items() if s.label != label}
    after = {
        id: Standing(label, "check" if s.role == "check" else "train") for id, s in before.items()
    }
    merged = old is not None and label in taught
    if old and before:
        classes.record_rename(connection, old, label, merged=merged)
    moved, details = move(connection, before, after), {"label": label}
    kind: OperationKind = "merge" if merged else "relabel"
    return history.record(connection, NewOperation(kind, key, moved, conditions, details))


def remove(connection: Connection, key: KeyKind | None, which: SampleFilter, erase: bool) -> Done:
    """Move samples to the trash, and erase them at once if that is asked for."""
    before = samples.standings(connection, which)
    moved = move(connection, before, dict.fromkeys(before, ABSENT))
    conditions = history.without_details(which.conditions) if erase else which.conditions
    done = history.record(
        connection, NewOperation("delete", key, moved, conditions, {"erase": erase})
    )
    if erase:
        trash.erase(connection, trash.with_copies(connection, before))
    return done


def undo(connection: Connection, key: KeyKind | None, id: int) -> tuple[Done, int]:
    """Put samples back as they were before an operation, if they still stand as it left them.

    Also return the number of samples that were left alone.
    """
    operation, start, end = history.get(connection, id)
    if operation["kind"] == "erase" or operation["details"].get("erase"):
        raise Conflict(f"Operation {id} erased its samples. Send their files again.")
    earlier, left = changes.before_and_after(connection, start, end)
    if not left:
        raise BadInput(
            f"Operation {id} ({operation['kind']}) changed no samples, so it cannot be undone. "
            "Pin, unpin or rebuild again instead."
        )
    now = dict.fromkeys(trash.restorable(connection, left), ABSENT)
    for chunk in t.chunks(left):
        now |= samples.standings(connection, by_id(*chunk))
    before = {sample: now[sample] for sample in sorted(now) if now[sample].matches(left[sample])}
    moved = move(connection, before, {sample: earlier[sample] for sample in before})
    moved = {sample: standing for sample, standing in moved.items() if standing != before[sample]}
    details = {"operation": id, "skipped": len(left) - len(moved)}
    done = history.record(connection, NewOperation("undo", key, moved, {}, details))
    return done, details["skipped"]


def move(
    connection: Connection, before: Mapping[int, Standing], after: Mapping[int, Standing]
) -> dict[int, Standing]:
    """Change how samples stand, and all that follows from it. Return `after` as it was spelled.

    The caller records the operation.
    """
    classes.count_out(connection, before.values())
    spelled = classes.register(connection, classes.spellings(connection), after.values())
    classes.count_in(connection, spelled)
    moved = dict(zip(after, spelled, strict=True))
    groups = defaultdict(list)
    for id, standing in moved.items():
        groups[before[id].role, standing].append(id)
    for (old_role, standing), ids in groups.items():
        for chunk in t.chunks(ids):
            _move(connection, chunk, old_role, standing)
    now = state.read(connection)
    may_lose = (now.spacing or now.sent_scale) and ABSENT in moved.values()
    if may_lose or ABSENT in before.values():
        readings.take_again(connection)
    if taught := [id for id, standing in before.items() if standing.role == "train"]:
        versions.mark_outdated(connection, min(taught))
    return moved


def _move(connection: Connection, ids: list[int], old_role: str | None, to: Standing) -> None:
    if old_role is None:
        trash.restore(connection, ids)
    if to.role is None:
        trash.put(connection, ids)
    else:
        connection.execute(update(t.samples).where(t.samples.c.id.in_(ids)).values(to._asdict()))
    # In a new role, a sample needs another search for duplicates.
    if to.role != old_role:
        for table in (t.vectors, t.offers):
            connection.execute(delete(table).where(table.c.sample.in_(ids)))
