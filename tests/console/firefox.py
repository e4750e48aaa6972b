"""Drives Debian's Firefox through Marionette, since Playwright needs a Firefox of its own."""

import json
import shutil
import socket
import subprocess
from contextlib import contextmanager, suppress

from tests.needs import need
from tests.serving import free_port, until

ENTER = "\ue007"


class Firefox:
    def __init__(self, connection):
        self._stream = connection.makefile("rwb")
        self._read()  # The greeting.
        self.do("NewSession")

    def _read(self):
        length = b"".join(iter(lambda: self._stream.read(1) or b":", b":"))
        return json.loads(self._stream.read(int(length)))

    def do(self, command, **parameters):
        message = json.dumps([0, 0, f"WebDriver:{command}", parameters]).encode()
        self._stream.write(b"%d:%s" % (len(message), message))
        self._stream.flush()
        _, _, error, result = self._read()
        assert error is None, error
        return result

    def run(self, script, *args):
        return self.do("ExecuteScript", script=script, args=args)["value"]

    def find(self, selector, text=""):
        """Wait for an element that holds the text, and return its id."""
        script = """return [...document.querySelectorAll(arguments[0])]
            .find((element) => element.textContent.includes(arguments[1]))"""
        [id] = until(lambda: self.run(script, selector, text)).values()
        return id

    def click(self, selector, text=""):
        self.do("ElementClick", id=self.find(selector, text))

    def type(self, text):
        keys = [{"type": step, "value": key} for key in text for step in ("keyDown", "keyUp")]
        self.do("PerformActions", actions=[{"type": "key", "id": "keys", "actions": keys}])


@contextmanager
def firefox(profile):
    program, port = need(shutil.which("firefox-esr"), "no firefox-esr on PATH"), free_port()
    profile.mkdir()
    preferences = {"marionette.port": port, "network.dns.disabled": True}  # It stays on loopback.
    lines = [f"user_pref({json.dumps(k)}, {json.dumps(v)});\n" for k, v in preferences.items()]
    (profile / "user.js").write_text("".join(lines))

    def connect():
        with suppress(ConnectionRefusedError):
            return socket.create_connection(("127.0.0.1", port), timeout=120)

    command = [program, "--headless", "--marionette", "--no-remote", "--profile", profile]
    with subprocess.Popen(command) as process:
        try:
            with until(connect) as connection:
                yield Firefox(connection)
        finally:
            process.terminate()
