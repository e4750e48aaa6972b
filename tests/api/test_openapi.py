import subprocess
import sys
from pathlib import Path

from tests.serving import chips, serve


def test_schemathesis_finds_no_server_error_and_no_untrue_answer(tmp_path):
    checks = "not_a_server_error,status_code_conformance,content_type_conformance"
    with serve(tmp_path / "store") as server:
        server.learn(chips(5))
        command = [
            Path(sys.executable).with_name("schemathesis"),
            "run",
            f"{server.url}/openapi.json",
        ]
        command += ["--seed=1", "--max-examples=20", "--phases=examples,coverage,fuzzing"]
        command += [f"--checks={checks},response_schema_conformance", "--generation-database=none"]
        found = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert found.returncode == 0, found.stdout[-6000:]
        assert not server.events("request failed") + server.events("learner failed")
