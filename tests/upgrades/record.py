"""Record what a release stores, so that the tests of later releases can open it.

Run `python -m tests.upgrades.record` on the commit that is released, and commit the new folder.
It talks to the service over HTTP, and all of its chips are simulated. Never edit a recording.
"""

import json
import lzma
import re
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from importlib.metadata import version
from pathlib import Path

import numpy as np

from sarstream.evaluation.simulator import simulate
from tests import files
from tests.examples import code_blocks
from tests.needs import ROOT
from tests.postgres import cluster
from tests.serving import serve
from tests.textures import textures

FOLDER = Path(__file__).parent / version("sarstream")
SMALL = "[engine]\nrank = 4\n\n[training]\nrows_per_class = 8\n"


def radar_chips(per_class, seed):
    images, labels = simulate(per_class, classes=3, seed=seed, size=48, length=20)
    return [files.eight_bit(image) for image in images], labels


def optical_chips(per_class, seed):
    images, labels = textures(per_class, seed=seed)
    return [files.eight_bit(image) for image in images], labels


def as_png(images, labels):
    return [(files.png(image), label) for image, label in zip(images, labels, strict=True)]


def record_model(preset, make_chips, queries):
    with tempfile.TemporaryDirectory() as scratch, serve(scratch, "--preset", preset) as server:
        number = server.learn(as_png(*make_chips(2, seed=0)))["model_version"]
        model = server.http.get(f"/versions/{number}/file").content
        (FOLDER / f"{preset}.npz").write_bytes(model)
        return server.classify(queries)["predictions"]


def fill_store(server, queries):
    """Add in each role, relabel, delete and pin. Return what the service then says."""

    def change(method, path, **body):
        server.http.request(method, path, **body).raise_for_status()

    images, labels = radar_chips(5, seed=0)
    amplitudes = [image.astype(np.float32) + 1 for image in images]
    first = server.learn(as_png(images[:9], labels[:9]), source="first pass")
    decibels = [(files.npy(20 * np.log10(amplitudes[i])), labels[i]) for i in (9, 10)]
    server.learn(decibels, scale="db")
    server.learn([(files.tiff(amplitudes[11] ** 2), labels[11])], scale="intensity", source="ночь")
    server.learn([(files.phoenix(amplitudes[12]), labels[12])])  # It states a spacing.
    pixels = {"pixels": images[13].tolist(), "label": labels[13], "name": "as JSON"}
    pixels |= {"scale": "amplitude", "meta": {"sensor": "S1A"}}
    change("POST", "/samples?wait=true", json={"chips": [pixels]})
    server.learn(as_png(images[14:], ["mistake"]), source="bad feed")
    others = as_png(*radar_chips(1, seed=2))
    server.learn(others[:2], role="check")
    change("POST", "/pool?wait=true", content=others[2][0])

    ids = [sample["id"] for sample in first["samples"]]
    other = next(label for label in labels if label != labels[0])
    change("PATCH", f"/samples/{ids[0]}?wait=true", json={"label": other})
    change("DELETE", f"/samples/{ids[1]}?wait=true")
    change("DELETE", "/samples?source=bad feed&wait=true")
    change("PUT", "/model/pin", json={"version": server.model()["latest"]})
    change("PATCH", "/samples?label=truck&wait=true", json={"label": "Lkw 7½ t"})

    versions = server.http.get("/versions").json()["versions"]
    return {
        "model": server.model(),
        "samples": server.samples(),
        "every_role": server.samples(role="any"),
        "history": server.history(limit=1000),
        "trash": server.http.get("/trash").json(),
        "versions": versions,
        "confusion": server.http.get("/model/confusion").json(),
        "answers": {
            row["version"]: server.classify(queries, version=row["version"])["predictions"]
            for row in versions
            if row["kept"]
        },
    }


def record_stores(queries):
    expected = {}
    with tempfile.TemporaryDirectory() as scratch, cluster() as postgres:
        settings, url = Path(scratch, "small.toml"), postgres.new_database()
        settings.write_text(SMALL)
        for kind, options in {"sqlite": (), "postgres": ("--database-url", url)}.items():
            with serve(scratch, "--settings", settings, *options) as server:
                expected[kind] = fill_store(server, queries)
        file = Path(scratch, "sarstream.db")
        with closing(sqlite3.connect(file)) as connection:
            connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        (FOLDER / "sarstream.db.xz").write_bytes(lzma.compress(file.read_bytes()))
        dump = subprocess.check_output(["pg_dump", "--inserts", "--no-owner", url])
        sql = re.sub(rb"(?m)^\\.*$", b"", dump)  # Only psql knows the backslash commands.
        (FOLDER / "postgres.sql.xz").write_bytes(lzma.compress(sql))
    return expected


def write_json(name, value):
    (FOLDER / name).write_text(json.dumps(value, indent=1, ensure_ascii=False) + "\n")


def main():
    FOLDER.mkdir()
    makers = {"sar": radar_chips, "optical": optical_chips}
    images = {kind: make(1, seed=1)[0] for kind, make in makers.items()}
    np.savez_compressed(FOLDER / "queries.npz", **images)
    queries = {kind: as_png(chips, [None] * len(chips)) for kind, chips in images.items()}
    answers = {
        preset: record_model(preset, make, queries[kind])
        for kind, make in makers.items()
        for preset in (kind, f"{kind}-paper")
    }
    write_json("models.json", answers)
    write_json("stores.json", record_stores(queries["sar"]))
    write_json("examples.json", code_blocks(ROOT))


if __name__ == "__main__":
    main()
