"""Decide who may do what. With no keys set, only programs on this machine are served."""

import hashlib
import hmac
import re
from collections.abc import Mapping
from functools import lru_cache

from pydantic import SecretStr

from sarstream.errors import Forbidden, Unauthorized
from sarstream.records import KeyKind
from sarstream.settings import ServiceSettings, is_loopback

_OPEN = re.compile(
    r"/|/docs|/openapi\.json|/(console|static-offline-docs)/.*|(/v2)?/health/(live|ready)"
)
_HOST = re.compile(rb"(?:\[([^\]]+)\]|([^:]+))(?::\d+)?")


class AccessControl:
    def __init__(self, settings: ServiceSettings) -> None:
        keys: dict[KeyKind, SecretStr | None] = {
            "read": settings.read_key,
            "ingest": settings.ingest_key,
            "write": settings.write_key,
        }
        self._keys = [
            (role, _digest(k.get_secret_value().encode())) for role, k in keys.items() if k
        ]

    def check(self, method: str, path: str, headers: Mapping[bytes, bytes]) -> KeyKind | None:
        """Return the kind of key that allows the request, if it needed one."""
        if method == "GET" and _OPEN.fullmatch(path):
            return None
        if not self._keys:
            _check_same_site(headers)
            return None
        scheme, _, key = headers.get(b"authorization", b"").partition(b" ")
        given = _digest(key.strip())  # Comparing digests also hides the length of the keys.
        roles = [role for role, known in self._keys if hmac.compare_digest(given, known)]
        needed = _role(method, path)
        enough = [role for role, _ in self._keys if role in (needed, "write")]
        if scheme.lower() != b"bearer" or not roles:
            raise Unauthorized(
                "This service needs a valid key. Send `Authorization: Bearer KEY`, or set "
                "SARSTREAM_KEY for the command line.",
                keys=enough,
            )
        if "write" not in roles and needed not in roles:
            fix = " or ".join(f"the {role} key" for role in enough)
            fix = f"Use {fix}." if enough else "The service has no key that may."
            raise Forbidden(f"The {roles[0]} key may not do this. {fix}", keys=enough)
        return "write" if "write" in roles else needed


def _role(method: str, path: str) -> KeyKind:
    if method == "GET":
        return "read"
    if method == "POST" and (path == "/classify" or path.startswith("/v2/")):
        return "read"
    return "ingest" if method == "POST" and path in ("/samples", "/pool") else "write"


def _check_same_site(headers: Mapping[bytes, bytes]) -> None:
    """Refuse a browser's request from another site, even one whose name resolves to loopback."""
    host = headers.get(b"host", b"localhost")
    if not _is_local(host):
        raise Forbidden(
            "Without keys, this service answers only as localhost or a loopback address. "
            "To reach it by another name, set SARSTREAM_WRITE_KEY."
        )
    origin = headers.get(b"origin")
    foreign = origin is not None and origin.partition(b"://")[2] != host
    if foreign or headers.get(b"sec-fetch-site") in (b"cross-site", b"same-site"):
        raise Forbidden("A page on another site may not use this service. Use its own console.")


@lru_cache(16)
def _is_local(host: bytes) -> bool:
    match = _HOST.fullmatch(host)
    return match is not None and is_loopback((match[1] or match[2]).decode("latin-1"))


def _digest(key: bytes) -> bytes:
    return hashlib.sha256(key).digest()
