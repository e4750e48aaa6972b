"""Find stored samples, relabel them and delete them."""

from collections import Counter
from collections.abc import Generator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from typing import Any, NamedTuple

from sqlalchemy import (
    ColumnElement,
    Connection,
    Row,
    Select,
    and_,
    bindparam,
    delete,
    func,
    select,
    true,
    update,
)

from sarstream.errors import NotFound
from sarstream.labels import class_key
from sarstream.records import Sample, SampleFile
from sarstream.store import changes, classes, state
from sarstream.store import tables as t
from sarstream.store.times import iso_time

_s = t.samples.c
RECENT = 500  # The running accuracy is over this many of the newest samples.
_PAGE_FILES, _PAGE_BYTES = 500, 2**23


@dataclass(frozen=True, slots=True)
class SampleFilter:
    """The samples that meet every condition given."""

    ids: Sequence[int] | None = None
    label: str | None = None
    source: str | None = None
    since: datetime | None = None
    until: datetime | None = None

    @property
    def where(self) -> ColumnElement[bool]:
        terms: list[ColumnElement[bool]] = []
        if self.ids is not None:
            terms.append(_s.id.in_(self.ids))
        if self.label is not None:
            spelled = select(t.classes.c.label).where(t.classes.c.key == class_key(self.label))
            terms.append(_s.label == spelled.scalar_subquery())
        if self.source is not None:
            terms.append(_s.source == self.source)
        # Times are shown to the microsecond, and a sample's own time must match it.
        if self.since is not None:
            terms.append(_s.arrived >= self.since.timestamp() - 5e-7)
        if self.until is not None:
            terms.append(_s.arrived < self.until.timestamp() - 5e-7)
        return and_(true(), *terms)


class Edited(NamedTuple):
    changed: int
    position: int  # A version that has reached it includes the change.


def find(
    connection: Connection,
    which: SampleFilter,
    *,
    cursor: int | None = None,
    limit: int | None = None,
    newest_first: bool = False,
) -> list[Sample]:
    """Return a page of samples: those that follow the id `cursor` in the chosen order."""
    query = _in_order(which, cursor, newest_first).limit(limit)
    return [_sample(row) for row in connection.execute(query)]


def count(connection: Connection, which: SampleFilter) -> int:
    query = select(func.count()).select_from(t.samples).where(which.where)
    return connection.execute(query).scalar_one()


def get(connection: Connection, id: int) -> Sample:
    if found := find(connection, SampleFilter(ids=[id])):
        return found[0]
    raise NotFound(f"There is no sample {id}. GET /samples lists those that are stored.")


def with_files(
    connection: Connection, which: SampleFilter, cursor: int | None = None
) -> Generator[SampleFile]:
    """Yield samples with their original bytes, oldest first."""
    query = _in_order(which, cursor).add_columns(t.files.c.data)
    query = query.join(t.files, t.files.c.sample == _s.id).execution_options(yield_per=16)
    with connection.execute(query) as rows:
        for row in rows:
            yield {**_sample(row), "data": row.data}


def page_of_files(connection: Connection, cursor: int) -> list[SampleFile]:
    """Return the samples after the id `cursor` with their bytes, up to about 8 MiB."""
    page, size = [], 0
    with closing(with_files(connection, SampleFilter(), cursor)) as found:
        for sample in islice(found, _PAGE_FILES):
            page.append(sample)
            if (size := size + len(sample["data"])) >= _PAGE_BYTES:
                break
    return page


def record_predictions(connection: Connection, predicted: Mapping[int, str]) -> None:
    """Keep the labels that samples got before they were learned."""
    if predicted:
        statement = update(t.samples).where(_s.id == bindparam("sample"))
        connection.execute(statement, [{"sample": i, "predicted": p} for i, p in predicted.items()])


def confusion(connection: Connection) -> Counter[tuple[str, str]]:
    """Count (label, predicted) over the newest samples that were scored before being learned."""
    query = select(_s.label, _s.predicted).where(_s.predicted.is_not(None))
    return Counter(map(tuple, connection.execute(query.order_by(_s.id.desc()).limit(RECENT))))


def accuracy(connection: Connection) -> float | None:
    pairs = confusion(connection)
    right = sum(n for (label, predicted), n in pairs.items() if label == predicted)
    return right / pairs.total() if pairs else None


def relabel(connection: Connection, which: SampleFilter, label: str) -> Edited:
    position = state.read(connection).position
    before = _labels(connection, which)
    if not before:
        return Edited(0, position)
    old = next(iter(before.values()))
    renamed = which == SampleFilter(label=which.label or "")
    # A class keeps its spelling, unless the whole class is renamed to another spelling of itself.
    if not (renamed and class_key(label) == class_key(old)):
        label = classes.spellings(connection).get(class_key(label), label)
    moved = {id: old for id, old in before.items() if old != label}
    if renamed:  # Rename its predictions too, so that the running accuracy does not change.
        connection.execute(update(t.samples).where(_s.predicted == old).values(predicted=label))
    if moved:
        connection.execute(update(t.samples).where(which.where).values(label=label))
        classes.count_out(connection, moved.values())
        classes.register(connection, classes.spellings(connection), [label])
        classes.count_in(connection, [label] * len(moved))
    return Edited(len(moved), changes.log(connection, position, [(id, label) for id in moved]))


def remove(connection: Connection, which: SampleFilter) -> Edited:
    position = state.read(connection).position
    gone = _labels(connection, which)
    for table in (t.files, t.vectors):
        connection.execute(
            delete(table).where(table.c.sample.in_(select(_s.id).where(which.where)))
        )
    connection.execute(delete(t.samples).where(which.where))
    classes.count_out(connection, gone.values())
    stated = select(_s.spacing).where(_s.spacing.is_not(None)).order_by(_s.id).limit(1)
    state.write(connection, spacing=connection.scalar(stated))
    return Edited(len(gone), changes.log(connection, position, [(id, None) for id in gone]))


def _labels(connection: Connection, which: SampleFilter) -> dict[int, str]:
    return dict(
        connection.execute(select(_s.id, _s.label).where(which.where).order_by(_s.id)).all()
    )


def _in_order(
    which: SampleFilter, cursor: int | None, newest_first: bool = False
) -> Select[*tuple[Any, ...]]:
    query = select(t.samples).where(which.where)
    if cursor is not None:
        query = query.where(_s.id < cursor if newest_first else _s.id > cursor)
    return query.order_by(_s.id.desc() if newest_first else _s.id)


def _sample(row: Row[*tuple[Any, ...]]) -> Sample:
    return Sample(
        id=row.id,
        label=row.label,
        name=row.name,
        source=row.source,
        scale=row.scale,
        band=None,
        meta={},
        role="train",
        arrived=iso_time(row.arrived),
        sha256=row.sha256.hex(),
        predicted=row.predicted,
    )
