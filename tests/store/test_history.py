"""The store, its history and undo, against plain dictionaries."""

import time
from collections import Counter

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test
from sqlalchemy import func, select

from sarstream.errors import BadInput, Conflict, NotFound
from sarstream.store import changes, classes, edits, history, samples, state, tables, trash
from sarstream.store.samples import SampleFilter, by_id
from tests.store.test_log import add, read, relabel, remove, sample, write

ANY = SampleFilter(role=None)
LABELS, ROLES = st.sampled_from("abc"), st.sampled_from(["train", "train", "check", "pool"])
CHOICES = st.tuples(st.sampled_from(["label", "source", "meta", "id"]), st.integers(0, 2), ROLES)


def undo(database, id):
    done, skipped = write(database, edits.undo, None, id)
    return done.count, skipped


def standings(database):
    return read(database, samples.standings, ANY)


class Store(RuleBasedStateMachine):
    def __init__(self, database):
        super().__init__()
        self.database = database
        remove(database, ANY)
        write(database, trash.empty, None)
        self.start = read(database, state.read).position
        self.stored = {}  # id: (label, role)
        self.trash = set()
        self.chips = {}  # id: the number from which its bytes, source and metadata are made
        self.past_labels = {}
        self.operations = {}  # id: {sample: (before, after)}

    def change(self, to):
        """Apply changes to the dictionaries, and check that the store calls them one operation."""
        moves = {
            id: (self.stored.get(id), new) for id, new in to.items() if self.stored.get(id) != new
        }
        for id, (_, new) in moves.items():
            self.stored.pop(id, None)
            self.trash.discard(id)
            if new:
                self.stored[id] = new
                self.past_labels.setdefault(id, set()).add(new[0])
            else:
                self.trash.add(id)
        if moves:
            [newest] = read(self.database, history.find, None, None, 1)
            assert newest["count"] == len(moves)
            assert newest["id"] not in self.operations
            self.operations[newest["id"]] = moves
        return len(moves)

    def choose(self, choice):
        by, n, role = choice
        if by == "id":
            ids = sorted(self.stored)[n : n + 1]
            return by_id(*ids), ids
        value = {"label": "abc"[n], "source": f"feed{n}", "meta": {"pass": str(n)}}[by]
        ids = [
            id
            for id, (label, own_role) in self.stored.items()
            if own_role == role and (label == value if by == "label" else self.chips[id] % 3 == n)
        ]
        return SampleFilter(role=role, **{by: value}), ids

    def id_of(self, chip):
        return next((id for id in self.stored if self.chips[id] == chip), None)

    @rule(chips=st.sets(st.integers(0, 7), min_size=1, max_size=4), label=LABELS, role=ROLES)
    def add(self, chips, label, role):
        label = None if role == "pool" else label
        new = [sample(n, label, source=f"feed{n % 3}", meta={"pass": str(n % 3)}) for n in chips]
        known = [id for id in map(self.id_of, chips) if id and self.stored[id][0]]
        if label and any(label not in self.past_labels[id] for id in known):
            with pytest.raises(Conflict):
                add(self.database, *new, role=role)
            return
        to, order = {}, ["pool", "train", "check"]
        for chip, receipt in zip(chips, add(self.database, *new, role=role), strict=True):
            id = self.id_of(chip)
            assert receipt["duplicate"] == (id is not None)
            assert receipt["id"] == id if id else receipt["id"] not in self.chips
            self.chips[receipt["id"]] = chip
            if id is None:
                to[receipt["id"]] = label, role
            elif order.index(self.stored[id][1]) < order.index(role):
                to[id] = self.stored[id][0] or label, role
        self.change(to)

    @rule(choice=CHOICES, label=LABELS)
    def relabel(self, choice, label):
        which, ids = self.choose(choice)
        done = relabel(self.database, which, label)
        roles = {id: self.stored[id][1].replace("pool", "train") for id in ids}
        assert done.count == self.change({id: (label, roles[id]) for id in ids})

    @rule(choice=CHOICES, erase=st.sampled_from([False, False, True]))
    def delete(self, choice, erase):
        which, ids = self.choose(choice)
        done = remove(self.database, which, erase)
        assert done.count == self.change(dict.fromkeys(ids))
        if erase and ids:
            self.trash -= {id for id in self.trash if self.chips[id] in map(self.chips.get, ids)}
            del self.operations[done.operation["id"]]
            with pytest.raises(Conflict, match="erased"):
                undo(self.database, done.operation["id"])

    @rule(back=st.integers(1, 6))
    def undo(self, back):
        for operation in list(self.operations)[-back:][:1]:
            moves = self.operations[operation]
            to = {
                id: before
                for id, (before, after) in moves.items()
                if self.stored.get(id) == after
                and (after or (id in self.trash and not self.id_of(self.chips[id])))
            }
            assert undo(self.database, operation) == (len(to), len(moves) - len(to))
            self.change(to)

    @rule()
    def empty_trash(self):
        assert write(self.database, trash.empty, None).count == len(self.trash)
        self.trash = set()

    @invariant()
    def agrees(self):
        with self.database.read() as connection:
            assert samples.standings(connection, ANY) == self.stored
            logged = changes.since(connection, self.start)
            assert {id: standing for id, standing in logged.items() if standing.role} == self.stored
            for role in ("train", "check"):
                sizes = Counter(label for label, own in self.stored.values() if own == role)
                assert classes.counts(connection, role) == sizes
            assert state.read(connection).pooled == list(self.stored.values()).count((None, "pool"))
            assert trash.summary(connection)["samples"] == len(self.trash)
            for table in (tables.files, tables.tags):
                assert set(connection.scalars(select(table.c.sample))) == {
                    *self.stored,
                    *self.trash,
                }


