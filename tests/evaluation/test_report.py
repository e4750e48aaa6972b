import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.console import Console

from sarstream.errors import BadInput
from sarstream.evaluation.report import Report, Spread, accuracy, accuracy_by_class

AWKWARD = ["$x^{$", "戦車", "دبابة", "[red]a|b", "<img src=x>", "\x1b[2J", "../up", "long " * 40]


def saved(report):
    report.save()
    return json.loads((report.folder / "report.json").read_text("utf-8"))


def test_a_spread_is_the_mean_and_sample_deviation(tmp_path):
    report = Report(tmp_path, "Title")
    report.table("t", "Table", ["Method", "Mean"], [["a", Spread.of([1, 2, 3])]])
    assert saved(report)["t"] == {"a": {"Mean": {"mean": 2, "deviation": 1, "runs": [1, 2, 3]}}}
    assert "| a | 2.00 ± 1.00 |" in (tmp_path / "report.md").read_text("utf-8")


def test_a_confusion_matrix_has_true_classes_as_rows(tmp_path):
    report = Report(tmp_path, "Title")
    report.confusion("c", "Confusion", ["b", "b", "b", "c"], ["a", "b", "b", "b"])
    assert saved(report)["c"] == {
        "true": ["b", "c"],
        "predicted": ["a", "b", "c"],
        "counts": [[1, 2, 0], [0, 1, 0]],
    }


@pytest.mark.filterwarnings("error")
def test_labels_stay_text_in_tables_plots_and_json(tmp_path):
    screen = io.StringIO()
    report = Report(tmp_path, "Title", Console(file=screen, width=300))
    report.table("table", "Table", ["Class", "Chips"], [[label, 1] for label in AWKWARD])
    report.bars("bars", "Bars", dict.fromkeys(AWKWARD, 1), xlabel="%")
    report.confusion("matrix", "Matrix", AWKWARD, AWKWARD)
    report.lines("lines", "Lines", [1, 10], {"a": [[1, 2], [2, 3]]}, xlabel="", ylabel="", log="x")

    assert list(saved(report)["table"]) == AWKWARD
    assert "[red]a|b" in screen.getvalue() and "\x1b" not in screen.getvalue()
    markdown = (tmp_path / "report.md").read_text("utf-8")
    assert r"| \[red\]a\|b | 1 |" in markdown and r"\<img src=x\>" in markdown
    assert [path.read_bytes()[1:4] for path in tmp_path.glob("*.png")] == [b"PNG"] * 3


def test_a_folder_that_cannot_be_written_is_refused_before_any_work(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(BadInput, match="--out"):
        Report(tmp_path / "file" / "reports", "Title")


@given(st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from("abd")), min_size=1))
def test_accuracy_is_the_weighted_mean_over_classes(pairs):
    truth, predicted = zip(*pairs, strict=True)
    weighted = [share * truth.count(c) for c, share in accuracy_by_class(truth, predicted).items()]
    assert sum(weighted) / len(pairs) == pytest.approx(accuracy(truth, predicted))
