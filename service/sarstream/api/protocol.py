"""HTTP/1.1 through httptools, for clients that offer to switch to another protocol too."""

import sys
from typing import cast

import httptools
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol


class DeclineUpgrades(HttpToolsProtocol):
    """Answers a request that has an `Upgrade` header as if it had none.

    Java's `HttpClient` and `curl --http2` offer HTTP/2 that way. httptools stops at the end of such
    a request's headers, and uvicorn drops its body. So this takes the path that uvicorn has for
    WebSockets, on which no request starts, and parses the request again without the header.
    """

    _declined: tuple[bytes, int] | None = None  # The new headers, and where the old ones ended.

    def data_received(self, data: bytes) -> None:
        HttpToolsProtocol.data_received(self, data)
        while self._declined:
            (head, end), self._declined = self._declined, None
            HttpToolsProtocol.data_received(self, data := head + data[end:])

    def _should_upgrade(self) -> bool:
        return any(name == b"upgrade" for name, _ in self.headers)

    def handle_websocket_upgrade(self) -> None:
        version = self.parser.get_http_version().encode()
        lines = [b"%s %s HTTP/%s" % (self.parser.get_method(), self.url, version)]
        lines += [b"%s: %s" % header for header in self.headers if header[0] != b"upgrade"]
        end = cast(httptools.HttpParserUpgrade, sys.exception()).args[0]
        self._declined = b"\r\n".join([*lines, b"", b""]), end
        self.parser = httptools.HttpRequestParser(self)
        self.parser.set_dangerous_leniencies(lenient_data_after_close=True)  # As uvicorn does.