def test_any_operations_leave_the_store_as_they_leave_a_dictionary(database):
    quick = settings(max_examples=25, stateful_step_count=30)
    run_state_machine_as_test(lambda: Store(database), settings=quick)


def test_a_chain_of_undos_goes_all_the_way_back_and_forward_again(database):
    steps = [
        lambda: add(database, sample(1, "t72"), sample(2, "b"), sample(3, "c")),
        lambda: add(database, sample(4, "T72"), role="check"),
        lambda: relabel(database, SampleFilter(label="t72"), "T72"),
        lambda: relabel(database, SampleFilter(label="b"), "c"),
        lambda: remove(database, SampleFilter(label="c")),
        lambda: add(database, sample(2, "d")),
        lambda: add(database, sample(1, "t72"), role="check"),
    ]
    states = [standings(database)]
    for step in steps:
        step()
        states.append(standings(database))
    for first, expected in ((1, states[-2::-1]), (len(steps) + 1, states[1:])):
        for operation, then in zip(
            reversed(range(first, first + len(steps))), expected, strict=True
        ):
            assert undo(database, operation)[1] == 0
            assert standings(database) == then


def test_a_sample_shows_what_was_done_to_it(database):
    add(database, sample(1), sample(2, "b"))
    write(database, history.rebuild, "write", "sar", {})
    relabel(database, SampleFilter(label="a"), "b")
    undo(database, remove(database, by_id(1)).operation["id"])
    events = [(e["id"], e["kind"], e["label"]) for e in read(database, history.of_sample, 1)]
    assert events == [(5, "undo", "b"), (4, "delete", None), (3, "merge", "b"), (1, "add", "a")]
    with pytest.raises(BadInput, match="changed no samples"):
        undo(database, 2)
    with pytest.raises(NotFound):
        undo(database, 6)


def test_only_what_was_deleted_before_a_time_expires(database):
    add(database, sample(1), sample(2))
    first = remove(database, by_id(1)).operation["id"]
    between = time.time()
    second = remove(database, by_id(2)).operation["id"]
    assert write(database, trash.empty, None, between).count == 1
    assert (undo(database, first), undo(database, second)) == ((0, 1), (1, 0))


@pytest.mark.parametrize("at_once", [True, False])
def test_an_erased_samples_name_and_metadata_leave_the_history(database, at_once):
    add(database, sample(1, name="secret.png", meta={"place": "secret"}))
    relabel(database, SampleFilter(meta={"place": "secret"}), "b")
    remove(database, SampleFilter(name="secret.png"), erase=at_once)
    write(database, trash.empty, None)
    assert "secret" not in str(read(database, history.find, None, None, 10))
    assert read(database, lambda c: c.scalar(select(func.count()).select_from(tables.tags))) == 0


def test_samples_do_not_come_back_beside_those_of_another_spacing(database):
    add(database, sample(1, spacing=(1.0, 1.0)))
    deleted = remove(database, ANY).operation["id"]
    add(database, sample(2, spacing=(10.0, 10.0)))
    with pytest.raises(Conflict, match=r"Sample 1 cannot come back.*spacing"):
        undo(database, deleted)
    assert list(standings(database)) == [3]


def test_text_as_long_as_the_limit_can_be_found(database):
    long = "".join(chr(0x20000 + 37 * n) for n in range(1024))
    add(database, sample(1, name=long, meta={"k": long}), sample(2, meta={"name": long}))
    for which in (SampleFilter(name=long), SampleFilter(meta={"k": long})):
        assert list(read(database, samples.standings, which)) == [1]
