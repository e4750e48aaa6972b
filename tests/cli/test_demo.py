import re
import socket
import subprocess
from itertools import takewhile

import httpx
import psutil

from sarstream.cli.demo import _choose_port
from tests import files
from tests.serving import SARSTREAM, chips, environment, free_port, run


def test_the_demo_learns_keeps_serving_and_cleans_up(tmp_path):
    port = free_port()
    mine = {"TMPDIR": str(tmp_path), "SARSTREAM_DATABASE_URL": f"sqlite:///{tmp_path}/mine"}
    command = [*SARSTREAM, "demo", "--port", str(port)]
    with subprocess.Popen(
        command, env=environment(mine), stdout=subprocess.PIPE, text=True
    ) as demo:
        try:
            said = "".join(takewhile(lambda line: "Still serving" not in line, demo.stdout))
            model = httpx.get(f"http://127.0.0.1:{port}/model", trust_env=False).json()
            started = psutil.Process(demo.pid).children(recursive=True)
        finally:
            demo.terminate()
    accuracies = [float(figure) for figure in re.findall(r"([\d.]+)%", said)]
    assert "simulated" in said
    assert f"http://127.0.0.1:{port}/" in said
    assert accuracies[0] < 90 < accuracies[-1]
    assert model["pending"] == 0
    assert demo.returncode == 0
    assert not [p for p in psutil.wait_procs(started, 30)[1] if p.status() != psutil.STATUS_ZOMBIE]
    assert not list(tmp_path.iterdir())


def test_the_demo_streams_a_folder_and_reports_its_bad_files(tmp_path):
    contents = {f"{label}/{i}.npy": data for i, (data, label) in enumerate(chips(5, classes=2))}
    files.tree(tmp_path, contents | {"tank/cut.npy": chips(1)[0][0][:500]})
    done = run("demo", tmp_path, "--exit", "--port", free_port())
    assert "simulated" not in done.stdout
    assert "%" in done.stdout
    assert "cut.npy: The file is truncated" in done.stderr
    assert done.returncode == 1


def test_a_port_that_is_taken_is_refused():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = run("demo", "--port", taken.getsockname()[1])
    assert done.returncode == 1
    assert "in use" in done.stderr


def test_a_free_port_stands_in_for_the_usual_one(monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        usual = taken.getsockname()[1]
        monkeypatch.setattr("sarstream.cli.demo.USUAL_PORT", usual)
        assert _choose_port(None) not in (0, usual)
    assert _choose_port(None) == usual
