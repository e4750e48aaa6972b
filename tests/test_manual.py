"""The examples of today's manual, and of every released one, still run."""

import json
import shutil

import pytest

from tests.examples import Reader, code_blocks
from tests.needs import ROOT, need
from tests.serving import serve
from tests.upgrades.recordings import RELEASES

MANUALS = {"today": code_blocks(ROOT)} | {
    release.name: json.loads((release / "examples.json").read_text()) for release in RELEASES
}


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    need(shutil.which("curl"), "curl is not installed")
    store = tmp_path_factory.mktemp("store")
    with serve(store) as server:
        yield server, store


@pytest.mark.parametrize(
    ("manual", "page"), [(name, page) for name, pages in MANUALS.items() for page in pages]
)
def test_a_pages_examples_run(service, tmp_path, manual, page):
    reader = Reader(tmp_path, *service)
    printed = reader.follow(MANUALS[manual][page])
    if page == "client.md":  # It prints the service's label, and then a downloaded model's answer.
        [answer] = reader.server.classify([((tmp_path / "new.png").read_bytes(), "")])[
            "predictions"
        ]
        assert printed.splitlines()[:2] == [answer["label"], str([answer])]
