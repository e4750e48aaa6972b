"""How samples were classified before they were learned: running accuracy and disagreement."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Literal

from sqlalchemy import Connection, bindparam, select, update

from sarstream.records import Disagreement
from sarstream.store import classes
from sarstream.store import tables as t

RECENT = 500  # The running accuracy is over this many samples.
ENOUGH = 30  # No share is reported from fewer samples.
PER_SOURCE, ALL_SOURCES = 200, 5000  # Disagreement is over this many samples.

# What a sample's prediction shows. If it was "new" to the model, it is a fair test of the model.
# If the model may have "seen" a duplicate, it only tests the sample's label. If the model lacked
# its class, it shows nothing.
Scored = Literal["new", "seen"] | None

_s = t.samples.c
_NEWEST = select(_s.label, _s.predicted).where(_s.role == "train").order_by(_s.id.desc())
_COUNTED = _NEWEST.where(_s.scored == "new").limit(RECENT)
COUNTED_IDS = _COUNTED.with_only_columns(_s.id).correlate(None)


def record_predictions(connection: Connection, found: Mapping[int, tuple[str, Scored]]) -> None:
    rows = [{"sample": id, "predicted": p, "scored": scored} for id, (p, scored) in found.items()]
    if rows:
        connection.execute(update(t.samples).where(_s.id == bindparam("sample")), rows)


def confusion(connection: Connection) -> Counter[tuple[str, str]]:
    """Count (label, predicted) over the newest fair tests, once there are enough of them."""
    today, rows = classes.names_today(connection), connection.execute(_COUNTED).all()
    return Counter((label, today(said)) for label, said in rows if len(rows) >= ENOUGH)


def running_accuracy(connection: Connection) -> float | None:
    pairs = confusion(connection)
    right = sum(n for (label, predicted), n in pairs.items() if label == predicted)
    return right / pairs.total() if pairs else None


def disagreement(connection: Connection) -> list[Disagreement]:
    """Return the share of each source's newest labels that the model did not predict."""
    today = classes.names_today(connection)
    query = _NEWEST.add_columns(_s.source).where(_s.scored.is_not(None)).limit(ALL_SOURCES)
    differs: dict[str | None, list[bool]] = defaultdict(list)
    for label, predicted, source in connection.execute(query).all():
        if len(own := differs[source or None]) < PER_SOURCE:
            own.append(label != today(predicted))
    found = [
        Disagreement(source=source, samples=len(own), disagreement=sum(own) / len(own))
        for source, own in differs.items()
        if len(own) >= ENOUGH
    ]
    return sorted(found, key=lambda row: -row["disagreement"])
