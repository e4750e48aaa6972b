"""The plain services that sarstream is measured against: async FastAPI routes on uvloop.

- /rank40: Pillow, a 64×64 crop, rank-40 NMF, a cached pseudo-inverse and `SVC.predict`.
- /ours: sarstream's features and projection, served in that way: Pillow and `SVC.predict`.
- /commit: one synchronous SQLite commit a request.
"""

import io
import sqlite3
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import numpy as np
import uvicorn
from fastapi import FastAPI, Request
from multipart import MultipartParser, parse_options_header
from PIL import Image
from sklearn.decomposition import NMF
from sklearn.svm import SVC
from threadpoolctl import threadpool_limits

from benchmarks.load import mstar
from sarstream.runtime.model import Model
from tests.serving import free_port, until


def read(data):
    return np.asarray(Image.open(io.BytesIO(data)).convert("L"))


def crops(images):
    def crop(image):
        top, left = (image.shape[0] - 64) // 2, (image.shape[1] - 64) // 2
        return image[top : top + 64, left : left + 64].ravel()

    return np.array([crop(image) for image in images], np.float32) / 255


def fit_rank40(vectors, labels):
    projection = np.linalg.pinv(NMF(40, random_state=0).fit(vectors).components_)
    return projection, SVC(C=10).fit(vectors @ projection, labels)


def as_svc(model):
    """Return libsvm's SVC, fitted on the model's own support vectors."""
    settings, references = model.preset.engine, model.references
    points = references.points[: model.support]
    labels = np.array(model.classes)[references.y[: model.support]]
    return SVC(C=settings["C"], gamma=model.scorer.gamma).fit(points, labels)


async def images(request):
    body = await request.body()
    kind, options = parse_options_header(request.headers.get("content-type", ""))
    if kind == "multipart/form-data":
        parts = MultipartParser(io.BytesIO(body), options["boundary"], part_limit=1000)
        return [read(part.raw) for part in parts]
    return np.load(io.BytesIO(body)) if body.startswith(b"\x93NUMPY") else [read(body)]


def application(folder):
    files, labels = zip(*mstar("train"), strict=True)
    projection, rank40 = fit_rank40(crops(map(read, files)), labels)
    model = Model.load(folder / "model.npz")
    svc = as_svc(model)
    database = sqlite3.connect(folder / "peer.db")
    database.executescript(
        """PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;
        CREATE TABLE samples (id INTEGER PRIMARY KEY, label TEXT, data BLOB)"""
    )
    app = FastAPI()

    @app.post("/rank40")
    async def classify(request: Request):
        return {"labels": rank40.predict(crops(await images(request)) @ projection).tolist()}

    @app.post("/ours")
    async def classify_with_our_model(request: Request):
        return {
            "labels": svc.predict(model.embedding(model.describe(await images(request)))).tolist()
        }

    @app.post("/commit")
    async def commit(request: Request, label: str):
        row = label, await request.body()
        with database:
            return {
                "id": database.execute("INSERT INTO samples VALUES (NULL, ?, ?)", row).lastrowid
            }

    return app


@contextmanager
def running(folder, model):
    """Start the peers' process, and yield it with its URL."""
    (folder / "model.npz").write_bytes(model)
    port = free_port()
    url = f"http://127.0.0.1:{port}"

    def answers():
        assert process.poll() is None
        with suppress(httpx.TransportError):
            return httpx.get(url, trust_env=False)

    with subprocess.Popen(
        [sys.executable, "-Wignore", "-m", __name__, folder, str(port)]
    ) as process:
        try:
            until(answers)
            yield process, url
        finally:
            process.terminate()


if __name__ == "__main__":
    peers = application(Path(sys.argv[1]))
    threadpool_limits(1)
    uvicorn.run(peers, port=int(sys.argv[2]), access_log=False, log_level="critical")
