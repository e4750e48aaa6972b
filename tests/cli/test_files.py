"""`send`, `classify` and the client, against a real service that has keys."""

import csv
import io
import json
import os
import subprocess
import sys
from datetime import UTC, datetime

import numpy as np
import pytest

from sarstream.cli import main
from sarstream.client import Client
from sarstream.errors import Conflict, NotFound, Unauthorized
from sarstream.evaluation.simulator import simulate
from tests import files
from tests.serving import chips, serve

KEYS = {
    "SARSTREAM_WRITE_KEY": "write-key-of-a-test",
    "SARSTREAM_INGEST_KEY": "ingest-key-of-a-test",
}
FORMULA = "=[bold]戦車"


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    with serve(tmp_path_factory.mktemp("store"), env=KEYS) as server:
        yield server.url


@pytest.fixture(scope="module")
def client(url):
    with Client(url, KEYS["SARSTREAM_WRITE_KEY"]) as client:
        data, labels = zip(*chips(10), strict=True)
        client.add(data, [FORMULA if label == "tank" else label for label in labels], wait=True)
        yield client


@pytest.fixture
def run(client, url, monkeypatch, capsys):
    """Run a command in this process, and afterwards delete the samples that it added."""

    def run(*args, key="SARSTREAM_WRITE_KEY"):
        monkeypatch.setenv("SARSTREAM_KEY", KEYS.get(key, ""))
        monkeypatch.setenv("SARSTREAM_URL", url)
        monkeypatch.setattr(sys, "argv", ["sarstream", *map(str, args)])
        with pytest.raises(SystemExit) as exit:
            main()
        return subprocess.CompletedProcess(args, exit.value.code, *capsys.readouterr())

    start = datetime.now(UTC)
    yield run
    for sample in client.sample_files():
        if sample["role"] != "train":
            client.delete(sample["id"])
    client.delete_matching(since=start, wait=True)


@pytest.fixture
def folder(tmp_path):
    new = chips(3, classes=2, seed=1)
    return files.tree(tmp_path, {f"my {c}/{i}.npy": data for i, (data, c) in enumerate(new)})


def test_send_waits_for_the_model_with_only_the_ingest_key(run, client, folder):
    done = run("send", folder, "--source", "mine", key="SARSTREAM_INGEST_KEY")
    status = client.model()
    assert (done.returncode, done.stderr) == (0, "")
    assert f"version {status['version']} is serving" in done.stdout
    assert (status["pending"], status["classes"]["my tank"]) == (0, 3)
    assert len(list(client.samples(source="mine"))) == 6


def test_send_goes_on_past_bad_files_and_conflicts_and_can_be_run_again(run, client, folder):
    taken = chips(10)
    bad = {"cut.npy": taken[0][0][:500], "taken.npy": taken[1][0], "taken too.npy": taken[2][0]}
    bad["scene\x1b[2J.png"] = files.png(np.zeros((2000, 2000), np.uint8))
    files.tree(folder / "my tank", bad | {"notes.txt": b"stray"})
    for summary in ("6 new, 0 duplicates", "0 new, 6 duplicates"):
        done = run("send", folder)
        assert done.returncode == 1
        assert summary in done.stdout
        assert done.stderr.count("Failed") == 4
        assert done.stderr.count("The same bytes") == 2
        assert "notes.txt" in done.stderr
        assert "scene\\x1b[2J.png: The image is 2000×2000" in done.stderr
    assert client.model()["samples"] == 36


def test_send_takes_stacks_scales_and_odd_names_from_a_manifest(run, client, tmp_path):
    images = np.stack(simulate(2, classes=2, seed=2)[0])
    odd = os.fsdecode(b'ship/\xff"\n.npy')
    contents = {"x/s.npy": files.npy(images[:2]), "x/d.npy": files.npy(20 * np.log10(images[2]))}
    table = b"file;label;scale\ns.npy;stack;\nd.npy;quiet;db\n"
    files.tree(tmp_path, contents | {"m.csv": table, odd: files.npy(images[3])})
    done = run("send", tmp_path, "--manifest", tmp_path / "m.csv", "--no-wait", "--scale=amplitude")
    assert done.returncode == 0, done.stderr
    stored = [(sample["label"], sample["scale"]) for sample in client.samples()][30:]
    assert sorted(stored) == [
        ("quiet", "db"),
        *((label, "amplitude") for label in ("ship", "stack", "stack")),
    ]


def test_send_shows_the_classes_first_and_mixes_them(run, client, folder):
    stack = folder / "my tank" / "stack.npy"
    stack.write_bytes(files.npy(np.stack(simulate(3, classes=1, seed=5)[0])))
    done = run("send", folder, "--meta", "pass=a=1", "--no-wait")
    assert done.stdout.startswith("       6  my tank\n       3  my truck\n")
    stored = list(client.samples())[30:]
    assert [sample["label"] for sample in stored] == ["my tank", "my truck", "my tank"] * 3
    assert [sample["meta"] for sample in stored] == [{"pass": "a=1"}] * 9


