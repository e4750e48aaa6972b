import json

from tests.serving import chips, free_port, run, serve


def test_a_mistake_is_found_pinned_over_and_undone_from_the_command_line(tmp_path):
    with serve(tmp_path) as server:

        def command(*args):
            done = run(*args, "--url", server.url)
            assert done.returncode == 0, done.stderr
            return done.stdout

        good = server.learn(chips(5))["model_version"]
        server.learn([(data, "junk\u202e") for data, _ in chips(2, seed=1)], source="bad\x1b[2J")
        assert f"Version {good} is pinned" in command("pin", good)
        listing = command("history")
        assert [line.split()[3] for line in listing.splitlines()[1:]] == ["pin", "add", "add"]
        assert not set("\x1b\u202e") & set(listing + command("status"))
        [operation] = json.loads(command("history", "--kind", "add", "--limit", 1, "--json"))
        assert "Changed 6 samples back, and left 0 alone" in command("undo", operation["id"])
        assert f"Version {good + 2} is serving" in command("unpin")
        assert json.loads(command("status", "--json")) == server.model()
        assert "no operation 99" in run("undo", 99, "--url", server.url).stderr


def test_the_answer_log_has_a_line_for_each_chip(tmp_path):
    log, pairs = tmp_path / "answers.jsonl", chips(2)
    refused = run("serve", "--data-dir", tmp_path, "--port", free_port(), "--answer-log", tmp_path)
    assert "Cannot write" in refused.stderr
    with serve(tmp_path / "store", "--answer-log", log) as server:
        server.learn(pairs)
        answer = server.classify(pairs, explain=True)
        hashes = [sample["sha256"] for sample in server.samples()]
    lines = list(map(json.loads, log.read_text().splitlines()))
    assert [(line["name"], line["sha256"]) for line in lines] == [
        (f"{n}.npy", h) for n, h in enumerate(hashes)
    ]
    for line, prediction in zip(lines, answer["predictions"], strict=True):
        del prediction["explanation"]
        assert line == {**line, **prediction, "version": answer["model_version"]}
        assert "explanation" not in line
