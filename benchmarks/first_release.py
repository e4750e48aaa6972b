"""Release 0.1.0, taken from git's history, so that it can be measured in the same run."""

import subprocess
import sys
import tarfile
from functools import cache
from io import BytesIO
from pathlib import Path

COMMIT = "4cef0de"


@cache
def releases():
    """Map a name for today's code, and one for 0.1.0, to the environment that runs it."""
    folder = Path(sys.prefix, "sarstream-0.1.0")  # It stays, and so does numba's cache in it.
    if not folder.exists():
        archive = subprocess.check_output(["git", "archive", f"{COMMIT}:service"])
        with tarfile.open(fileobj=BytesIO(archive)) as files:
            files.extractall(folder, filter="data")
    return {"today": {}, "0.1.0": {"PYTHONPATH": str(folder)}}
