"""Open what `record.py` saved at each release."""

import json
import lzma
from pathlib import Path

import numpy as np
import psycopg
import pytest

from tests import files

RELEASES = sorted(Path(__file__).parent.glob("*.*.*/"))


def restore(release, kind, folder, request):
    """Put a release's store in `folder` or in a new database. Return the options that serve it."""
    if kind == "sqlite":
        data = lzma.decompress((release / "sarstream.db.xz").read_bytes())
        (folder / "sarstream.db").write_bytes(data)
        return ()
    url = request.getfixturevalue("postgres").new_database()
    with psycopg.connect(url) as connection:
        connection.execute(lzma.decompress((release / "postgres.sql.xz").read_bytes()))
    return "--database-url", url


def recorded(release, name):
    return json.loads((release / f"{name}.json").read_text())


def queries(release, preset="sar"):
    """Return the chips whose answers were recorded, as PNG files."""
    return [files.png(chip) for chip in np.load(release / "queries.npz")[preset.partition("-")[0]]]


def assert_same_answers(answers, expected):
    """Allow for rounding, which differs between processors, and for fields that were added."""
    for answer, old in zip(answers, expected, strict=True):
        for field, value in old.items():
            assert answer[field] == pytest.approx(value, abs=1e-3), field
