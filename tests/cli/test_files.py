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
        monkeypatch.setattr(sys, "argv", ["sarstream", *map(str, args), "--url", url])
        with pytest.raises(SystemExit) as exit:
            main()
        return subprocess.CompletedProcess(args, exit.value.code, *capsys.readouterr())

    start = datetime.now(UTC)
    yield run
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
    done = run("send", tmp_path, "--manifest", tmp_path / "m.csv", "--no-wait")
    assert done.returncode == 0, done.stderr
    stored = [(sample["label"], sample["scale"]) for sample in client.samples()][30:]
    assert stored == [("ship", None), ("quiet", "db"), ("stack", None), ("stack", None)]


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
    done = run("classify", tmp_path, "--format", "json")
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
    assert (alone.returncode, alone.stdout, alone.stderr) == (1, live.stdout, live.stderr)


def test_labels_and_names_stay_text_in_csv_and_in_the_table(run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    tank = next(data for data, label in chips(10) if label == "tank")
    files.tree(tmp_path, {"@a,b.npy": tank, "blank.npy": files.npy(np.zeros((64, 64)))})
    known, blank = csv.DictReader(io.StringIO(run("classify", ".", "--format", "csv").stdout))
    assert (known["file"], known["label"]) == ("'@a,b.npy", f"'{FORMULA}")
    assert (known["unknown"], blank["unknown"]) == ("false", "true")
    _, known, blank = run("classify", ".").stdout.splitlines()
    assert known.startswith(FORMULA)
    assert blank.endswith("unknown  blank.npy")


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
