"""Look at stored samples, relabel them and delete them."""

from collections import Counter
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import islice
from typing import Any, Literal, NamedTuple

from sqlalchemy import ColumnElement, Connection, Row, and_, delete, func, select, true, update

from sarstream.errors import NotFound
from sarstream.labels import class_key
from sarstream.store import classes, state
from sarstream.store import tables as t

_s = t.samples.c
RECENT = 500  # samples in the window of running accuracy
_PAGE_FILES, _PAGE_BYTES = 500, 2**23


@dataclass(frozen=True, slots=True)
class Sample:
    id: int
    label: str
    name: str | None
    source: str | None
    scale: Literal["amplitude", "intensity", "db"] | None
    arrived: datetime
    sha256: str
    predicted: str | None


@dataclass(frozen=True, slots=True)
class Match:
    """The samples that meet every condition given."""

    ids: Sequence[int] | None = None
    label: str | None = None
    source: str | None = None
    since: datetime | None = None
    until: datetime | None = None
    after: int | None = None  # an id

    @property
    def where(self) -> ColumnElement[bool]:
        terms: list[ColumnElement[bool]] = []
        if self.ids is not None:
            terms.append(_s.id.in_(self.ids))
        if self.after is not None:
            terms.append(_s.id > self.after)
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


class Edit(NamedTuple):
    changed: int
    position: int


def find(
    connection: Connection,
    match: Match,
    *,
    cursor: int | None = None,
    limit: int | None = None,
    newest_first: bool = False,
) -> list[Sample]:
    """Return a page of samples: those that come after the id `cursor`."""
    query = select(t.samples).where(match.where).limit(limit)
    if cursor is not None:
        query = query.where(_s.id < cursor if newest_first else _s.id > cursor)
    query = query.order_by(_s.id.desc() if newest_first else _s.id)
    return [_sample(row) for row in connection.execute(query)]


def count(connection: Connection, match: Match) -> int:
    query = select(func.count()).select_from(t.samples).where(match.where)
    return connection.execute(query).scalar_one()


def get(connection: Connection, id: int) -> Sample:
    if found := find(connection, Match(ids=[id])):
        return found[0]
    raise NotFound(f"There is no sample {id}. GET /samples lists those that are stored.")


def with_files(connection: Connection, match: Match) -> Generator[tuple[Sample, bytes]]:
    """Stream samples with their original bytes, oldest first."""
    query = select(t.samples, t.files.c.data).join(t.files, t.files.c.sample == _s.id)
    query = query.where(match.where).order_by(_s.id).execution_options(yield_per=16)
    with connection.execute(query) as rows:
        for row in rows:
            yield _sample(row), row.data


def page_of_files(connection: Connection, after: int) -> list[tuple[Sample, bytes]]:
    """Return the next samples with their bytes: as many as make a page of moderate size."""
    page, size = [], 0
    with closing(with_files(connection, Match(after=after))) as found:
        for sample, data in islice(found, _PAGE_FILES):
            page.append((sample, data))
            if (size := size + len(data)) >= _PAGE_BYTES:
                break
    return page


def confusion(connection: Connection) -> Counter[tuple[str, str]]:
    """Count (label, predicted) over the newest samples that were scored before being learned."""
    query = select(_s.label, _s.predicted).where(_s.predicted.is_not(None))
    return Counter(map(tuple, connection.execute(query.order_by(_s.id.desc()).limit(RECENT))))


def accuracy(connection: Connection) -> float | None:
    pairs = confusion(connection)
    right = sum(n for (label, predicted), n in pairs.items() if label == predicted)
    return right / pairs.total() if pairs else None


def relabel(connection: Connection, match: Match, label: str) -> Edit:
    position = state.read(connection).position
    before = _labels(connection, match)
    if not before:
        return Edit(0, position)
    old = next(iter(before.values()))
    renamed = match == Match(label=match.label or "")
    if not (renamed and class_key(label) == class_key(old)):  # the one way to change a spelling
        label = classes.spellings(connection).get(class_key(label), label)
    moved = {id: old for id, old in before.items() if old != label}
    if renamed:  # the running accuracy follows the class to its new name
        connection.execute(update(t.samples).where(_s.predicted == old).values(predicted=label))
    if moved:
        connection.execute(update(t.samples).where(match.where).values(label=label))
        classes.count_out(connection, moved.values())
        classes.spell(connection, classes.spellings(connection), [label])
        classes.count_in(connection, [label] * len(moved))
    return Edit(len(moved), state.log(connection, position, [(id, label) for id in moved]))


def remove(connection: Connection, match: Match) -> Edit:
    position = state.read(connection).position
    gone = _labels(connection, match)
    for table in (t.files, t.vectors):
        connection.execute(
            delete(table).where(table.c.sample.in_(select(_s.id).where(match.where)))
        )
    connection.execute(delete(t.samples).where(match.where))
    classes.count_out(connection, gone.values())
    stated = select(_s.spacing).where(_s.spacing.is_not(None)).order_by(_s.id).limit(1)
    state.write(connection, spacing=connection.scalar(stated))
    return Edit(len(gone), state.log(connection, position, [(id, None) for id in gone]))


def _labels(connection: Connection, match: Match) -> dict[int, str]:
    return dict(
        connection.execute(select(_s.id, _s.label).where(match.where).order_by(_s.id)).all()
    )


def _sample(row: Row[Any]) -> Sample:
    arrived = datetime.fromtimestamp(row.arrived, UTC)
    return Sample(
        row.id, row.label, row.name, row.source, row.scale, arrived, row.sha256.hex(), row.predicted
    )
