"""The deployment files, checked by the programs that read them."""

import os
import shutil
import ssl
import subprocess
import sys
from contextlib import suppress

import httpx
import pytest
import yaml
from kubernetes_validate import ValidationError, validate

from sarstream.settings import ServiceSettings
from tests.needs import ROOT, need
from tests.serving import chips, free_port, serve, until


def program(name):
    return need(
        shutil.which(name) or shutil.which(name, path="/usr/sbin"), f"{name} is not installed"
    )


def output(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_compose_runs_one_container_unless_the_cluster_is_asked_for():
    resolved = output(program("docker-compose"), "--profile", "cluster", "config", cwd=ROOT)
    services = yaml.safe_load(resolved)["services"]
    assert [name for name, service in services.items() if "profiles" not in service] == [
        "sarstream"
    ]
    assert services["replica3"]["environment"]["SARSTREAM_DATABASE_URL"].startswith("postgresql:")


def test_the_kubernetes_manifest_fits_the_schema():
    deployment, service = yaml.safe_load_all((ROOT / "deploy/kubernetes.yml").read_text())
    assert [validate(x, "1.33", strict=True) for x in (deployment, service)] == ["1.33"] * 2
    pod = deployment["spec"]["template"]
    assert service["spec"]["selector"] == pod["metadata"]["labels"]
    pod["spec"]["containers"][0]["readyProbe"] = {}
    with pytest.raises(ValidationError):
        validate(deployment, "1.33", strict=True)


def test_a_kubernetes_service_named_sarstream_does_not_set_the_port(monkeypatch):
    monkeypatch.setenv("SARSTREAM_PORT", "tcp://127.0.0.1:80")
    assert (ServiceSettings.load().port, ServiceSettings.load(port=9).port) == (8000, 9)


def test_the_compiled_code_runs_where_no_cache_can_be_written(tmp_path):
    copy = tmp_path / "sarstream"
    shutil.copytree(ROOT / "service/sarstream", copy, ignore=shutil.ignore_patterns("__pycache__"))
    for package in copy.rglob("__init__.py"):  # A file is in the way even for root.
        package.with_name("__pycache__").touch()
    script = (
        "import sarstream.api.app, sarstream.api.server, numpy\n"
        "from sarstream.runtime.presets import load_preset\n"
        "print(len(load_preset('sar').make_features().transform([numpy.eye(64, dtype='f4')])))"
    )
    assert output(sys.executable, "-c", script, env={"HOME": os.devnull}, cwd=tmp_path) == "1\n"


def test_promtool_accepts_the_configuration_and_its_rules():
    promtool = program("promtool")
    assert "SUCCESS" in output(
        promtool, "check", "config", "--syntax-only", ROOT / "deploy/prometheus.yml"
    )
    assert "SUCCESS" in output(promtool, "check", "rules", ROOT / "deploy/alerts.yml")


def test_a_bad_feed_raises_an_alert_within_two_minutes(tmp_path):
    pairs = chips(25)
    with serve(tmp_path / "store") as server:
        server.learn(pairs[::2])
        server.learn([(data, pairs[0][1]) for data, _ in pairs[1::2]], source="bad")
        share = server.metrics()["sarstream_source_disagreement", "bad"]
    series = {
        'source_disagreement{source="bad"}': share,
        'source_disagreement{source="good"}': 0.05,
        "held_back_version": 7,
    }
    rules = yaml.safe_load((ROOT / "deploy/alerts.yml").read_text())["groups"][0]["rules"]
    notes = {rule["alert"]: rule["annotations"] for rule in rules}
    test = {
        "interval": "1m",  # Prometheus's default. The feed turns bad just after the first scrape.
        "input_series": [
            {"series": f"sarstream_{s}", "values": f"0 {v}x5"} for s, v in series.items()
        ],
        "alert_rule_test": [
            {
                "eval_time": "2m",
                "alertname": name,
                "exp_alerts": [{"exp_labels": labels, "exp_annotations": notes[name]}],
            }
            for name, labels in (("SourceDisagrees", {"source": "bad"}), ("VersionHeldBack", {}))
        ],
    }
    plan = {"rule_files": [str(ROOT / "deploy/alerts.yml")], "tests": [test]}
    (tmp_path / "test.yml").write_text(yaml.safe_dump(plan))
    assert "SUCCESS" in output(program("promtool"), "test", "rules", tmp_path / "test.yml")


@pytest.fixture
def keyed(tmp_path):
    with serve(tmp_path / "store", env={"SARSTREAM_WRITE_KEY": "k"}) as server:
        yield server


def test_nginx_with_tls_passes_over_a_dead_replica(keyed, tmp_path):
    nginx, port, key, certificate = (
        program("nginx"),
        free_port(),
        tmp_path / "key",
        tmp_path / "crt",
    )
    subject = "-subj", "/CN=localhost", "-addext", "subjectAltName=IP:127.0.0.1"
    output(
        program("openssl"), "req", "-x509", "-nodes", "-keyout", key, "-out", certificate, *subject
    )
    site = (ROOT / "deploy/nginx.conf").read_text()
    for replica, at in enumerate((free_port(), free_port(), keyed.port), 1):
        site = site.replace(f"replica{replica}:8000", f"127.0.0.1:{at}")
    tls = f"listen 127.0.0.1:{port} ssl; ssl_certificate {certificate}; ssl_certificate_key {key};"
    scratch = "".join(
        f"{n}_temp_path {n};" for n in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    (tmp_path / "nginx.conf").write_text(
        "daemon off; master_process off; pid pid; events {} "
        f"http {{ access_log off; {scratch} {site.replace('listen 8080;', tls)} }}"
    )
    trust = ssl.create_default_context(cafile=certificate)
    client = httpx.Client(
        base_url=f"https://127.0.0.1:{port}", verify=trust, trust_env=False, timeout=90
    )

    def post():
        with suppress(httpx.ConnectError):
            headers = {"authorization": "Bearer k"}
            return client.post("/samples?label=a", content=chips(1)[0][0], headers=headers)

    with (
        subprocess.Popen([nginx, "-p", tmp_path, "-c", "nginx.conf", "-e", "log"]) as proxy,
        client,
    ):
        try:
            assert until(post).json()["samples"][0]["id"] == 1
            assert client.get("/model").status_code == 401
        finally:
            proxy.terminate()
