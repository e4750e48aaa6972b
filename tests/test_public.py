"""The names at the top of the package, and the docstrings of everything public."""

import doctest
import inspect
import subprocess
import sys
from importlib.metadata import version

import pytest

import sarstream
from sarstream import features, learning
from sarstream.formats import Chip
from sarstream.runtime.presets import Preset
from tests.serving import serve

EXPORTED = [
    getattr(module, name) for module in (sarstream, features, learning) for name in module.__all__
]
PUBLIC = [*filter(callable, EXPORTED), Chip, Preset]


def modules_after(code):
    command = [sys.executable, "-c", f"import sys; {code}; print(*sys.modules)"]
    return set(subprocess.check_output(command, text=True).split())


def test_names_are_imported_only_when_they_are_used():
    assert not {"numpy", "httpx"} & modules_after("from sarstream import SarstreamError")
    assert not {"numba", "sklearn"} & modules_after(
        "from sarstream import Client, read_chip, simulate"
    )


def test_the_version_is_the_installed_one_and_other_names_do_not_exist():
    assert sarstream.__version__ == version("sarstream")
    assert set(sarstream.__all__) <= set(dir(sarstream))
    assert not hasattr(sarstream, "Learner")


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    with serve(tmp_path_factory.mktemp("store")) as server:
        yield server.url


@pytest.mark.parametrize("public", PUBLIC, ids=lambda public: public.__name__)
def test_a_docstring_has_an_example_that_runs(public, url, monkeypatch):
    monkeypatch.setenv("SARSTREAM_URL", url)
    example = doctest.DocTestParser().get_doctest(public.__doc__, {}, public.__name__, None, 0)
    result = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(example)
    assert result.attempted and not result.failed


@pytest.mark.parametrize("public", PUBLIC, ids=lambda public: public.__name__)
def test_a_docstring_explains_each_parameter(public):
    if "Parameters\n" in public.__doc__:
        assert not [
            name for name in inspect.signature(public).parameters if name not in public.__doc__
        ]
    else:  # Users do not construct it.
        assert "Attributes\n" in public.__doc__
