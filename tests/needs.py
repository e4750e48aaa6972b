"""What some tests need beyond Python. Its absence skips them, or fails them when CI=true."""

import os
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
DATA = Path(os.environ.get("SARSTREAM_TEST_DATA", ROOT.parent / "shared" / "data"))


def need(found, reason):
    if not found:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)
    return found
