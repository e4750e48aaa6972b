import hashlib
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta

import numpy as np
import pytest

from sarstream.errors import BadInput, Conflict, NotFound
from sarstream.limits import MAX_CLASSES
from sarstream.records import upload
from sarstream.store import accuracy, changes, classes, edits, samples, state, vectors
from sarstream.store.append import AddRequest, append
from sarstream.store.samples import SampleFilter


def sample(data, label="a", **more):
    data = str(data).encode()
    return (
        upload(data, label=label)
        | {"sha256": hashlib.sha256(data).digest(), "spacing": None, "read_as": more.get("scale")}
        | more
    )


def receipt(id, label, duplicate):
    return {"id": id, "label": label, "duplicate": duplicate}


def add(database, *request, role="train"):
    with database.write() as connection:
        [outcome] = append(connection, [AddRequest(request, role)])
    if isinstance(outcome, Exception):
        raise outcome
    return outcome.receipts


def read(database, query, *args):
    with database.read() as connection:
        return query(connection, *args)


def write(database, change, *args):
    with database.write() as connection:
        return change(connection, *args)


def relabel(database, which, label):
    return write(database, edits.relabel, None, which, label)


def remove(database, which, erase=False):
    return write(database, edits.remove, None, which, erase)


def test_a_sample_keeps_its_bytes_and_where_it_came_from(database):
    add(database, sample("x", "戦車", name="a'b.png", source="feed", scale="db"))
    [found] = read(database, lambda c: list(samples.with_files(c, SampleFilter())))
    assert [found[key] for key in ("label", "name", "source", "scale")] == [
        "戦車",
        "a'b.png",
        "feed",
        "db",
    ]
    assert found["data"] == b"x"


def test_labels_that_differ_in_case_or_form_are_one_class_under_its_first_spelling(database):
    add(database, sample(1, "Straße"), sample(2, "STRASSE"))
    assert add(database, sample(3, "ｓtrasse"))[0]["label"] == "Straße"
    assert read(database, classes.counts) == {"Straße": 3}


def test_a_replay_is_a_duplicate_even_after_a_relabel(database):
    assert add(database, sample(1), sample(1)) == [receipt(1, "a", False), receipt(1, "a", True)]
    relabel(database, SampleFilter(ids=[1]), "b")
    assert add(database, sample(1, "A")) == [receipt(1, "b", True)]
    assert read(database, state.read).position == 2


@pytest.mark.parametrize("other", [sample(1, "b"), sample(1, scale="db")])
def test_the_same_bytes_under_another_label_or_scale_store_nothing(database, other):
    add(database, sample(1))
    with pytest.raises(Conflict) as refusal:
        add(database, sample(2, "new"), other)
    assert refusal.value.extra["conflicts"] == [{"position": 1, "id": 1, "label": "a"}]
    assert read(database, classes.counts) == {"a": 1}


def test_a_refused_request_does_not_touch_others_in_its_group(database):
    requests = [[sample(1)], [sample(2, "c"), sample(1, "b")], [sample(1), sample(3, "b")]]
    first, second, third = write(database, append, list(map(AddRequest, requests)))
    assert first.receipts == [receipt(1, "a", False)]
    assert isinstance(second, Conflict)
    assert third.receipts == [receipt(1, "a", True), receipt(2, "b", False)]
    assert read(database, classes.counts) == {"a": 1, "b": 1}


def test_a_deleted_chip_is_stored_anew_under_a_new_id(database):
    add(database, sample(1))
    remove(database, SampleFilter(ids=[1]))
    assert read(database, classes.counts) == {}
    with pytest.raises(NotFound):
        read(database, samples.get, 1)
    assert add(database, sample(1, "b")) == [receipt(3, "b", False)]


def test_one_class_too_many_is_refused(database):
    add(database, *(sample(n, f"c{n}") for n in range(MAX_CLASSES)), sample("x", "c0"))
    with pytest.raises(BadInput, match="one past the limit"):
        add(database, sample("y", "more"))
    with pytest.raises(BadInput, match="one past the limit"):
        relabel(database, SampleFilter(ids=[1]), "more")
    assert relabel(database, SampleFilter(label="c0"), "renamed").count == 2


def test_another_spacing_is_refused_until_the_samples_that_set_it_are_gone(database):
    add(database, sample(1), sample(2, spacing=(0.2, 0.2)), sample(3, spacing=(0.21, 0.2)))
    with pytest.raises(BadInput, match=r"b\.tif \(chip 0\).*0\.5 × 0\.5 m"):
        add(database, sample(4, name="b.tif", spacing=(0.5, 0.5)))
    remove(database, SampleFilter(ids=[2, 3]))
    assert not add(database, sample(4, spacing=(0.5, 0.5)))[0]["duplicate"]


def test_renaming_a_class_can_change_its_spelling_and_renames_its_predictions(database):
    add(database, sample(1, "t72"), sample(2, "t72"), sample(3, "b"))
    write(database, accuracy.record_predictions, {1: ("t72", "new"), 3: ("t72", "new")})
    assert relabel(database, SampleFilter(ids=[1]), "T72").count == 0
    assert relabel(database, SampleFilter(label="t72"), "T72").count == 2
    assert read(database, classes.counts) == {"T72": 2, "b": 1}
    assert [s["predicted"] for s in read(database, samples.find, SampleFilter())] == [
        "T72",
        None,
        "T72",
    ]


def test_samples_are_matched_by_label_source_and_time(database):
    for n in range(6):
        add(database, sample(n, "ab"[n % 2], source=f"feed{n % 3}"))
    times = [
        datetime.fromisoformat(s["arrived"]) for s in read(database, samples.find, SampleFilter())
    ]

    def ids(**conditions):
        return [s["id"] for s in read(database, samples.find, SampleFilter(**conditions))]

    assert ids(label="A") == [1, 3, 5]
    assert ids(label="b", source="feed0") == [4]
    assert ids(since=times[2], until=times[4]) == [3, 4]
    assert ids(since=times[5] + timedelta(seconds=1)) == ids(label="none") == []


def test_vectors_are_kept_by_fingerprint_and_leave_with_their_sample(database):
    add(database, sample(1), sample(2))
    remove(database, SampleFilter(ids=[2]))
    vector = np.arange(3, dtype=np.float16)[None]
    write(database, vectors.save, "f", {1: vector, 2: vector}, "train")
    [(id, kept)] = read(database, vectors.load, "f", 3, [1, 2]).items()
    assert (id, kept.tolist()) == (1, vector.tolist())
    assert read(database, vectors.load, "other", 3, [1]) == {}
    assert read(database, vectors.load, "f", 2, [1]) == {}
    remove(database, SampleFilter(ids=[1]))
    assert read(database, vectors.load, "f", 3, [1]) == {}


def test_a_reader_that_follows_positions_misses_no_concurrent_commit(database):
    seen, position = set(), 0
    with ThreadPoolExecutor(4) as pool:
        writers = [pool.submit(add, database, sample(n)) for n in range(80)]
        while position < 80 and not any(w.done() and w.exception() for w in writers):
            with database.read() as connection:
                seen |= changes.since(connection, position).keys()
                position = state.read(connection).position
    assert seen == {writer.result()[0]["id"] for writer in writers}
    assert len(seen) == 80
