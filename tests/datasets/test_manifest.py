import numpy as np
import pytest

from sarstream.datasets.folders import find
from sarstream.errors import BadInput
from tests import files

PNG = files.png(np.ones((8, 8), np.uint8))
EXPECTED = {"a.png": "Blindé, léger", "b.png": "007"}
PLAIN = 'file,label\nimages/a.png,"Blindé, léger"\nimages/b.png,007\n'


@pytest.fixture
def read(tmp_path):
    files.tree(tmp_path, {"images/a.png": PNG, "images/b.png": PNG})

    def read(text, encoding="utf-8", paths=(tmp_path / "images",)):
        (tmp_path / "list.csv").write_bytes(text.encode(encoding))
        return find(paths, manifest=tmp_path / "list.csv")

    return read


def labels(found):
    return {chip.path.name: chip.label for chip in found.chips}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_the_encodings_and_line_endings_of_spreadsheets_are_read(read, encoding, ending):
    assert labels(read(PLAIN.replace("\n", ending), encoding)) == EXPECTED


@pytest.mark.parametrize(
    "text",
    [
        "sep=;\nFile Name;Class\na.png;Blindé, léger\nb.png;007",
        "May, 2\n\n\tLabel\tNotes\tPath\n\tBlindé, léger\t\ta.png\n\t\t\t\n\t 007 \tx\tb.png\n",
        "images\\a.png;Blindé, léger\nIMAGES\\B.PNG;007\n",
        "Klasse;Datei\nBlindé, léger;a.png\n007;b.png\n",
        "id;label\na;Blindé, léger\nid;label\nb;007\nb;007\n",
        "file;label\nC:\\Data\\images\\a.png;Blindé, léger\n/home/ann/images/b.png;007\n",
    ],
    ids=["semicolons", "title", "no heading", "other headings", "joined", "another machine"],
)
def test_tables_are_read_as_people_lay_them_out(read, text):
    found = read(text)
    assert labels(found) == EXPECTED
    assert not found.failed


def test_valid_utf_8_is_never_taken_for_another_encoding(read):
    text = "file,label,scale,sensor\na.png,T72,ｄｂ,X band\nb.png,察仿粗脸察仿粗,amplitude,C band\n"
    assert labels(read(text))["b.png"] == "察仿粗脸察仿粗"


def test_a_manifest_alone_names_the_chips(read):
    assert labels(read("file,label\nimages/b.png,007\n", paths=())) == {"b.png": "007"}


def test_a_scale_column_and_guarded_formulas_are_read(read):
    (chip,) = read("file,label,scale\nimages/a.png,'=1+1,dB\n", paths=()).chips
    assert (chip.label, chip.scale) == ("=1+1", "db")


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        *((f"b.png,{gap}", "line 3 has no label") for gap in ("", "NA", "nan", "#N/A", "#REF!")),
        ("b.png,x\nb.png,y", "line 4 contradicts"),
        ("b.png,Blindé, léger", "does not fit the columns"),
        ("b.png,x\nc.png,x", "no chip 'c.png'"),
        ("", "Add it to"),
    ],
)
def test_a_bad_row_fails_alone_and_names_its_cause(read, rows, cause):
    found = read(f"file,label\na.png,T72\n{rows}\n")
    assert labels(found)["a.png"] == "T72"
    assert [why for _, why in found.failed if cause in why]


def test_whole_numbers_are_one_class_however_they_are_written(read):
    assert set(labels(read("file,label\na.png,1.0\nb.png,1\n")).values()) == {"1"}


def test_the_other_columns_are_metadata(read):
    found = read(",id,file,label,band,meta.scale\n0,007,a.png,x,C,'-1\n1,8,b.png,x,,\n")
    assert [chip.meta for chip in found.chips] == [
        {"id": "007", "band": "C", "scale": "-1"},
        {"id": "8"},
    ]


@pytest.mark.parametrize("heading", ["file,scale\n", "file,sensor\n", "Datei,scale\n", ""])
def test_another_column_is_never_taken_for_the_labels(read, tmp_path, heading):
    found = read(f"{heading}a.png,amplitude\nb.png,amplitude\n")
    assert not found.chips
    assert "Head a column `label`" in found.failed[0][1]
    found = find([tmp_path / "images"], "T72", tmp_path / "list.csv")
    assert [(c.label, c.scale or c.meta["sensor"]) for c in found.chips] == [
        ("T72", "amplitude")
    ] * 2


def test_a_name_that_two_folders_share_is_not_guessed(read, tmp_path):
    files.tree(tmp_path, {"set/x/c.png": PNG, "set/y/c.png": PNG})
    found = read("file,label\nc.png,T72\n", paths=[tmp_path / "set"])
    assert not found.chips
    assert "names 2 files" in found.failed[0][1]


def test_an_unlisted_chip_in_a_class_folder_keeps_that_label(read, tmp_path):
    files.tree(tmp_path, {"set/T72/c.png": PNG, "set/T72/d.png": PNG})
    found = read("file,label\nT72/c.png,T62\n", paths=[tmp_path / "set"])
    assert labels(found) == {"c.png": "T62", "d.png": "T72"}


@pytest.mark.parametrize(
    ("text", "encoding", "cause"),
    [
        ("", "utf-8", "no columns"),
        ("file,label,xmin,ymin,xmax,ymax\na.png,x,1,1,5,5\n", "utf-8", "--boxes"),
        ("file,label,label\na.png,x,y\n", "utf-8", "2 columns headed 'label'"),
        ("x,y,z\na.png,1,2\n", "utf-8", "no columns"),
        ("file,label\n" + "a.png,戦車\n" * 9, "cp932", "CSV UTF-8"),
    ],
)
def test_a_table_that_cannot_be_understood_is_refused(read, text, encoding, cause):
    with pytest.raises(BadInput, match=cause):
        read(text, encoding)