def test_the_ingest_key_leaves_a_small_stack_for_the_service_to_split(run, tmp_path):
    files.tree(tmp_path, {"a.npy": files.npy(np.stack(simulate(3, classes=1, seed=5)[0]))})
    done = run("send", tmp_path, "--label", "truck", key="SARSTREAM_INGEST_KEY")
    assert (done.returncode, "3 new" in done.stdout) == (0, True)


def test_a_lone_folder_needs_a_label_unless_the_service_has_that_class(run, client, folder):
    refused = run("send", folder / "my truck")
    assert (refused.returncode, "--label" in refused.stderr) == (1, True)
    assert client.model()["samples"] == 30
    assert run("send", (folder / "my truck").rename(folder / "Truck")).returncode == 0
    assert client.model()["classes"]["truck"] == 13


def test_check_and_pool_set_the_role(run, client, folder):
    assert run("send", folder / "my tank", "--pool").returncode == 0
    assert run("send", folder / "my truck", "--check", "--label", "truck").returncode == 0
    stored = [(sample["role"], sample["label"]) for sample in client.sample_files()][30:]
    assert stored == [("pool", None)] * 3 + [("check", "truck")] * 3


def test_send_says_when_its_version_is_held_back(run, tmp_path):
    good = [(data, FORMULA if label == "tank" else label) for data, label in chips(60, seed=7)]
    wrong = [(data, "truck" if label == "tank" else FORMULA) for data, label in chips(60, seed=8)]
    for name, pairs in ("check", good), ("feed", wrong):
        files.tree(tmp_path / name, {f"{y}/{k}.npy": data for k, (data, y) in enumerate(pairs)})
    assert run("send", tmp_path / "check", "--check").returncode == 0
    done = run("send", tmp_path / "feed")
    assert (done.returncode, "is serving" in done.stdout) == (1, False)
    assert "is held back" in done.stderr


def test_boxes_are_cut_sent_and_named_in_the_answers(run, client, tmp_path):
    scene = np.hstack(simulate(2, classes=1, seed=6)[0])
    table = b"file,label,xmin,ymin,xmax,ymax,id\na.npy,x,28,28,68,68,1\na.npy,x,124,28,164,68,2"
    files.tree(tmp_path, {"a.npy": files.npy(scene), "boxes.csv": table})
    assert run("send", "--boxes", tmp_path / "boxes.csv").returncode == 0
    *_, last = client.sample_files()
    assert last["meta"] == {"id": "2", "image": str(tmp_path / "a.npy"), "box": "124,28,164,68"}
    assert last["data"] == files.npy(scene[:, 96:])
    classify = "classify", tmp_path, "--boxes", tmp_path / "boxes.csv", "--format"
    version = client.model()["version"]
    row = json.loads(run(*classify, "json").stdout)[1]
    assert (row["file"], row["box"]) == (str(tmp_path / "a.npy"), [124, 28, 164, 68])
    assert row["model_version"] == version
    assert run(*classify, "csv").stdout.endswith(f",{version},124,28,164,68\n")
    *_, line = run(*classify, "table").stdout.splitlines()
    assert (line.split()[3], line.endswith("a.npy[124,28,164,68]")) == (str(version), True)


def test_band_takes_one_band_of_each_file(run, client, tmp_path):
    pair = np.dstack(simulate(2, classes=1, seed=6)[0])
    files.tree(tmp_path, {"both.npy": files.npy(pair), "one.npy": files.npy(pair[..., 1])})
    [chosen], [alone] = (
        json.loads(run("classify", tmp_path / name, "--format=json", *band).stdout)
        for name, *band in [("both.npy", "--band=2"), ("one.npy",)]
    )
    assert chosen["scores"] == alone["scores"]
    assert run("send", tmp_path, "--label=truck", "--dry-run").returncode == 0
    assert run("send", tmp_path / "both.npy", "--label=truck", "--band=2").returncode == 0
    assert list(client.samples())[-1]["band"] == "2"


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("send --pool --label a", "--label has no use"),
        ("send --pool --check", "--check has no use"),
        ("send --boxes a.csv --split train", "--split has no use"),
        ("send --label a --label-from {label}/*", "Give one of them"),
        ("send --label-from */*", "must hold {label}"),
        ("send --meta a", "KEY=VALUE"),
        ("send --meta " + "k" * 65 + "=1", "at most 64"),
        ("classify --top 2", "--top has no use"),
        ("classify --model m.npz --url here", "--url has no use"),
    ],
)
def test_an_option_that_cannot_be_honoured_is_refused(run, folder, command, cause):
    done = run(*command.split(), folder)
    assert (done.returncode, done.stdout, cause in done.stderr) == (1, "", True)


