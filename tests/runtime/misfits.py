"""Model files that are whole, but that this release cannot use."""

import io
import json

import numpy as np


def _features(**settings):
    return lambda header, arrays: header["preset"]["features"].update(settings)


def _other_features(header, arrays):
    header["preset"]["features"] = {"kind": "crop", "size": 8}


def _other_arrays(header, arrays):
    header["release"] = "0.0.9"
    arrays["embedding/matrix"] = arrays["embedding/matrix"][1:]


# How to change a file, and what the refusal must then say.
MISFITS = {
    "unknown feature setting": (_features(shadows=2), "shadows"),
    "unknown training setting": (lambda h, _: h["preset"]["training"].update(pool=1), "pool"),
    "unknown engine": (lambda h, _: h["preset"]["engine"].update(kind="forest"), "forest"),
    "newer format": (lambda h, _: h.update(format=99, release="99.0"), "99.0.*newer"),
    "features of another length": (_other_features, "fit this model"),
    "arrays of another release": (_other_arrays, "0.0.9.*fit this model"),
}


def altered(data, change):
    arrays = dict(np.load(io.BytesIO(data)))
    header = json.loads(arrays["header"].item())
    change(header, arrays)
    file = io.BytesIO()
    np.savez(file, **arrays | {"header": np.array(json.dumps(header).encode())})
    return file.getvalue()
