"""The plain services that sarstream is measured against: async FastAPI routes on uvloop.

- /rank40: Pillow, a 64×64 crop, rank-40 NMF, a cached pseudo-inverse and `SVC.predict`.
- /ours: sarstream's features and projection, served in that way: Pillow and `SVC.predict`.
- /commit: one synchronous SQLite commit a request.
- /resnet: a frozen ResNet-18 on the log amplitude at 112 pixels, in ONNX Runtime.
"""

import io
import os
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

from benchmarks import resnet
from benchmarks.load import SERVER_CORE, mstar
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


def plain_application(folder):
    folder = Path(folder)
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


def resnet_application():
    network, app = resnet.session(classes=8), FastAPI()

    def prepared(chip):
        image = Image.fromarray(np.log1p(np.abs(chip)))
        return np.asarray(image.resize((resnet.SIDE, resnet.SIDE), Image.BILINEAR))

    @app.post("/resnet")
    async def classify(request: Request):
        chips = (await images(request)).reshape(-1, 64, 64)
        batch = np.stack([prepared(chip) for chip in chips])[:, None].repeat(3, axis=1)
        return {"labels": network.run(None, {"images": batch})[0].argmax(axis=1).tolist()}

    return app


APPLICATIONS = {"plain": plain_application, "resnet": resnet_application}


@contextmanager
def running(name, *args):
    """Start one of the applications on the servers' core, and yield its URL."""
    port = free_port()
    url = f"http://127.0.0.1:{port}"

    def answers():
        assert process.poll() is None
        with suppress(httpx.TransportError):
            return httpx.get(url, trust_env=False)

    command = [sys.executable, "-Wignore", "-m", __name__, str(port), name, *args]
    with subprocess.Popen(command) as process:
        try:
            until(answers)
            yield url
        finally:
            process.terminate()


if __name__ == "__main__":
    os.sched_setaffinity(0, {SERVER_CORE})
    port, name, *args = sys.argv[1:]
    peers = APPLICATIONS[name](*args)
    threadpool_limits(1)
    uvicorn.run(peers, port=int(port), access_log=False, log_level="critical")
