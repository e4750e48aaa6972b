"""`backup` and `rebuild`, against a running service."""

import pytest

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
