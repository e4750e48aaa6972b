"""`backup`, `export` and `rebuild`, against a running service."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sarstream.cli.export import folder_name
from tests.serving import chips, run, serve

SAMPLES = [*chips(4), (chips(1, seed=2)[0][0], "../=戦車")]
TEST = chips(2, seed=1)


@pytest.fixture(scope="module")
def live(tmp_path_factory):
    folder = tmp_path_factory.mktemp("live")
    with serve(folder) as server:
        server.learn(SAMPLES)
        yield server, folder


@pytest.mark.parametrize("kind", ["folder", "postgres"])
def test_a_backup_of_a_live_service_serves_the_same_answers(live, kind, tmp_path, request):
    server, folder = live
    url = kind == "postgres" and request.getfixturevalue("postgres").new_database()
    assert "Copied 13 samples" in run("backup", url or tmp_path, "--data-dir", folder).stdout
    with serve(tmp_path, *(["--database-url", url] if url else [])) as restored:
        assert restored.samples() == server.samples()
        assert restored.classify(TEST) == server.classify(TEST)


def test_a_backup_of_no_store_is_refused(tmp_path):
    refused = run("backup", tmp_path / "to", "--data-dir", tmp_path / "typo")
    assert (refused.returncode, "holds no store" in refused.stderr) == (1, True)
    assert not any(tmp_path.iterdir())


def test_an_export_holds_the_original_bytes_and_can_be_sent_again(live, tmp_path):
    server, folder = live
    run("export", tmp_path / "out", "--data-dir", folder).check_returncode()
    written = {(path.read_bytes(), path.parent.name) for path in tmp_path.glob("out/*/*")}
    assert written == {(data, folder_name(label)) for data, label in SAMPLES}
    manifest = tmp_path / "out/manifest.csv"
    sent = run("send", tmp_path / "out", "--manifest", manifest, "--url", server.url)
    assert sent.returncode == 0, sent.stderr
    assert server.model()["samples"] == len(SAMPLES)


@given(st.text(min_size=1, max_size=200) | st.sampled_from([".", "..", "nul", "a/b", "%2F"]))
def test_any_label_makes_one_ordinary_folder_name(label):
    name = folder_name(label)
    assert not (set(name) & set("/\\:") or name.startswith(".") or name == "nul")
    assert 0 < len(name.encode()) <= 255


def test_rebuild_learns_again_under_another_preset(live, tmp_path):
    server, _ = live
    (tmp_path / "wrong.toml").write_text("no_such_setting = 1")
    refused = run("rebuild", "--url", server.url, "--settings", tmp_path / "wrong.toml")
    assert (refused.returncode, "no_such_setting" in refused.stderr) == (1, True)
    before = server.classify(TEST)
    run("rebuild", "--url", server.url, "--preset", "optical").check_returncode()
    model = server.model()
    assert (model["preset"], model["pending"], model["version"]) == ("optical", 0, model["latest"])
    assert server.classify(TEST, version=before["model_version"]) == before
    [prediction] = server.classify(SAMPLES[:1], explain=True)["predictions"]
    assert prediction["explanation"]["nearest"][0]["id"] == 1
    assert server.http.get("/samples/suspects").json()["total"] == len(SAMPLES)
