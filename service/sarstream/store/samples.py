"""Find stored samples. Those in the trash are never found."""

from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from datetime import datetime
from itertools import islice
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, Select, and_, func, select, true

from sarstream.errors import NotFound
from sarstream.labels import class_key
from sarstream.records import Role, Sample, SampleFile, SourceCount
from sarstream.store import accuracy, classes, tags
from sarstream.store import tables as t
from sarstream.store.changes import Standing
from sarstream.times import iso_time

_s = t.samples.c
_PAGE_FILES, _PAGE_BYTES = 500, 2**23


@dataclass(frozen=True, slots=True, kw_only=True)
class SampleFilter:
    """The samples that meet every condition given."""

    ids: Sequence[int] | None = None
    role: Role | None = "train"  # None is any role.
    label: str | None = None
    source: str | None = None
    since: datetime | None = None
    until: datetime | None = None
    name: str | None = None
    sha256: str | None = None
    meta: Mapping[str, str] = field(default_factory=dict)
    predicted: str | None = None  # Among the samples that the running accuracy counts.

    @property
    def conditions(self) -> dict[str, Any]:
        """The conditions as a request gives them, for the history."""
        plain = {
            name: getattr(self, name) for name in ("ids", "label", "source", "sha256", "predicted")
        }
        times = {"since": self.since, "until": self.until}
        given = plain | {
            name: at.isoformat().replace("+00:00", "Z") for name, at in times.items() if at
        }
        if self.role != "train" and (self.role or self.ids is None):
            given["role"] = self.role or "any"
        return {k: v for k, v in given.items() if v is not None} | tags.of(self.name, self.meta)

    def where(self, connection: Connection) -> ColumnElement[bool]:
        terms: list[ColumnElement[bool]] = [
            _s.id.in_(tags.samples_with(*tag)) for tag in tags.of(self.name, self.meta).items()
        ]
        if self.ids is not None:
            terms.append(t.among(_s.id, self.ids))
        if self.role is not None:
            terms.append(_s.role == self.role)
        if self.label is not None:
            spelled = select(t.classes.c.label).where(t.classes.c.key == class_key(self.label))
            terms.append(_s.label == spelled.scalar_subquery())
        if self.source is not None:
            terms.append(_s.source == self.source)
        if self.sha256 is not None:
            terms.append(_s.sha256 == bytes.fromhex(self.sha256))
        # Times are shown to the microsecond, and a sample's own time must match it.
        if self.since is not None:
            terms.append(_s.arrived >= self.since.timestamp() - 5e-7)
        if self.until is not None:
            terms.append(_s.arrived < self.until.timestamp() - 5e-7)
        if self.predicted is not None:
            counted, today = _s.id.in_(accuracy.COUNTED_IDS), classes.names_today(connection)
            said = connection.scalars(select(_s.predicted).where(counted).distinct())
            names = [name for name in said if class_key(today(name)) == class_key(self.predicted)]
            terms += [counted, _s.predicted.in_(names)]
        return and_(true(), *terms)


def by_id(*ids: int) -> SampleFilter:
    """Choose samples by id, whatever their role."""
    return SampleFilter(ids=ids, role=None)


def find(
    connection: Connection,
    which: SampleFilter,
    *,
    cursor: int | None = None,
    limit: int | None = None,
    newest_first: bool = False,
) -> list[Sample]:
    """Return a page of samples: those that follow the id `cursor` in the chosen order."""
    query = _in_order(connection, which, cursor, newest_first).limit(limit)
    today = classes.names_today(connection)
    return [_sample(row, today) for row in connection.execute(query)]


def count(connection: Connection, which: SampleFilter) -> int:
    query = select(func.count()).select_from(t.samples).where(which.where(connection))
    return connection.execute(query).scalar_one()


def get(connection: Connection, id: int) -> Sample:
    if found := find(connection, by_id(id)):
        return found[0]
    raise _not_found(id)


def file(connection: Connection, id: int) -> SampleFile:
    if found := list(with_files(connection, by_id(id))):
        return found[0]
    raise _not_found(id)


def standings(connection: Connection, which: SampleFilter) -> dict[int, Standing]:
    query = _in_order(connection, which, None).with_only_columns(_s.id, _s.label, _s.role)
    return {id: Standing(label, role) for id, label, role in connection.execute(query).all()}


def sources(connection: Connection, limit: int) -> list[SourceCount]:
    """Return the sources with the most samples, of any role."""
    size = func.count()
    query = select(_s.source, size).where(_s.source.is_not(None)).group_by(_s.source)
    rows = connection.execute(query.order_by(size.desc(), _s.source).limit(limit))
    return [SourceCount(source=source, samples=samples) for source, samples in rows]


def with_files(
    connection: Connection, which: SampleFilter, cursor: int | None = None
) -> Generator[SampleFile]:
    """Yield samples with their original bytes, oldest first."""
    query = _in_order(connection, which, cursor).add_columns(t.files.c.data)
    query = query.join(t.files, t.files.c.sample == _s.id).execution_options(yield_per=16)
    today = classes.names_today(connection)
    with connection.execute(query) as rows:
        for row in rows:
            yield {**_sample(row, today), "data": row.data}


def page_of_files(connection: Connection, which: SampleFilter, cursor: int) -> list[SampleFile]:
    """Return the samples after the id `cursor` with their bytes, up to about 8 MiB."""
    page, size = [], 0
    with closing(with_files(connection, which, cursor)) as found:
        for sample in islice(found, _PAGE_FILES):
            page.append(sample)
            if (size := size + len(sample["data"])) >= _PAGE_BYTES:
                break
    return page


def _not_found(id: int) -> NotFound:
    return NotFound(f"There is no sample {id}. GET /samples lists those that are stored.")


def _in_order(
    connection: Connection, which: SampleFilter, cursor: int | None, newest_first: bool = False
) -> Select[*tuple[Any, ...]]:
    query = select(t.samples).where(which.where(connection))
    if cursor is not None:
        query = query.where(_s.id < cursor if newest_first else _s.id > cursor)
    return query.order_by(_s.id.desc() if newest_first else _s.id)


def _sample(row: Row[*tuple[Any, ...]], today: Callable[[str], str]) -> Sample:
    return Sample(
        id=row.id,
        label=row.label,
        role=row.role,
        name=row.name,
        source=row.source,
        scale=row.scale,
        band=row.band,
        meta=row.meta or {},
        arrived=iso_time(row.arrived),
        sha256=row.sha256.hex(),
        predicted=row.predicted and today(row.predicted),
    )