def test_a_dry_run_lists_labels_and_finds_bad_files_but_sends_nothing(run, client, folder):
    (folder / "my tank" / "cut.npy").write_bytes(chips(1)[0][0][:500])
    done = run("send", folder, "--dry-run")
    assert done.stdout.count(".npy -> my tank") == 3
    assert done.returncode == 1
    assert client.model()["samples"] == 30


def test_an_error_is_one_plain_line(run, folder):
    done = run("send", folder, key=None)
    assert done.returncode == 1
    assert done.stderr.count("\n") == 1
    assert "SARSTREAM_KEY" in done.stderr


def test_every_lossless_format_gets_the_same_scores(run, tmp_path):
    chip = files.eight_bit(files.amplitude(64, 72, seed=3))
    files.tree(tmp_path, {way: save(chip) for way, save in files.LOSSLESS.items()})
    done = run("classify", tmp_path, "--format", "json", "--scale", "amplitude")
    first, *others = rows = json.loads(done.stdout)
    assert len(rows) == len(files.LOSSLESS)
    for row in others:
        assert row["scores"] == pytest.approx(first["scores"], abs=1e-3), row["file"]
        assert row["novelty"] == pytest.approx(first["novelty"], abs=1e-3), row["file"]


def test_a_downloaded_model_answers_as_the_service_does(run, client, folder, tmp_path_factory):
    model = tmp_path_factory.mktemp("model") / "model.npz"
    model.write_bytes(client.download())
    (folder / "cut.npy").write_bytes(chips(1)[0][0][:500])
    live = run("classify", folder, "--format", "json")
    alone = run("classify", folder, "--format", "json", "--model", model, key=None)
    assert len(json.loads(live.stdout)) == 6
    assert (alone.returncode, alone.stderr) == (1, live.stderr)
    assert json.loads(alone.stdout) == [
        r | {"model_version": None} for r in json.loads(live.stdout)
    ]


def test_labels_and_names_stay_text_in_csv_and_in_the_table(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tank = next(data for data, label in chips(10) if label == "tank")
    files.tree(tmp_path, {"@a,b.npy": tank, "blank.npy": files.npy(np.zeros((64, 64)))})
    known, blank = csv.DictReader(io.StringIO(run("classify", ".", "--format", "csv").stdout))
    assert (known["file"], known["label"]) == ("'@a,b.npy", f"'{FORMULA}")
    assert (known["unknown"], blank["unknown"]) == ("false", "true")
    assert known["few_chips"] == "true"
    _, known, blank = run("classify", ".").stdout.splitlines()
    assert known.startswith(FORMULA)
    assert blank.endswith("few chips  unknown  blank.npy")


@pytest.mark.usefixtures("run")
def test_the_client_reaches_every_route(client, url):
    image = files.amplitude(64, 64, seed=4)
    before = client.model()["version"]
    (receipt,) = client.add([image], "new", source="feed", wait=True)["samples"]
    with pytest.raises(Conflict) as refusal:
        client.add([image], "other")
    assert refusal.value.extra["conflicts"] == [
        {"position": 0, "id": receipt["id"], "label": "new"}
    ]
    assert client.sample_file(receipt["id"]) == files.npy(image)
    assert client.sample_image(receipt["id"]).startswith(b"\x89PNG")
    (answer,) = client.classify([image], top=1, explain=True)["predictions"]
    assert list(answer["scores"]) == ["new"]
    assert answer["explanation"]
    assert client.classify([image], version=before)["model_version"] == before
    assert client.pin(before)["version"] == before
    assert not client.unpin()["pinned"]
    assert client.relabel(receipt["id"], "newer")["label"] == "newer"
    assert client.relabel_matching("newest", source="feed", wait=True) == 1
    assert client.sample(receipt["id"])["label"] == "newest"
    assert len(list(client.suspects())) <= 31
    assert client.rebuild(wait=True)["latest"] == next(client.versions())["version"] > before
    client.delete(receipt["id"])
    with pytest.raises(NotFound):
        client.sample(receipt["id"])
    with pytest.raises(Unauthorized):
        Client(url, "wrong").model()


def test_starting_imports_no_heavy_package():
    code = "import sys, sarstream.cli, sarstream.client, sarstream.datasets.batches"
    done = subprocess.run(
        [sys.executable, "-c", f"{code}; print(*sys.modules)"], capture_output=True, text=True
    )
    assert "httpx" in done.stdout
    heavy = {"numba", "scipy", "sklearn", "matplotlib", "fastapi", "sqlalchemy", "tifffile"}
    assert not heavy & set(done.stdout.split())
