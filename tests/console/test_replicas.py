"""The console under a proxy's prefix, on two replicas that share PostgreSQL and take turns."""

import shutil
import subprocess
from contextlib import ExitStack, suppress

import httpx
import numpy as np
import pytest
from playwright.sync_api import expect

from tests.console.pages import TRAINING, downloaded, expect_pictures, give, pixels, press, saved
from tests.needs import need
from tests.serving import Server, free_port, until

# Chips with the bands VH and VV.
DUAL = [
    (saved(np.dstack([chip / 2, chip])), label)
    for chip, (_, label) in zip(pixels(TRAINING), TRAINING, strict=True)
]
SITE = """
daemon off; master_process off; pid pid; events {{}}
http {{
    access_log off;
    client_body_temp_path a; proxy_temp_path b; fastcgi_temp_path c; uwsgi_temp_path d;
    scgi_temp_path e;
    upstream replicas {{ server 127.0.0.1:{}; server 127.0.0.1:{}; }}
    server {{
        listen 127.0.0.1:{};
        location /radar/ {{ proxy_pass http://replicas/; proxy_set_header Host $http_host; }}
    }}
}}
"""


@pytest.fixture
def site(postgres, tmp_path):
    nginx = need(shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin"), "no nginx")
    options = ("--database-url", postgres.new_database(), "--bands", "VH,VV")
    with ExitStack() as stack:
        replicas, port = [Server(tmp_path / "unused", *options) for _ in range(2)], free_port()
        for replica in replicas:
            stack.callback(replica.stop)
        (tmp_path / "nginx.conf").write_text(SITE.format(*(r.ready().port for r in replicas), port))
        command = [nginx, "-p", tmp_path, "-c", "nginx.conf", "-e", "log"]
        stack.callback(stack.enter_context(subprocess.Popen(command)).terminate)
        url = f"http://127.0.0.1:{port}/radar/"

        def answers():
            with suppress(httpx.ConnectError):
                return httpx.get(url, trust_env=False).is_success

        until(answers)
        yield url, replicas


def test_every_view_works_under_a_prefix_on_two_replicas_with_two_bands(page, site):
    url, replicas = site
    replicas[0].learn(DUAL[:12])
    answers = []
    page.on("response", lambda answer: answers.append(answer))
    page.goto(url)
    rows = give(page, {f"{i}.npy": data for i, (data, _) in enumerate(DUAL[12:18])})
    page.keyboard.type("jeep\n")
    expect(rows.last.locator(".score", has_text="jeep")).to_be_enabled()
    press(page, "Add all…")
    press(page, "Add 5 to the pool")

    page.get_by_role("link", name="Label", exact=True).click()
    expect_pictures(page.locator(".desk .bands img"), 2)
    page.keyboard.type("jeep\n")
    page.get_by_role("link", name="Samples", exact=True).click()
    page.get_by_role("link", name="jeep 2").click()
    page.locator(".card").last.click()
    expect(page.locator("dialog figcaption")).to_have_text(["VH", "VV"])
    expect_pictures(page.locator("dialog img"), 2)
    assert downloaded(page, "Download").suggested_filename == "0.npy"
    press(page, "Close")

    page.get_by_role("link", name="Model", exact=True).click()
    expect(page.locator(".versions")).to_contain_text("serving")
    page.get_by_role("link", name="History", exact=True).click()
    page.locator(".operations button").first.click()
    press(page.get_by_role("dialog"), "Undo")
    expect(page.locator(".operations .undone")).to_have_count(1)
    assert [len(replica.samples(label="jeep")) for replica in replicas] == [1, 1]

    answers = [answer for answer in answers if answer.url.startswith("http")]
    assert [a.url for a in answers if a.status >= 400 or not a.url.startswith(url)] == []
    assert len({answer.headers["x-request-id"].split("-")[0] for answer in answers}) == 2
